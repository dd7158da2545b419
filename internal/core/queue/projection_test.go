package queue_test

import (
	"fmt"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// expectProjected asks for 50 pods of two vcores, which start an application.
func expectProjected(t *testing.T, p *queue.Projection, s *queue.Seat, want string) {
	t.Helper()
	count, why := p.Admit(s, defaultPool, &queue.Ask{Request: cores(2), Starts: true}, 50)
	got := fmt.Sprint(count)
	if why != nil {
		got += ": " + why.String()
	}
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAProjectionCountsWhatRunsAndWhatItHasAdmitted(t *testing.T) {
	tree := quotaTree(t, nested)
	sibling := seatIn(tree, "root.p.b", "bob")
	sibling.Use(defaultPool, cores(1), false, 1)
	var p queue.Projection
	expectProjected(t, &p, seatIn(tree, "root.p.a", "ann"),
		"1: Needs 2 vcore. User ann in root.p.a is at 0 of a limit of 2, and earlier pods that wait will take 2 more.")
	expectProjected(t, &p, sibling,
		"2: Needs 2 vcore. Queue root.p is at 1 of its max of 8, and earlier pods that wait will take 6 more.")
	expectProjected(t, &p, seatIn(tree, "root.other", "ann"), "50")
	if used := tree.Root.Usage.Total(queue.Used); !used.Equal(cores(1)) {
		t.Errorf("the projection has changed the usage to %v", used)
	}
}

func TestAPercentageStopsAProjectionOnlyBelowAnAbsoluteMax(t *testing.T) {
	tree := quotaTree(t, `{name: a, resources: {max: 10%}}, {name: p, resources: {max: {vcore: 40}}, queues: [{name: b, resources: {max: 10%}}]}`)
	var p queue.Projection
	expectProjected(t, &p, seatIn(tree, "root.a", "ann"), "50")
	expectProjected(t, &p, seatIn(tree, "root.p.b", "ann"),
		"2: Needs 2 vcore. Queue root.p.b is at 0 of its max of 4 in pool default, and earlier pods that wait will take 4 more.")
}

func TestAProjectionCountsTheApplicationsThatItStarts(t *testing.T) {
	seat := seatIn(quotaTree(t, `{name: a, maxapplications: 1}`), "root.a", "ann")
	var p queue.Projection
	expectProjected(t, &p, seat, "50")
	expectProjected(t, &p, seat, "0: Queue root.a runs 0 applications, of at most 1, and earlier pods that wait will take 1 more.")
}
