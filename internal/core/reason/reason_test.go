package reason_test

import (
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

var (
	twoCores = resource.List{{Name: resource.VCoreName, Value: 2000}}
	noon     = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
)

func TestOnlyFiguresThatMoveAllTheTimeLeaveAReasonTheSame(t *testing.T) {
	base := reason.Reason{
		Kind: reason.QueueMax, Queue: "root.a", Need: 2, Used: 3, Ahead: 1, Limit: 4, Nodes: 5, Missing: 2, Start: noon,
		Refused: []reason.Refusal{{Cause: "cordoned", Nodes: 5}},
	}
	for name, c := range map[string]struct {
		change func(*reason.Reason)
		same   bool
	}{
		"the usage":             {func(r *reason.Reason) { r.Used++ }, true},
		"how much is ahead":     {func(r *reason.Reason) { r.Ahead++ }, true},
		"how many are missing":  {func(r *reason.Reason) { r.Missing-- }, true},
		"the number of nodes":   {func(r *reason.Reason) { r.Nodes++ }, true},
		"the count of a cause":  {func(r *reason.Reason) { r.Refused = []reason.Refusal{{Cause: "cordoned", Nodes: 6}} }, true},
		"the start, by seconds": {func(r *reason.Reason) { r.Start = noon.Add(59 * time.Second) }, true},

		"the start, by a minute": {func(r *reason.Reason) { r.Start = noon.Add(-time.Minute) }, false},
		"the kind":               {func(r *reason.Reason) { r.Kind = reason.UserLimit }, false},
		"the queue":              {func(r *reason.Reason) { r.Queue = "root" }, false},
		"the need":               {func(r *reason.Reason) { r.Need++ }, false},
		"the request":            {func(r *reason.Reason) { r.Request = twoCores }, false},
		"a fixed limit":          {func(r *reason.Reason) { r.Limit++ }, false},
		"that nothing is ahead":  {func(r *reason.Reason) { r.Ahead = 0 }, false},
		"the cause":              {func(r *reason.Reason) { r.Refused = []reason.Refusal{{Cause: "tainted", Nodes: 5}} }, false},
	} {
		changed := base
		c.change(&changed)
		if got := reason.Same(&base, &changed); got != c.same {
			t.Errorf("after a change of %s, Same is %t", name, got)
		}
	}
	if !reason.Same(&reason.Reason{Limit: 1, LimitGrows: true}, &reason.Reason{Limit: 2, LimitGrows: true}) {
		t.Error("a limit that grows with the cluster makes a new reason")
	}
	if !reason.Same(nil, nil) || reason.Same(&base, nil) || reason.Same(nil, &base) {
		t.Error("no reason should be the same as no reason, and as nothing else")
	}
}

func TestCountKeepsOneSortedEntryForEachCause(t *testing.T) {
	refused := reason.Count(nil, "tainted", 1)
	refused = reason.Count(refused, "cordoned", 2)
	refused = reason.Count(refused, "full", 0)
	refused = reason.Count(refused, "tainted", 3)
	if want := []reason.Refusal{{Cause: "cordoned", Nodes: 2}, {Cause: "tainted", Nodes: 4}}; !slices.Equal(refused, want) {
		t.Errorf("the refusals are %v", refused)
	}
}

func TestTheTextShowsTheArithmetic(t *testing.T) {
	full := []reason.Refusal{{Cause: "cordoned", Nodes: 1}, {Cause: "full", Nodes: 2}}
	for want, r := range map[string]reason.Reason{
		"Needs 2Gi memory. Queue root.a is at 3Gi of its max of 4Gi in pool gpu.": {
			Kind: reason.QueueMax, Queue: "root.a", Pool: "gpu", Resource: "memory", Need: 2 << 30, Used: 3 << 30, Limit: 4 << 30,
		},
		"Needs 1 pod. User ann in root.a is at 5 of a share of 5.": {
			Kind: reason.UserShare, Queue: "root.a", Subject: "ann", Resource: resource.PodsName, Need: 1, Used: 5, Limit: 5,
		},
		"Group ml in root.a runs 2 applications, of at most 2.": {
			Kind: reason.GroupLimit, Queue: "root.a", Subject: "ml", Resource: reason.Applications, Need: 1, Used: 2, Limit: 2,
		},
		"The gang of 3 needs 6 gpu, and is too large to start. User ann in root.a has a limit of 4.": {
			Kind: reason.UserLimit, Queue: "root.a", Subject: "ann", Resource: "gpu", Need: 6, Limit: 4, Members: 3,
		},
		"Needs 9 gpu, and no pod in root.a may have more than 8.": {
			Kind: reason.PodTooLarge, Queue: "root.a", Resource: "gpu", Need: 9, Limit: 8,
		},
		"Needs vcore=2 with its gang, where rack is r1. 0/3 nodes will do: 1 cordoned, 2 full.": {
			Kind: reason.NoRoom, Request: twoCores, Subject: "rack", Detail: "r1", Nodes: 3, Refused: full,
		},
		"The gang of 5 needs vcore=2 for each of 4 members, and there is room for 3 in one rack. Of 3 nodes: 1 cordoned, 2 full.": {
			Kind: reason.NoRoom, Request: twoCores, Members: 5, Need: 4, Used: 3, Subject: "rack", Nodes: 3, Refused: full,
		},
		"Needs vcore=2. The free room is reserved for earlier work in queue root.a, and is lent only to work that ends by 2030-01-01T12:00:00Z.": {
			Kind: reason.RoomReserved, Request: twoCores, Queue: "root.a", Start: noon.In(time.FixedZone("east", 3600)),
		},
		"The gang starts with 4 members, and 2 of them do not exist yet.": {Kind: reason.GangIncomplete, Members: 4, Missing: 2},
	} {
		if got := r.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnOriginFollowsTheMax(t *testing.T) {
	r := reason.Reason{Kind: reason.QueueMax, Queue: "root.a", Resource: "gpu", Need: 1, Used: 4, Limit: 4}
	if got := r.WithOrigin("50% of root"); got != "Needs 1 gpu. Queue root.a is at 4 of its max of 4 (50% of root)." {
		t.Error(got)
	}
}
