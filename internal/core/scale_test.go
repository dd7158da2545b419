package core_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/place/placetest"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/enginetest"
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

func TestAQuickSearchFindsTheOneNodeThatCanBeCleared(t *testing.T) {
	if late := latenessOfClaim(t, 1500, 100); late != 0 {
		t.Errorf("pods are evicted %v after its delay", late)
	}
}

func TestAClaimThatIsCutShortGetsItsTurn(t *testing.T) {
	if late := latenessOfClaim(t, 6000, 300); late == 0 || late > 5*time.Second {
		t.Errorf("pods are evicted %v after its delay", late)
	}
}

// latenessOfClaim has one node among many that a claim could clear, and many costly claims that none would help.
// It returns how long after that claim's delay its victims are evicted.
func latenessOfClaim(t *testing.T, nodes, hopeless int) time.Duration {
	t.Helper()
	w := newWorkload(t, "reservation: {enabled: false}\nqueues: [{name: a, resources: {guaranteed: 1w}}, {name: b}, {name: c, resources: {guaranteed: 1w}}]")
	capacity := resource.ListOf(map[string]int64{"vcore": 4000, "memory": 64 << 30, "pods": 110})
	oneCore := resource.ListOf(map[string]int64{"vcore": 1000, "pods": 1})
	for i := range nodes {
		name := fmt.Sprint("node", i)
		w.Apply(w.now, core.NodeSet{Node: &node.Spec{Name: name, Capacity: capacity}})
		for k := range 4 {
			set := w.pod(ledger.Submission{ID: name, Queue: "root.b", User: "bob"}, oneCore, nil).(core.PodSet)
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
			if evict := d.(*decision.Evict); evict.For.UID != claimant {
				t.Fatalf("pods are evicted for %s", evict.For.UID)
			}
			return w.now.Sub(due)
		}
		w.now = wake
	}
	t.Fatal("the claim is never met")
	return 0
}

// newLabelledWorkload is a workload whose pods may select nodes by a label.
func newLabelledWorkload(t *testing.T, partition string) *workload {
	t.Helper()
	return &workload{Engine: core.New(enginetest.Load(t, partition), placetest.New()), t: t, now: time.Unix(1e9, 0)}
}

// addNode adds a node with the label name:NAME, and with some more that are all set to "yes".
func (w *workload) addNode(name string, vcore int64, more ...string) {
	labels := map[string]string{"name": name}
	for _, key := range more {
		labels[key] = "yes"
	}
	w.Apply(w.now, core.NodeSet{Node: &node.Spec{Name: name, Labels: labels, Capacity: coresAndGibibytes(vcore, 64)}})
}

// addPod adds a pod that is created now and is an application of its own, as some functions change it.
func (w *workload) addPod(queue string, vcore int64, changes ...func(*ledger.PodSpec)) string {
	submission := ledger.Submission{ID: fmt.Sprint("job", w.made), Queue: queue, User: "ann"}
	set := w.pod(submission, resource.ListOf(map[string]int64{"vcore": vcore * 1000}), nil).(core.PodSet)
	set.Pod.Created += w.now.UnixMicro()
	for _, change := range changes {
		change(set.Pod)
	}
	w.Apply(w.now, set)
	return set.Pod.UID
}

func runningOn(name string) func(*ledger.PodSpec) {
	return func(p *ledger.PodSpec) { p.Node = name }
}

func selecting(label string, priority int32) func(*ledger.PodSpec) {
	return func(p *ledger.PodSpec) {
		p.Class.Nodes = unique.Make(label)
		p.Priority = priority
	}
}

// pass lets some time pass, and returns what is decided. It fails if the engine does not come to rest.
func (w *workload) pass(wait time.Duration) (all []decision.Decision) {
	w.t.Helper()
	end := w.now.Add(wait)
	for range 200 {
		decisions, wake := w.Step(w.now, 128)
		all = append(all, decisions...)
		if wake.IsZero() || wake.After(end) {
			w.now = end
			return all
		}
		w.now = wake
	}
	w.t.Fatal("the engine does not come to rest")
	return nil
}

// A leaf has all the reservations that it may. Two older pods each take the place of the youngest, and find their node promised.
func TestHeadsThatYieldDoNotTakeTurnsForEver(t *testing.T) {
	w := newLabelledWorkload(t, "queues: [{name: a}]")
	for i := range 8 {
		w.addNode(fmt.Sprint("node", i), 2, fmt.Sprint("alias", i))
		w.addPod("root.a", 1, runningOn(fmt.Sprint("node", i)))
	}
	for i := range 2 {
		w.addPod("root.a", 2, selecting(fmt.Sprintf("alias%d:yes", i), 0))
	}
	for i := range 8 {
		w.addPod("root.a", 2, selecting(fmt.Sprint("name:node", i), 1))
	}
	w.pass(5 * time.Minute)
}

