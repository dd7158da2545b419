package queue_test

import (
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The pools of sizedTree, by their handles.
const (
	defaultPool = 0
	spotPool    = 2
)

func cores(count int64) resource.Vector { return gibAndCores(0, count) }

// quotaTree has 100 vcores in each pool.
func quotaTree(t *testing.T, queues string) *queue.Tree {
	t.Helper()
	return sizedTree(t, queues, cores(100), cores(100), cores(100))
}

func seatIn(tree *queue.Tree, path, user string) *queue.Seat {
	return tree.Seat(tree.Lookup(path), user, []string{"staff"})
}

// expectVerdict checks the pools that are open to an ask, or if there are none the reason.
func expectVerdict(t *testing.T, s *queue.Seat, ask queue.Ask, promises []queue.Promise, want string) queue.Verdict {
	t.Helper()
	var why reason.Reason
	verdict := s.Admit(&ask, &queue.Promises{All: promises, Binding: 1<<len(promises) - 1}, &why)
	got := why.String()
	if verdict.Pools != 0 {
		got = "open:"
		for pool, name := range []string{"default", "gpu", "spot"} {
			if verdict.Pools&(1<<pool) != 0 {
				got += " " + name
			}
		}
	}
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	return verdict
}

const nested = `{name: p, resources: {max: {vcore: 8}}, queues: [
	{name: a, resources: {max: {vcore: 6}}, limits: [{users: [ann], maxresources: {vcore: 2}}, {groups: [staff], maxresources: {vcore: 4}}]},
	{name: b}]}, {name: other}`

func TestTheNarrowestQuotaThatRefusesIsNamed(t *testing.T) {
	tree := quotaTree(t, nested)
	ask := queue.Ask{Request: cores(9)}
	expectVerdict(t, seatIn(tree, "root.p.a", "ann"), ask, nil, "Needs 9 vcore. User ann in root.p.a is at 0 of a limit of 2.")
	expectVerdict(t, seatIn(tree, "root.p.a", "bob"), ask, nil, "Needs 9 vcore. Group staff in root.p.a is at 0 of a limit of 4.")
	expectVerdict(t, tree.Seat(tree.Lookup("root.p.a"), "cat", nil), ask, nil, "Needs 9 vcore. Queue root.p.a is at 0 of its max of 6.")
	expectVerdict(t, seatIn(tree, "root.p.b", "ann"), ask, nil, "Needs 9 vcore. Queue root.p is at 0 of its max of 8.")
}

func TestTheSizeOfTheClusterIsNoQuota(t *testing.T) {
	seat := seatIn(quotaTree(t, nested), "root.other", "ann")
	expectVerdict(t, seat, queue.Ask{Request: cores(1000)}, nil, "open: default spot")
}

func TestAnAbsoluteMaxCapsTheTotalOverAllPools(t *testing.T) {
	seat := seatIn(quotaTree(t, nested), "root.p.b", "ann")
	seat.Use(defaultPool, cores(4), false, 1)
	seat.Use(spotPool, cores(3), false, 1)
	expectVerdict(t, seat, queue.Ask{Request: cores(1)}, nil, "open: default spot")
	expectVerdict(t, seat, queue.Ask{Request: cores(2)}, nil, "Needs 2 vcore. Queue root.p is at 7 of its max of 8.")
}

func TestAPercentageClosesOnePoolAtATime(t *testing.T) {
	seat := seatIn(quotaTree(t, `{name: a, resources: {max: 10%}}`), "root.a", "ann")
	seat.Use(defaultPool, cores(9), false, 1)
	expectVerdict(t, seat, queue.Ask{Request: cores(2)}, nil, "open: spot")
	expectVerdict(t, seat, queue.Ask{Request: cores(2), Daemon: true}, nil, "open: gpu spot")

	// A gang may put the members that fit in the pool, and the rest in another.
	gang := queue.Ask{Request: cores(2), Parts: &queue.Parts{Smallest: cores(1), Largest: cores(1)}}
	if verdict := expectVerdict(t, seat, gang, nil, "open: default spot"); verdict.Partly != 1<<defaultPool {
		t.Errorf("the pools that are partly open are %b", verdict.Partly)
	}
}

func TestAQuotaThatIsPassedStopsOnlyWhatAsksForItsResource(t *testing.T) {
	seat := seatIn(quotaTree(t, nested), "root.p.b", "ann")
	seat.Use(defaultPool, cores(9), false, 1)
	expectVerdict(t, seat, queue.Ask{Request: gibAndCores(1, 0)}, nil, "open: default spot")
}

func TestAShortageSaysWhatMustBeFreedAndWhoseUsageCounts(t *testing.T) {
	tree := quotaTree(t, nested)
	seat := seatIn(tree, "root.p.a", "ann")
	sibling := seatIn(tree, "root.p.b", "bob")
	sibling.Use(spotPool, cores(7), false, 1)
	if short := seat.Shortage(&queue.Ask{Request: cores(1)}, cores(1), cores(1), defaultPool); short != nil {
		t.Fatalf("what fits is short of %v", short.Lack)
	}
	short := seat.Shortage(&queue.Ask{Request: cores(2)}, cores(2), cores(2), defaultPool)
	if short.Queue().Path != "root.p" || short.Limit() || !short.Lack.Equal(cores(1)) {
		t.Errorf("%s is short of %v", short.Queue().Path, short.Lack)
	}
	if !short.Counts(sibling, spotPool) || short.Counts(seatIn(tree, "root.other", "ann"), defaultPool) {
		t.Error("it should count the pods below root.p, and no others")
	}
}

func TestAnExcessLeavesOutThePodsThatAreLeaving(t *testing.T) {
	seat := seatIn(quotaTree(t, nested), "root.p.b", "ann")
	seat.Use(defaultPool, cores(11), false, 1)
	seat.Note(queue.Leaving, defaultPool, cores(1), 1)
	if excess := seat.Leaf.Parent.Excess(); excess == nil || !excess.Lack.Equal(cores(2)) || seat.Leaf.Excess() != nil {
		t.Errorf("the parent has the excess %v, and the leaf %v", excess, seat.Leaf.Excess())
	}
}

func TestOnlyWatchedGatesReportThatTheyHaveEased(t *testing.T) {
	tree := quotaTree(t, nested)
	seat := seatIn(tree, "root.p.a", "ann")
	tree.Lookup("root.p").Gate.Watch(&queue.Ask{})
	tree.Lookup("root.other").Gate.Watch(&queue.Ask{})
	expect := func(want ...string) {
		t.Helper()
		var got []string
		tree.TakeEased(func(g *queue.Gate) { got = append(got, g.Queue.Path) })
		if !slices.Equal(got, want) {
			t.Errorf("%v have eased, want %v", got, want)
		}
	}
	seat.Use(defaultPool, cores(2), false, 1)
	expect()
	seat.Use(defaultPool, cores(1), false, -1)
	seat.Use(defaultPool, cores(1), false, -1)
	expect("root.p")
	expect()
}
