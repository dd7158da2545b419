package core_test

import (
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// ghost is an application that is removed while its bind is in flight, beside one that waits.
type ghost struct {
	*rig
	bind decision.Member
}

func newGhost(t *testing.T) *ghost {
	g := &ghost{rig: newRig(t, open(`{name: a, limits: [{limit: l, users: ["*"], maxresources: {vcore: 1}}]}`))}
	g.node("n", 1)
	g.submit(in("ghost", "root.a"), 2, priority(9))
	g.submit(in("other", "root.a"), 3, priority(4))
	decisions, _ := g.Step(g.now, 1)
	g.bind = decisions[0].(*decision.Start).Members[0]
	return g
}

func (g *ghost) remove()  { g.end("ghost-1", "ghost-0") }
func (g *ghost) forget()  { g.now = g.now.Add(time.Minute); g.Apply(g.now) }
func (g *ghost) succeed() { g.Apply(g.now, core.Outcome{UID: g.bind.Pod.UID, Attempt: g.bind.Attempt}) }
func (g *ghost) fail() {
	g.Apply(g.now, core.Outcome{UID: g.bind.Pod.UID, Attempt: g.bind.Attempt, Failure: "refused"})
}

// appear is the watch showing a binding that landed after its time-out.
func (g *ghost) appear() {
	bound := *g.bind.Pod
	bound.Node = g.bind.Node
	g.Apply(g.now, core.PodSet{Pod: &bound})
}

func TestAGhostsRoomIsGivenBackExactlyOnce(t *testing.T) {
	type step = func(*ghost)
	remove, forget, succeed, fail, appear := (*ghost).remove, (*ghost).forget, (*ghost).succeed, (*ghost).fail, (*ghost).appear
	for name, steps := range map[string][]step{
		"removed, then the bind fails":                   {remove, fail},
		"removed, then the bind succeeds":                {remove, succeed},
		"removed, and the bind times out with no answer": {remove, forget},
		"removed and forgotten, then the bind fails":     {remove, forget, fail},
		"removed and forgotten, then the bind succeeds":  {remove, forget, succeed},
		"removed, then the bind fails twice":             {remove, fail, fail},
		"removed, then the bind fails and lands":         {remove, fail, succeed},
		"the bind fails, then removed":                   {fail, remove, forget},
		"the bind succeeds, then removed":                {succeed, remove},
		"the bind times out and lands, then removed":     {appear, remove, fail},
		"the bind fails and lands, then removed":         {fail, appear, remove},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGhost(t)
			for _, do := range steps {
				do(g)
			}
			if got := g.PendingPriorities("root.a"); !slices.Equal(got, []int32{4, 4, 4}) {
				t.Fatalf("the priorities that wait are %v", got)
			}
			// With less given back none would start, and with more two would.
			g.expect("other-0")
			g.fail()
			g.succeed()
			g.expect("")
		})
	}
}

func TestARefusedPodKeepsItsPriorityAndBlocksNobody(t *testing.T) {
	g := newGhost(t)
	g.end("ghost-1")
	g.fail()
	if got := g.PendingPriorities("root.a"); !slices.Equal(got, []int32{4, 4, 4, 9}) {
		t.Fatalf("the priorities that wait are %v", got)
	}
	g.expect("other-0")
}

func TestANodeThatKeepsRefusingIsTriedLastAndNeverClosed(t *testing.T) {
	r := newRig(t, open("{name: a}"))
	r.node("bad", 64)
	r.node("good", 2)
	r.submit(in("busy", "root.a"), 1, func(s *ledger.PodSpec) { s.Node = "good" })
	r.submit(in("first", "root.a"), 3)
	decisions, _ := r.Step(r.now, 3)
	for _, d := range decisions {
		m := d.(*decision.Start).Members[0]
		r.Apply(r.now, core.Outcome{UID: m.Pod.UID, Attempt: m.Attempt, Failure: "refused by " + m.Node})
	}
	r.end("first-0", "first-1", "first-2")
	r.submit(in("next", "root.a"), 1)
	r.expect("next-0@good")
	r.submit(in("spill", "root.a"), 1)
	if decisions, _ = r.Step(r.now, 1); decisions[0].(*decision.Start).Members[0].Node != "bad" {
		t.Fatal("the node is closed")
	}
	r.end("next-0", "spill-0")
	r.now = r.now.Add(time.Minute)
	r.submit(in("later", "root.a"), 1)
	r.expect("later-0@bad")
}
