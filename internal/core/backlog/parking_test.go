package backlog_test

import (
	"errors"
	"testing"
	"time"
	"unique"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/enginetest"
)

// failing are constraints whose plugins fail while broken is set.
type failing struct {
	place.Anywhere
	place.Trial
	broken bool
	tries  int
}

func (f *failing) Begin(*ledger.PodSpec) (place.Trial, *reason.Reason) {
	f.tries++
	if f.broken {
		return f, nil
	}
	return nil, nil
}

func (f *failing) Preferences() place.Preferences { return nil }

func (f *failing) Filter(*node.Spec) (string, error) { return "", errors.New("timed out") }

func TestAPluginsErrorEndsTheStepAndBacksOffThatShapeAlone(t *testing.T) {
	plugins := &failing{broken: true}
	e := core.New(enginetest.Load(t, "queues: [{name: a}]"), plugins)
	now := time.Unix(1e9, 0)
	e.Apply(now, core.NodeSet{Node: &node.Spec{Name: "n", Capacity: millicores(9000)}})
	for i, name := range []string{"odd", "plain"} {
		spec := &ledger.PodSpec{UID: name, Name: name, Created: int64(i), Request: millicores(1000), Submission: ledger.Submission{ID: name, Queue: "root.a", User: "ann"}}
		if name == "odd" {
			spec.Class.Peers = unique.Make("claims")
		}
		e.Apply(now, core.PodSet{Pod: spec})
	}
	expectAfter := func(wait time.Duration, want string) {
		t.Helper()
		now = now.Add(wait)
		decisions, _ := e.Step(now, 9)
		got := ""
		for _, d := range decisions {
			got += d.(*decision.Start).Members[0].Pod.Name
		}
		if got != want {
			t.Fatalf("started %q, want %q", got, want)
		}
	}

	expectAfter(0, "")
	expectAfter(0, "plain")
	for range 60 {
		expectAfter(time.Second, "")
	}
	// It is tried at once, and after 1, 3, 7, 15 and 31 seconds.
	if waits := e.Explain(); plugins.tries != 6 || len(waits) != 1 || waits[0].Reason.Kind != reason.ConstraintError {
		t.Fatalf("after %d tries in a minute the pods are told %v", plugins.tries, waits)
	}
	plugins.broken = false
	expectAfter(time.Second, "odd")
}
