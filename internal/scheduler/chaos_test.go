package scheduler_test

import (
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

var (
	chaosSeed = flag.Uint64("chaos.seed", 1, "the first seed of TestChaos")
	chaosRuns = flag.Uint64("chaos.runs", 40, "how many seeds it plays")
)

const (
	chaosNodes, chaosCores, chaosMax, chaosGang = 4, 4, 10, 3

	chaosQueues = `partitions: [{queues: [{name: root, submitacl: "*", properties: {preemption.delay: 2s}, queues: [
		{name: a, resources: {guaranteed: {vcore: 8}, max: {vcore: 10}}}, {name: b, resources: {guaranteed: {vcore: 8}, max: {vcore: 10}}}]}]}]`
)

// TestChaos runs the whole scheduler while its requests fail and it crashes.
// It judges by the cluster's own objects. The seed fixes what is done, and the
// fate of each request by what that is about.
func TestChaos(t *testing.T) {
	reached := &tally{counts: map[string]int{}}
	for seed := *chaosSeed; seed < *chaosSeed+*chaosRuns && !t.Failed(); seed++ {
		onMock(t, mockcluster.Options{NoWatchList: seed%4 == 0}, func(r rig) {
			r.t.Cleanup(func() {
				if r.t.Failed() {
					r.t.Logf("to repeat: -chaos.seed=%d -chaos.runs=1", seed)
				}
			})
			r.log = slog.New(slog.DiscardHandler)
			c := &chaos{rig: r, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), reached: reached, asked: &tally{counts: map[string]int{}}, jobs: map[string]job{}}
			c.play()
		})
	}
	for _, path := range []string{
		"429", "500", "lost reply", "late write", "refused", "crash at binding", "crash at eviction", "crash at status",
		"broken watch", "missed delete", "made again", "evicted", "gang ran",
	} {
		if reached.counts[path] == 0 && !t.Failed() && *chaosRuns > 1 {
			t.Errorf("no seed reached this: %s", path)
		}
	}
	t.Log(reached.counts)
}

type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(key string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[key]++
	return t.counts[key]
}

type chaos struct {
	rig
	seed           uint64
	random         *rand.Rand
	reached, asked *tally
	scheduler      replica
	crashed        atomic.Bool
	jobs           map[string]job
	made           int
	lives          lives
	restarts       []time.Time
}

// job is pods that a controller keeps in being.
type job struct {
	queue   string
	pods    int
	gang    bool
	wounded bool // it has lost a pod
}

func (c *chaos) play() {
	c.must(c.Add(&v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "yunikorn", Name: "allot"}, Data: map[string]string{"queues.yaml": chaosQueues}}))
	for i := range chaosNodes {
		c.addNode(fmt.Sprint("node", i), chaosCores)
	}
	c.StartKubelet(c.t.Context(), mockcluster.Kubelet{StopDelay: 2 * time.Second})
	defer c.Observe(func(change mockcluster.PodChange) {
		switch change.Milestone {
		case mockcluster.Bound:
			c.checkRoom()
		case mockcluster.Terminating:
			c.reached.add("evicted")
		}
	})()
	c.lives.byUID = map[types.UID]*life{}
	defer c.Observe(c.followLife)()
	c.scheduler = c.start(false)
	c.lives.leader.Store(c.scheduler.Scheduler)
	c.Intercept(c.fault)
	for range 60 {
		c.act()
		c.pass(time.Duration(c.random.IntN(4000)) * time.Millisecond)
	}
	c.Intercept(nil)
	// Each round ends what runs, so every pod must get its turn.
	for len(c.jobs) > 0 {
		for range 4 {
			c.pass(45 * time.Second)
		}
		c.must(audit(c.t.Context(), c.scheduler.Scheduler))
		if c.endWhatRuns() == 0 {
			c.t.Fatalf("nothing runs, and these wait: %v", c.jobs)
		}
	}
	c.pass(time.Minute)
	c.checkUsage()
}

func (c *chaos) fault(request mockcluster.Request) mockcluster.Fault {
	if request.Resource != "pods" {
		return mockcluster.Fault{}
	}
	about := fmt.Sprint(request.Verb, request.Subresource, request.Name)
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, c.seed, c.asked.add(about), about)
	fate := hash.Sum32() / 7 % 40
	writes := request.Verb != "get" && request.Verb != "list" && request.Verb != "watch"
	note := func(path string, fault mockcluster.Fault) mockcluster.Fault {
		c.reached.add(path)
		return fault
	}
	switch {
	case fate < 2:
		return note("429", mockcluster.Fault{Err: apierrors.NewTooManyRequests("busy", 1)})
	case fate < 4:
		return note("500", mockcluster.Fault{Err: apierrors.NewInternalError(errors.New("broken"))})
	case !writes:
	case fate < 6:
		return note("lost reply", mockcluster.Fault{LoseReply: true})
	case fate < 7:
		return note("late write", mockcluster.Fault{Delay: 32 * time.Second})
	case fate < 9:
		return note("refused", mockcluster.Fault{Err: apierrors.NewForbidden(v1.Resource("pods"), request.Name, errors.New("a webhook says no"))})
	case fate < 10:
		request.Connection.Cut()
		c.crashed.Store(true)
		return note("crash at "+request.Subresource, mockcluster.Fault{})
	}
	return mockcluster.Fault{}
}

