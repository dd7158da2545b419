package scale

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unique"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/estimate"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/virtual"
)

// window is how many binds the engine may have under way.
const window = 128

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// job is like pods, which are made again if they are evicted.
type job struct {
	queue, user string
	pods        int
	request     resource.List
	lasts       time.Duration
	priority    int32
	class       ledger.Class
	gang        bool
	// edit, if set, changes each pod as it is made.
	edit func(*ledger.PodSpec)

	id      string
	member  *ledger.Membership
	started bool
}

type pod struct {
	spec ledger.PodSpec
	job  *job
	end  *timer.Timer
}

// cluster stands where Kubernetes does. It is a virtual.World.
type cluster struct {
	tb     testing.TB
	engine *core.Engine
	agenda timer.Queue
	random *rand.Rand

	// Each of these may be nil.
	refuses    func(*ledger.PodSpec) bool
	jobStarted func()
	enough     func() bool // ends a play before all jobs have

	made, alive, bound, evicted int
	longestStep                 time.Duration
}

// taints keep the pods of one class off the nodes that have GPUs.
type taints struct{ place.Anywhere }

var intolerant = ledger.Class{Nodes: unique.Make("intolerant")}

func (taints) Rate(pod *ledger.PodSpec, n *node.Spec) node.Rating {
	if pod.Class == intolerant && len(n.Devices.Names) > 0 {
		return node.Rating{Refusal: "tainted"}
	}
	return node.Rating{}
}

// newCluster takes what a partition and its root have in queues.yaml, beside their names.
func newCluster(tb testing.TB, partition, root string) *cluster {
	tb.Helper()
	loaded, err := config.Load(fmt.Appendf(nil, `partitions: [{queues: [{name: root, submitacl: "*", %s}], %s}]`, root, partition))
	if err != nil {
		tb.Fatal(err)
	}
	c := &cluster{tb: tb, engine: core.New(loaded.Config, taints{}), random: rand.New(rand.NewPCG(1, 2))}
	c.engine.Estimate(estimate.New())
	c.agenda.Advance(epoch)
	return c
}

// list writes a YAML list.
func list(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

const gpu = "nvidia.com/gpu"

func request(cores, mebibytes, gpus int) resource.List {
	amounts := map[string]int64{resource.VCoreName: int64(cores) * 1000, resource.MemoryName: int64(mebibytes) << 20, resource.PodsName: 1}
	if gpus > 0 {
		amounts[gpu] = int64(gpus) * resource.Whole
	}
	return resource.ListOf(amounts)
}

// addNodes adds like nodes, with 4 GiB for each core.
func (c *cluster) addNodes(count, cores, gpus int, labels map[string]string) {
	amounts := map[string]int64{resource.VCoreName: int64(cores) * 1000, resource.MemoryName: int64(cores) << 32, resource.PodsName: 110}
	var devices node.Devices
	for i := range gpus {
		amounts[gpu] += resource.Whole
		devices.Resource = gpu
		devices.Names = append(devices.Names, fmt.Sprint(i))
	}
	capacity := resource.ListOf(amounts)
	for range count {
		c.apply(core.NodeSet{Node: &node.Spec{Name: c.newName(), Capacity: capacity, Devices: devices, Labels: labels}})
	}
}

func (c *cluster) newName() string {
	c.made++
	return fmt.Sprintf("%09d", c.made)
}

// between returns a number from least to most.
func (c *cluster) between(least, most int) int { return least + c.random.IntN(most-least+1) }

func (c *cluster) seconds(least, most int) time.Duration {
	return time.Duration(c.between(least*1000, most*1000)) * time.Millisecond
}

func (c *cluster) apply(event core.Event) { c.engine.Apply(c.agenda.Now(), event) }

// submit has a job come after a delay.
func (c *cluster) submit(delay time.Duration, j job) {
	j.id = c.newName()
	if j.gang {
		j.member = &ledger.Membership{Declares: &ledger.Declaration{Roles: []ledger.Role{{Min: j.pods}}, Indivisible: true}}
	}
	c.alive += j.pods
	c.agenda.After(delay, func() {
		for range j.pods {
			c.create(&j)
		}
	})
}

func (c *cluster) create(j *job) {
	p := &pod{job: j}
	name := c.newName()
	p.spec = ledger.PodSpec{
		UID: name, Name: name, Namespace: "default", Created: c.agenda.Now().UnixMicro(), Submission: ledger.Submission{ID: j.id, Queue: j.queue, User: j.user},
		Request: j.request, Priority: j.priority, Class: j.class, Member: j.member, Replaced: true, Ref: p,
	}
	if j.edit != nil {
		j.edit(&p.spec)
	}
	c.apply(core.PodSet{Pod: &p.spec})
}

// play runs until all jobs have ended, or that is enough.
func (c *cluster) play() {
	c.tb.Helper()
	if err := virtual.Run(c.tb.Context(), c, c.agenda.Now()); err != nil {
		c.tb.Fatal(err)
	}
}

func (c *cluster) audit() {
	c.tb.Helper()
	if err := c.engine.Audit(); err != nil {
		c.tb.Fatal(err)
	}
}

func (c *cluster) Step(now time.Time) ([]decision.Decision, time.Time) {
	began := time.Now()
	decisions, wake := c.engine.Step(now, window)
	c.longestStep = max(c.longestStep, time.Since(began))
	return decisions, wake
}

func (c *cluster) Advance(wake time.Time) (time.Time, bool) {
	if c.alive == 0 || c.enough != nil && c.enough() {
		return time.Time{}, false
	}
	next := c.agenda.Next()
	if next.IsZero() || !wake.IsZero() && wake.Before(next) {
		next = wake
	}
	if next.IsZero() || next.After(epoch.AddDate(1, 0, 0)) {
		c.tb.Fatalf("%d pods never end", c.alive)
	}
	c.agenda.Advance(next)
	return next, true
}

func (c *cluster) Start(start *decision.Start) {
	for _, member := range start.Members {
		outcome := core.Outcome{UID: member.Pod.UID, Attempt: member.Attempt}
		if c.refuses != nil && c.refuses(member.Pod) {
			outcome.Failure = "a webhook says no"
		} else {
			c.run(member.Pod.Ref.(*pod))
		}
		c.apply(outcome)
	}
}

func (c *cluster) run(p *pod) {
	c.bound++
	p.end = c.agenda.After(p.job.lasts, func() {
		c.alive--
		c.apply(core.PodGone{UID: p.spec.UID, Succeeded: true})
	})
	if !p.job.started && c.jobStarted != nil {
		c.jobStarted()
	}
	p.job.started = true
}

func (c *cluster) Evict(evict *decision.Evict) {
	var lost []*job
	for _, victim := range evict.Victims {
		p := victim.Pod.Ref.(*pod)
		if p.end.Pending() {
			p.end.Stop()
			c.apply(core.PodGone{UID: p.spec.UID})
			lost = append(lost, p.job)
		}
	}
	c.evicted += len(lost)
	for _, j := range lost {
		c.create(j)
	}
}

func (c *cluster) Fail(fail decision.Fail) { c.tb.Fatalf("a pod is failed: %v", fail.Why) }

func (c *cluster) Lookup(decision.Lookup) { c.tb.Fatal("groups are looked up") }
