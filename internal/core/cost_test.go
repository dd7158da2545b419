package core_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/enginetest"
	"github.com/allot-scheduler/allot/internal/resource"
)

// workload drives an engine with as little as it can, since its own allocations count too. Every bind succeeds.
type workload struct {
	*core.Engine
	t       *testing.T
	now     time.Time
	running []string
	made    int
}

func newWorkload(t *testing.T, partition string) *workload {
	t.Helper()
	return &workload{Engine: core.New(enginetest.Load(t, partition), place.Anywhere{}), t: t, now: time.Unix(1e9, 0)}
}

// newLargeWorkload has a thousand nodes and twenty leaves.
func newLargeWorkload(t *testing.T, policy string) *workload {
	t.Helper()
	var leaves []string
	for i := range 20 {
		leaves = append(leaves, fmt.Sprintf("{name: q%d, properties: {application.sort.policy: fair}}", i))
	}
	w := newWorkload(t, "nodesortpolicy: {type: "+policy+"}\nqueues: ["+strings.Join(leaves, ", ")+"]")
	for i := range int64(1000) {
		w.Apply(w.now, core.NodeSet{Node: &node.Spec{Name: fmt.Sprint("node-", i), Capacity: coresAndGibibytes(32+i%2*32, 256)}})
	}
	return w
}

func coresAndGibibytes(vcore, gibibytes int64) resource.List {
	return resource.ListOf(map[string]int64{"vcore": vcore * 1000, "memory": gibibytes << 30})
}

func (w *workload) pod(submission ledger.Submission, request resource.List, member *ledger.Membership) core.Event {
	name := fmt.Sprint("pod-", w.made)
	w.made++
	return core.PodSet{Pod: &ledger.PodSpec{UID: name, Name: name, Created: int64(w.made), Request: request, Member: member, Submission: submission}}
}

// pods returns some of a hundred applications, in a dozen sizes.
func (w *workload) pods(count int, member *ledger.Membership) []core.Event {
	var events []core.Event
	for range count {
		app := int64(w.made % 100)
		id := fmt.Sprint("job-", app)
		submission := ledger.Submission{ID: id, Queue: fmt.Sprint("root.q", app%20), User: id}
		events = append(events, w.pod(submission, coresAndGibibytes(1+app%4, 2<<(app%3)), member))
	}
	return events
}

// play takes in events, starts all that then can, and returns how many pods that is.
func (w *workload) play(events ...core.Event) int {
	before := len(w.running)
	w.Apply(w.now, events...)
	for {
		decisions, wake := w.Step(w.now, 128)
		if len(decisions) == 0 && !wake.Equal(w.now) {
			return len(w.running) - before
		}
		for _, d := range decisions {
			if start, ok := d.(*decision.Start); ok {
				for _, m := range start.Members {
					w.Apply(w.now, core.Outcome{UID: m.Pod.UID, Attempt: m.Attempt})
					w.running = append(w.running, m.Pod.UID)
				}
			}
		}
	}
}

// costs holds some work to so many allocations and nodes visited for each pod that it starts.
func (w *workload) costs(allocations, nodes float64, least int, work func() int) {
	w.t.Helper()
	var before, after runtime.MemStats
	visited := w.Inspect().Counts().NodesVisited
	runtime.ReadMemStats(&before)
	started := work()
	runtime.ReadMemStats(&after)
	allocated := float64(after.Mallocs-before.Mallocs) / float64(started)
	looked := float64(w.Inspect().Counts().NodesVisited-visited) / float64(started)
	w.t.Logf("%d pods, with %.2f allocations and %.2f nodes for each", started, allocated, looked)
	if started < least || allocated > allocations || looked > nodes {
		w.t.Errorf("want at least %d pods, with at most %.2f and %.2f", least, allocations, nodes)
	}
}

// TestTheCostOfADecision fails on a slowdown without a timer. Its bounds are about a fifth above the costs.
func TestTheCostOfADecision(t *testing.T) {
	const pods = 10_000
	drain := func(policy string, member *ledger.Membership, allocations, nodes float64) func(*testing.T) {
		return func(t *testing.T) {
			w := newLargeWorkload(t, policy)
			events := w.pods(pods, member)
			w.costs(allocations, nodes, pods, func() int { return w.play(events...) })
		}
	}
	t.Run("spreading", drain("fair", nil, 7.4, 1.2))
	t.Run("binpacking", drain("binpacking", nil, 7.1, 1.2))
	t.Run("gangs", drain("fair", &ledger.Membership{Declares: &ledger.Declaration{Roles: []ledger.Role{{Min: pods / 100}}}}, 6.9, 1.3))
	t.Run("a full cluster", func(t *testing.T) {
		w := newLargeWorkload(t, "fair")
		w.play(w.pods(4*pods, nil)...)
		arrivals := w.pods(pods/2, nil)
		random := rand.New(rand.NewPCG(1, 1))
		w.costs(26, 1.8, pods/4, func() int {
			started := 0
			for _, arrival := range arrivals {
				at := random.IntN(len(w.running))
				ended := core.PodGone{UID: w.running[at]}
				last := len(w.running) - 1
				w.running[at] = w.running[last]
				w.running = w.running[:last]
				started += w.play(ended, arrival)
			}
			return started
		})
	})
}

func TestALimitThatEasesWakesFewOfItsLines(t *testing.T) {
	const applications, shapes = 300, 20
	for _, policy := range []string{"fifo", "fair"} {
		t.Run(policy, func(t *testing.T) {
			w := newWorkload(t, "queues: [{name: a, properties: {application.sort.policy: "+policy+"}, limits: [{users: [ann], maxresources: {vcore: 4}}]}]")
			w.Apply(w.now, core.NodeSet{Node: &node.Spec{Name: "n", Capacity: coresAndGibibytes(100, 64)}})
			for i := range int64(applications * shapes) {
				request := resource.ListOf(map[string]int64{"vcore": 1000, "memory": 1<<30 - i})
				w.Apply(w.now, w.pod(ledger.Submission{ID: fmt.Sprint("job", i/shapes), Queue: "root.a", User: "ann"}, request, nil))
			}
			w.play()
			for i := range 10 {
				w.Apply(w.now, core.PodGone{UID: w.running[i]})
				decisions, wake := w.Step(w.now, 128)
				if len(decisions) != 1 || wake.Equal(w.now) {
					t.Fatalf("one pod's end led to %d decisions, and to more than a step of work: %t", len(decisions), wake.Equal(w.now))
				}
				w.running = append(w.running, decisions[0].(*decision.Start).Members[0].Pod.UID)
			}
		})
	}
}