// pass lets time go by. Then it starts a scheduler that has crashed, and makes the pods that have gone again.
func (c *chaos) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
	if c.crashed.Swap(false) {
		c.scheduler.connection.Cut()
		c.scheduler.stop()
		c.scheduler = c.start(false)
		c.lives.leader.Store(c.scheduler.Scheduler)
		c.restarts = append(c.restarts, time.Now())
	}
	for name, j := range c.jobs {
		for i := range j.pods {
			if _, err := mockcluster.Get[v1.Pod](c.Cluster, "default", fmt.Sprint(name, "-", i)); err != nil {
				j.wounded = true
				c.jobs[name] = j
				c.create(name, i)
			}
		}
	}
}

func (c *chaos) create(name string, i int) {
	j := c.jobs[name]
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint(name, "-", i), Labels: map[string]string{"applicationId": name, "queue": j.queue}},
		Spec:       v1.PodSpec{SchedulerName: "yunikorn", Containers: []v1.Container{{Name: "main", Image: "none", Resources: v1.ResourceRequirements{Requests: cores(1)}}}},
	}
	if j.gang {
		pod.Annotations = map[string]string{"allot.dev/gang-size": fmt.Sprint(j.pods)}
	}
	c.must(c.Add(pod))
}

func (c *chaos) act() {
	name := fmt.Sprint("job", c.random.IntN(c.made+1))
	j, exists := c.jobs[name]
	switch action := c.random.IntN(10); {
	case action < 4 && len(c.jobs) < 12:
		name = fmt.Sprint("job", c.made)
		c.made = c.made + 1
		j = job{queue: []string{"root.a", "root.b"}[c.random.IntN(2)], pods: 1 + c.random.IntN(chaosGang)}
		j.gang = j.pods == chaosGang
		c.jobs[name] = j
		for i := range j.pods {
			c.create(name, i)
		}
	case action < 7 && exists:
		c.end(name)
	case action == 7:
		c.reached.add("broken watch")
		c.BreakWatches()
	case exists:
		resume := c.StallWatches()
		if action == 8 {
			c.reached.add("missed delete")
			c.end(name)
		} else {
			c.reached.add("made again")
			_ = mockcluster.Delete[v1.Pod](c.Cluster, "default", name+"-0") // It may have been evicted.
		}
		c.pass(time.Second)
		c.ExpireWatches()
		resume()
	}
}

func (c *chaos) end(name string) {
	for i := range c.jobs[name].pods {
		_ = mockcluster.Delete[v1.Pod](c.Cluster, "default", fmt.Sprint(name, "-", i)) // As above.
	}
	delete(c.jobs, name)
}

// checkRoom checks that the bound pods, of one core each, fit their nodes and their queues.
func (c *chaos) checkRoom() {
	bound := map[string]int{}
	for _, pod := range mockcluster.List[v1.Pod](c.Cluster, "default") {
		if node, queue := pod.Spec.NodeName, pod.Labels["queue"]; node != "" {
			bound[node]++
			bound[queue]++
			if bound[node] > chaosCores || bound[queue] > chaosMax {
				c.t.Errorf("%s has %d pods, and %s %d", node, bound[node], queue, bound[queue])
			}
		}
	}
}

// endWhatRuns ends the jobs that have a pod on a node, and returns how many. No gang may be half bound.
func (c *chaos) endWhatRuns() int {
	bound := map[string]int{}
	for _, pod := range mockcluster.List[v1.Pod](c.Cluster, "default") {
		if name, _, _ := strings.Cut(pod.Name, "-"); pod.Spec.NodeName != "" {
			bound[name]++
		}
	}
	for name, pods := range bound {
		if j := c.jobs[name]; j.gang && !j.wounded && pods < j.pods {
			c.t.Errorf("gang %s has %d of its %d pods bound", name, pods, j.pods)
		} else if j.gang {
			c.reached.add("gang ran")
		}
		c.end(name)
	}
	return len(bound)
}

func TestAnOutageCostsNoHotLoopAndEndsByItself(t *testing.T) {
	const pods, outage = 2000, 30 * time.Minute
	onMock(t, mockcluster.Options{}, func(r rig) {
		r.log = slog.New(slog.DiscardHandler)
		r.addNode("node", pods/2)
		s := r.start(false)
		var requests, binds atomic.Int64
		down := func(mockcluster.Request) mockcluster.Fault {
			requests.Add(1)
			return mockcluster.Fault{Err: errors.New("no route")}
		}
		r.onBinding(func(mockcluster.Request) mockcluster.Fault {
			if binds.Add(1) == 100 {
				r.Intercept(down)
				r.BreakWatches()
			}
			return mockcluster.Fault{}
		})
		r.addPods("job", pods, 0)
		time.Sleep(outage)
		// Only a window's worth of binds is kept going, each every ten seconds.
		if rate := float64(requests.Load()) / outage.Seconds(); rate == 0 || rate > 30 {
			r.t.Errorf("%.0f requests were made each second", rate)
		}
		r.Intercept(nil)
		r.expectBound(2*time.Minute, "job", pods/2)
		r.must(audit(r.t.Context(), s.Scheduler))
	})
}
