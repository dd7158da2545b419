package core_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// These are about what the engine puts off when there is much to do.

func (w *workload) submitGang(id string, pods int, request resource.List) {
	member := &ledger.Membership{Declares: &ledger.Declaration{Roles: []ledger.Role{{Min: pods}}}}
	for range pods {
		w.Apply(w.now, w.pod(ledger.Submission{ID: id, Queue: "root.a", User: "ann"}, request, member))
	}
}

func TestAGangThatIsSkimmedOverStartsAfterThePause(t *testing.T) {
	w := newWorkload(t, "reservation: {enabled: false}\nqueues: [{name: a}]")
	addNode := func(name string) int {
		return w.play(core.NodeSet{Node: &node.Spec{Name: name, Capacity: coresAndGibibytes(5, 64)}})
	}
	// No node is large enough for these. They need less in all than the last gang does.
	for i := range int64(200) {
		w.submitGang(fmt.Sprint("wide", i), 2, resource.ListOf(map[string]int64{"vcore": 6000, "memory": 1 + i}))
	}
	w.submitGang("narrow", 20, coresAndGibibytes(1, 1))
	for i := range 4 {
		if started := addNode(fmt.Sprint("node", i)); started > 0 {
			t.Fatalf("%d pods start on %d nodes, without a pause", started, i+1)
		}
	}
	_, wake := w.Step(w.now, 128)
	if wake.IsZero() || wake.Sub(w.now) > time.Second {
		t.Fatalf("the engine is next woken at %v", wake)
	}
	w.now = wake
	if started := w.play(); started != 20 {
		t.Errorf("%d pods start after the pause", started)
	}
}

// blockedShapes has pods of sizes of their own, of which some would fit under a max.
func blockedShapes(t *testing.T, pods int64) *workload {
	t.Helper()
	w := newWorkload(t, "queues: [{name: p, resources: {max: {vcore: 3000}}, queues: [{name: a}, {name: b}]}]")
	for i := range pods {
		request := resource.ListOf(map[string]int64{"vcore": 1000, "memory": 1 + i})
		w.Apply(w.now, w.pod(ledger.Submission{ID: fmt.Sprint("job", i/10), Queue: []string{"root.p.a", "root.p.b"}[i/10%2], User: "ann"}, request, nil))
	}
	w.play()
	return w
}

func TestReasonsComeInSlices(t *testing.T) {
	const pods = 6000
	want := map[string]reason.Kind{}
	for _, wait := range blockedShapes(t, pods).Explain() {
		want[wait.Pod.UID] = wait.Reason.Kind
	}
	if kinds := slices.Compact(slices.Sorted(maps.Values(want))); len(want) != pods || len(kinds) != 2 {
		t.Fatalf("%d pods are told of %v", len(want), kinds)
	}
	w := blockedShapes(t, pods)
	got := map[string]reason.Kind{}
	for done := false; !done; {
		waits, last := w.ExplainSome()
		if len(waits) > pods/2 {
			t.Fatalf("one slice tells %d pods", len(waits))
		}
		for _, wait := range waits {
			got[wait.Pod.UID] = wait.Reason.Kind
		}
		done = last
	}
	if !maps.Equal(got, want) {
		t.Error("the slices tell other reasons than a whole pass")
	}
}

func TestPodsMayGoAndStartBetweenSlices(t *testing.T) {
	const pods = 6000
	w := blockedShapes(t, pods)
	told := map[string]bool{}
	gone := map[string]bool{}
	for slice, passes := 0, 0; passes < 2; slice++ {
		waits, done := w.ExplainSome()
		for _, wait := range waits {
			told[wait.Pod.UID] = true
			if gone[wait.Pod.UID] || slices.Contains(w.running, wait.Pod.UID) {
				t.Fatalf("%s does not wait, and is told why", wait.Pod.UID)
			}
		}
		if done {
			passes++
		}
		for i := slice; passes == 0 && i < pods; i += 50 {
			gone[fmt.Sprint("pod-", i)] = true
			w.Apply(w.now, core.PodGone{UID: fmt.Sprint("pod-", i)})
		}
		if passes == 0 {
			w.play(core.NodeSet{Node: &node.Spec{Name: fmt.Sprint("node", slice), Capacity: coresAndGibibytes(20, 64)}})
		}
	}
	for i := range pods {
		if uid := fmt.Sprint("pod-", i); !told[uid] && !gone[uid] && !slices.Contains(w.running, uid) {
			t.Fatalf("%s is never told why it waits", uid)
		}
	}
}

// TestAClaimThatIsCutShortGetsItsTurn has one node that a claim could clear, and many costly claims that none would help.
func TestAClaimThatIsCutShortGetsItsTurn(t *testing.T) {
	const nodes, hopeless = 1500, 100
	w := newWorkload(t, "reservation: {enabled: false}\nqueues: [{name: a, resources: {guaranteed: 1w}}, {name: b}, {name: c, resources: {guaranteed: 1w}}]")
	for i := range nodes {
		name := fmt.Sprint("node", i)
		w.Apply(w.now, core.NodeSet{Node: &node.Spec{Name: name, Capacity: coresAndGibibytes(4, 64)}})
		for k := range 4 {
			set := w.pod(ledger.Submission{ID: name, Queue: "root.b", User: "bob"}, coresAndGibibytes(1, 1), nil).(core.PodSet)
			set.Pod.Node = name
			set.Pod.Critical = k == 0 || k == 1 && i > 0
			w.Apply(w.now, set)
		}
	}
	created := func(queue string, request resource.List) string {
		set := w.pod(ledger.Submission{ID: fmt.Sprint("claim", w.made), Queue: queue, User: "ann"}, request, nil).(core.PodSet)
		set.Pod.Created = w.now.UnixMicro()
		w.Apply(w.now, set)
		return set.Pod.UID
	}
	for i := range int64(hopeless) {
		created("root.a", resource.ListOf(map[string]int64{"vcore": 4000, "memory": 1 + i}))
	}
	w.now = w.now.Add(time.Second)
	claimant := created("root.c", coresAndGibibytes(3, 1))
	due := w.now.Add(30 * time.Second)
	for !w.now.IsZero() {
		decisions, wake := w.Step(w.now, 128)
		for _, d := range decisions {
			if evict := d.(*decision.Evict); evict.For.UID != claimant || !w.now.After(due) || w.now.Sub(due) > 5*time.Second {
				t.Fatalf("pods are evicted for %s, %v after its delay", evict.For.UID, w.now.Sub(due))
			}
			return
		}
		w.now = wake
	}
	t.Error("the claim is never met")
}