// The heads that have waited long come late in the order, and are too many for one step.
func TestAReloadMayComeInTheMiddleOfARound(t *testing.T) {
	const young, old = 70, 1000
	var leaves []string
	for i := range young + old {
		leaves = append(leaves, fmt.Sprintf("{name: q%d}", i))
	}
	partition := "queues: [" + strings.Join(leaves, ", ") + "]"
	w := newLabelledWorkload(t, partition)
	w.addNode("only", 2)
	w.addPod("root.q0", 1, runningOn("only"))
	var waited []string
	for i := range old {
		waited = append(waited, w.addPod(fmt.Sprint("root.q", young+i), 3, selecting("name:only", 0)))
	}
	w.now = w.now.Add(time.Hour)
	w.addPod("root.q0", 2, selecting("name:only", 2))
	for i := 1; i < young; i++ {
		w.addPod(fmt.Sprint("root.q", i), 2, selecting("name:only", 1))
	}
	w.pass(0)
	w.now = w.now.Add(time.Second)
	if _, wake := w.Step(w.now, 128); !wake.Equal(w.now) {
		t.Fatal("the round is done in one step")
	}
	w.Apply(w.now, core.Configured{Config: enginetest.Load(t, partition)})
	for _, uid := range waited {
		w.Apply(w.now, core.PodGone{UID: uid})
	}
	w.pass(5 * time.Second)
	if err := w.Audit(); err != nil {
		t.Error(err)
	}
}

// So many leaves are in use that the list of those that borrow outlasts a step. The first claim
// takes the only borrower off the books for quota, then looks for cores and memory, and finds no node.
func TestAClaimThatFailsHidesNoBorrowerFromTheNext(t *testing.T) {
	const others = 70
	partition := `reservation: {enabled: false}
queues:
- {name: p, resources: {max: {vcore: 4}}, queues: [{name: a, resources: {guaranteed: {vcore: 4, memory: 1Gi}}}, {name: b}]}
- {name: c, resources: {guaranteed: {vcore: 4, memory: 1Gi}}}`
	for i := range others {
		partition += fmt.Sprintf("\n- {name: q%d, resources: {guaranteed: {vcore: 1}}}", i)
	}
	w := newLabelledWorkload(t, partition)
	w.addNode("owned", others)
	w.addNode("lent", 4)
	w.addNode("small", 1)
	w.addNode("idle", 10)
	for i := range others {
		w.addPod(fmt.Sprint("root.q", i), 1, runningOn("owned"))
	}
	w.addPod("root.p.b", 4, runningOn("lent"))
	withMemory := func(p *ledger.PodSpec) { p.Request = coresAndGibibytes(4, 1) }
	w.addPod("root.p.a", 4, selecting("name:small", 0), withMemory)
	w.pass(100 * time.Millisecond)
	claimant := w.addPod("root.c", 4, selecting("name:lent", 0), withMemory)
	w.expectEvictionFor(claimant)
}

func (w *workload) expectEvictionFor(claimant string) {
	w.t.Helper()
	met := slices.ContainsFunc(w.pass(time.Hour), func(d decision.Decision) bool {
		evict, ok := d.(*decision.Evict)
		return ok && evict.For.UID == claimant
	})
	if !met {
		w.t.Error("the claim is never met")
	}
}

// faultyConstraints fail for every pod while failing is set.
type faultyConstraints struct {
	*placetest.Constraints
	failing bool
}

func (c *faultyConstraints) Begin(pod *ledger.PodSpec) (place.Trial, *reason.Reason) {
	if c.failing {
		return nil, &reason.Reason{Kind: reason.ConstraintError}
	}
	return c.Constraints.Begin(pod)
}

func TestAFailedClaimIsTriedAgainAfterAnErrorOfTheConstraints(t *testing.T) {
	constraints := &faultyConstraints{Constraints: placetest.New()}
	config := enginetest.Load(t, "queues: [{name: a, resources: {guaranteed: {vcore: 2}}}, {name: b, properties: {preemption.minruntime: 5m}}]")
	w := &workload{Engine: core.New(config, constraints), t: t, now: time.Unix(1e9, 0)}
	w.addNode("only", 2)
	w.addPod("root.b", 2)
	w.play()
	claimant := w.addPod("root.a", 2, func(p *ledger.PodSpec) { p.Class.Peers = unique.Make("peers") })
	w.pass(time.Minute)
	constraints.failing = true
	w.addNode("small", 1)
	w.pass(5 * time.Second)
	constraints.failing = false
	w.expectEvictionFor(claimant)
}

// Queue a has many pods that no node suits. Sweeps find nothing among them, and their pause grows to its longest.
func TestOneLeafAloneDoesNotHaveAnotherSkimmedOver(t *testing.T) {
	w := newLabelledWorkload(t, "reservation: {enabled: false}\nqueues: [{name: a}, {name: b}]")
	w.addNode("only", 5)
	inTheWay := w.addPod("root.b", 4, runningOn("only"))
	for i := range 100 {
		w.addPod("root.a", 1, selecting(fmt.Sprint("name:missing", i), 0))
	}
	w.addPod("root.b", 5, selecting("name:only", 0))
	for range 8 {
		w.pass(3 * time.Minute)
		brief := w.addPod("root.b", 1, runningOn("only"))
		w.Apply(w.now, core.PodGone{UID: brief})
	}
	w.pass(time.Second)
	if started := w.play(core.PodGone{UID: inTheWay}); started != 1 {
		t.Errorf("%d pods start on the empty node", started)
	}
}
