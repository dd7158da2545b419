package core_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
)

// workload is a thousand nodes, twenty leaves, and pods of a hundred applications in a dozen sizes.
type workload struct {
	*rig
	random  *rand.Rand
	running []string
	made    int
}

func newWorkload(t *testing.T, policy string) *workload {
	t.Helper()
	var leaves []string
	for i := range 20 {
		leaves = append(leaves, fmt.Sprintf("{name: q%d, properties: {application.sort.policy: fair}}", i))
	}
	w := &workload{rig: newRig(t, "nodesortpolicy: {type: "+policy+"}, "+open(strings.Join(leaves, ", "))), random: rand.New(rand.NewPCG(1, 1))}
	for i := range int64(1000) {
		w.Apply(w.now, core.NodeSet{Node: &node.Spec{Name: fmt.Sprint("node-", i), Capacity: size(32+i%2*32, 256)}})
	}
	return w
}

func (w *workload) pods(count int, member *ledger.Membership) (events []core.Event) {
	for range count {
		app, name := int64(w.made%100), fmt.Sprint("pod-", w.made)
		w.made++
		events = append(events, core.PodSet{Pod: &ledger.PodSpec{
			UID: name, Name: name, Created: int64(w.made), Request: size(1+app%4, 2<<(app%3)), Member: member,
			Submission: in(fmt.Sprint("job-", app), fmt.Sprint("root.q", app%20)),
		}})
	}
	return events
}

// play takes in events, and starts all that then can.
func (w *workload) play(events ...core.Event) (started int) {
	for w.Apply(w.now, events...); ; {
		decisions, wake := w.Step(w.now, 128)
		if len(decisions) == 0 && !wake.Equal(w.now) {
			return started
		}
		for _, d := range decisions {
			if start, ok := d.(*decision.Start); ok {
				for _, m := range start.Members {
					w.Apply(w.now, core.Outcome{UID: m.Pod.UID, Attempt: m.Attempt})
					w.running, started = append(w.running, m.Pod.UID), started+1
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
	allocated, looked := float64(after.Mallocs-before.Mallocs)/float64(started), float64(w.Inspect().Counts().NodesVisited-visited)/float64(started)
	if w.t.Logf("%d pods, with %.2f allocations and %.2f nodes for each", started, allocated, looked); started < least || allocated > allocations || looked > nodes {
		w.t.Errorf("want at least %d pods, with at most %.2f and %.2f", least, allocations, nodes)
	}
}

// TestTheCostOfADecision fails on a slowdown without a timer. Its bounds are about a fifth above the costs.
func TestTheCostOfADecision(t *testing.T) {
	const pods = 10_000
	drain := func(policy string, member *ledger.Membership, allocations, nodes float64) func(*testing.T) {
		return func(t *testing.T) {
			w := newWorkload(t, policy)
			events := w.pods(pods, member)
			w.costs(allocations, nodes, pods, func() int { return w.play(events...) })
		}
	}
	t.Run("spreading", drain("fair", nil, 7.4, 1.2))
	t.Run("binpacking", drain("binpacking", nil, 7.1, 1.2))
	t.Run("gangs", drain("fair", &ledger.Membership{Declares: &ledger.Declaration{Roles: []ledger.Role{{Min: pods / 100}}}}, 6.9, 1.3))
	t.Run("a full cluster", func(t *testing.T) {
		w := newWorkload(t, "fair")
		w.play(w.pods(4*pods, nil)...)
		arrivals := w.pods(pods/2, nil)
		w.costs(22, 1.2, pods/4, func() (started int) {
			for _, arrival := range arrivals {
				at, last := w.random.IntN(len(w.running)), len(w.running)-1
				ended := core.PodGone{UID: w.running[at]}
				w.running[at], w.running = w.running[last], w.running[:last]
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
			w := &workload{rig: newRig(t, open("{name: a, properties: {application.sort.policy: "+policy+"}, "+
				"limits: [{limit: few, users: [ann], maxresources: {vcore: 4}}]}"))}
			w.node("n", 100)
			var kind int64
			for app := range applications {
				w.submit(ledger.Submission{ID: fmt.Sprint("job", app), Queue: "root.a", User: "ann"}, shapes, func(spec *ledger.PodSpec) {
					kind++
					spec.Request[0].Value -= kind
				})
			}
			w.play()
			for i := range 10 {
				w.end(w.running[i])
				decisions, wake := w.Step(w.now, 128)
				if len(decisions) != 1 || wake.Equal(w.now) {
					t.Fatalf("one pod's end led to %d decisions, and to more than a step of work: %t", len(decisions), wake.Equal(w.now))
				}
				w.running = append(w.running, decisions[0].(*decision.Start).Members[0].Pod.UID)
			}
		})
	}
}
