package parity

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/sim"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

const queues = `
partitions:
  - name: default
    preemption: {enabled: false}
    queues:
      - name: root
        submitacl: '*'
        queues:
          - {name: a, resources: {guaranteed: 60%}}
          - {name: b, resources: {guaranteed: 30%, max: 75%}, properties: {application.sort.policy: fair}}
          - {name: c, resources: {guaranteed: 10%}, limits: [{limit: each, users: ['*'], maxresources: {vcore: 4}}]}
`

const nodes, cores = 3, 4

// job is a gang, or a lone pod. Its times are in seconds, and a bound of 0 is none.
type job struct {
	id, queue, user    string
	submit, run, bound int
	pods, cores        int
}

// workload overloads the cluster. Most jobs have a bound, so that some are backfilled.
func workload(seed uint64) []job {
	random := rand.New(rand.NewPCG(seed, 2))
	jobs := make([]job, 60)
	for i := range jobs {
		j := job{
			id: fmt.Sprint("job", i), queue: string(rune('a' + random.IntN(3))), user: fmt.Sprint("user", random.IntN(2)),
			submit: 3 * i, run: 10 + random.IntN(60), pods: 1, cores: 1 + random.IntN(3),
		}
		if random.IntN(2) == 0 {
			j.pods, j.cores = 2+random.IntN(3), 1
		}
		if random.IntN(4) > 0 {
			j.bound = j.run + random.IntN(30)
		}
		jobs[i] = j
	}
	return jobs
}

func seconds(count int) time.Duration { return time.Duration(count) * time.Second }

// simulate returns when each pod starts.
func simulate(t *testing.T, jobs []job) map[string]time.Duration {
	text := "id,queue,user,submit,duration,max_runtime,pods,cpu,gang\n"
	for _, j := range jobs {
		text += fmt.Sprintf("%s,%s,%s,%d,%d,%d,%d,%d,true\n", j.id, j.queue, j.user, j.submit, j.run, j.bound, j.pods, j.cores)
	}
	group, nodesErr := trace.ParseNodes(fmt.Sprintf("%dxcpu=%d,pods=110", nodes, cores))
	workload, err := trace.Read("jobs", strings.NewReader(text), trace.Options{Cluster: trace.Cluster{group}})
	loaded, configErr := config.Load([]byte(queues))
	if err != nil || configErr != nil || nodesErr != nil {
		t.Fatal(err, configErr, nodesErr)
	}
	starts := map[string]time.Duration{}
	_, err = sim.Play(t.Context(), workload, sim.Options{Config: loaded.Config, Ended: func(o *measure.Outcome) error {
		for i := range o.Pods {
			starts[podName(o.ID, i)] = o.Start
		}
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return starts
}

func podName(job string, number int) string { return fmt.Sprint(job, "-", number) }

// pod has an image of its own, since a trace has none to tell like jobs by.
func (j job) pod(number int) *v1.Pod {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name:        podName(j.id, number),
			Labels:      map[string]string{"applicationId": j.id, "queue": "root." + j.queue, "yunikorn.apache.org/username": j.user},
			Annotations: map[string]string{"run": seconds(j.run).String()},
		},
		Spec: v1.PodSpec{SchedulerName: "allot", TerminationGracePeriodSeconds: new(int64), Containers: []v1.Container{{
			Name: "main", Image: j.id, Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: quantity(j.cores)}},
		}}},
	}
	if j.pods > 1 {
		pod.Annotations["allot.dev/gang-size"] = strconv.Itoa(j.pods)
	}
	if j.bound > 0 {
		pod.Spec.ActiveDeadlineSeconds = new(int64(j.bound))
	}
	return pod
}

func quantity(n int) apiresource.Quantity { return apiresource.MustParse(strconv.Itoa(n)) }

// schedule returns when each pod is bound, within a span of seconds.
func schedule(t *testing.T, jobs []job, span int) map[string]time.Duration {
	cluster := mockcluster.New(mockcluster.Options{})
	objects := []mockcluster.Object{&v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "allot"}, Data: map[string]string{"queues.yaml": queues}}}
	for i := range nodes {
		objects = append(objects, &v1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i)},
			Status:     v1.NodeStatus{Allocatable: v1.ResourceList{v1.ResourceCPU: quantity(cores), v1.ResourcePods: quantity(110)}},
		})
	}
	addErr := cluster.Add(objects...)
	s, err := scheduler.New(scheduler.Options{
		Cluster: cluster.Config(), Namespace: metav1.NamespaceDefault, SchedulerNames: []string{"allot"}, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil || addErr != nil {
		t.Fatal(err, addErr)
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		if err := s.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	cluster.StartKubelet(ctx, mockcluster.Kubelet{RunTime: func(pod *v1.Pod) time.Duration {
		run, _ := time.ParseDuration(pod.Annotations["run"])
		return run
	}})
	time.Sleep(time.Minute)

	var mutex sync.Mutex
	began, starts := time.Now(), map[string]time.Duration{}
	defer cluster.Observe(func(change mockcluster.PodChange) {
		mutex.Lock()
		defer mutex.Unlock()
		if change.Milestone == mockcluster.Bound {
			starts[change.Name] = time.Since(began)
		}
	})()
	// A cluster reports the changes of one instant one by one, in no set order,
	// and the simulator all at once. So the engine is held until each instant is over.
	for second := range span {
		held := make(chan struct{})
		running.Go(func() { _, _ = scheduler.Inspect(ctx, s, func(*core.Engine) struct{} { return <-held }) })
		time.Sleep(seconds(second) - time.Since(began))
		synctest.Wait()
		for _, j := range jobs {
			for i := 0; j.submit == second && i < j.pods; i++ {
				if err := cluster.Add(j.pod(i)); err != nil {
					t.Error(err)
				}
			}
		}
		synctest.Wait()
		close(held)
		synctest.Wait()
	}
	mutex.Lock()
	defer mutex.Unlock()
	return maps.Clone(starts)
}

func TestTheSameJobsStartAtTheSameTimes(t *testing.T) {
	for seed := range uint64(3) {
		jobs := workload(seed)
		foretold := simulate(t, jobs)
		if slices.IsSortedFunc(jobs, func(a, b job) int { return int(foretold[podName(a.id, 0)] - foretold[podName(b.id, 0)]) }) {
			t.Fatal("the jobs start as they come, so their order shows nothing")
		}
		span := 1 + int(slices.Max(slices.Collect(maps.Values(foretold))).Seconds())
		synctest.Test(t, func(t *testing.T) {
			if diff := cmp.Diff(foretold, schedule(t, jobs, span)); diff != "" {
				t.Errorf("with seed %d, the simulator (-) and the scheduler (+) differ:\n%s", seed, diff)
			}
		})
	}
}
