package ledger

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// transcript keeps the entries, and describes them only when asked. So it also shows that they do not change.
type transcript struct{ entries []any }

func (s *transcript) Pod(entry PodEntry)                 { s.entries = append(s.entries, entry) }
func (s *transcript) Application(entry ApplicationEntry) { s.entries = append(s.entries, entry) }

func (s *transcript) lines() []string {
	kinds := map[PodKind]string{
		Requested: "requested", Allocated: "allocated", Resized: "resized", Reassigned: "reassigned", Released: "released", Withdrawn: "withdrawn",
	}
	var lines []string
	for _, entry := range s.entries {
		var line string
		switch e := entry.(type) {
		case PodEntry:
			line = fmt.Sprintf("%s %s: %s > %s", e.Pod.Name, kinds[e.Kind], describeCharge(e.Before), describeCharge(e.After))
			if e.Cause != nil {
				line += ", " + string(e.Cause.Kind)
			}
		case ApplicationEntry:
			line = fmt.Sprintf("%s %s in %s", e.First.Submission.ID, e.Phase, describeAccount(e.Account))
			if e.Closed {
				line += ", closed"
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func describeAccount(a Account) string {
	if a.Queue == nil {
		return "no queue"
	}
	return a.Queue.Path
}

func describeCharge(c Charge) string {
	if c.Request == nil {
		return "nothing"
	}
	return strings.TrimSpace(fmt.Sprint(c.Request, " ", describeAccount(c.Account), " ", c.Pool, " ", c.Node))
}

// listened returns books, and a function that publishes and checks the entries since its last call.
func listened(t *testing.T) (*books, func(want ...string)) {
	b := newBooks(t)
	heard := &transcript{}
	b.Listen(heard)
	checked := 0
	return b, func(want ...string) {
		t.Helper()
		b.Publish()
		got := heard.lines()[checked:]
		checked += len(got)
		if !slices.Equal(got, want) {
			t.Fatalf("the entries are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

// running is listened for books that have a running pod, whose entries have been checked.
func running(t *testing.T) (*books, *Pod, func(want ...string)) {
	t.Helper()
	b, expect := listened(t)
	p := b.run("p")
	expect("job Running in root.a", "p allocated: nothing > vcore=1 root.a fast n")
	return b, p, expect
}

func TestTheStreamOfAPodsLife(t *testing.T) {
	b, expect := listened(t)
	p := b.add("p")
	app := p.App()
	expect("job Accepted in root.a", "p requested: nothing > vcore=1 root.a default")

	// It counts in its node's pool from when it is given room, and is allocated once its bind is confirmed.
	b.Bind(p, b.n)
	expect("job Running in root.a", "p reassigned: vcore=1 root.a default > vcore=1 root.a fast")
	b.Confirm(p)
	expect("p allocated: vcore=1 root.a fast > vcore=1 root.a fast n")

	b.change(p, func(spec *PodSpec) { spec.Request = cores(2) })
	expect("p resized: vcore=1 root.a fast n > vcore=2 root.a fast n")

	b.seat(app, "root.b")
	expect("job Running in root.b", "p reassigned: vcore=2 root.a fast n > vcore=2 root.b fast n")

	b.SetNode(&node.Spec{Name: "n", Capacity: cores(4)})
	expect("p reassigned: vcore=2 root.b fast n > vcore=2 root.b default n")

	// The application's last entry comes after those of its pods.
	b.Remove(p)
	b.Close(app)
	expect("p released: vcore=2 root.b default n > nothing", "job Completed in root.b, closed")
}

func TestAPodThatWasNeverBoundIsWithdrawn(t *testing.T) {
	b, _, expect := running(t)
	waiting := b.add("waiting")
	binding := b.add("binding")
	expect("waiting requested: nothing > vcore=1 root.a default", "binding requested: nothing > vcore=1 root.a default")
	b.Bind(binding, b.n)
	b.Remove(waiting)
	b.Remove(binding)
	expect("binding withdrawn: vcore=1 root.a default > nothing", "waiting withdrawn: vcore=1 root.a default > nothing")
}

func TestAReleaseHasTheCauseOfTheEviction(t *testing.T) {
	b, p, expect := running(t)
	b.Dismiss(p, &reason.Reason{Kind: reason.Preempted})
	expect()
	b.Remove(p)
	expect("job Completing in root.a", "p released: vcore=1 root.a fast n > nothing, Preempted")
}

func TestAVictimThatWasSparedEndsWithNoCause(t *testing.T) {
	b, p, expect := running(t)
	b.Dismiss(p, &reason.Reason{Kind: reason.Preempted})
	b.Confirm(p)
	b.Remove(p)
	expect("job Completing in root.a", "p released: vcore=1 root.a fast n > nothing")
}

func TestNoTrialStandInOrForeignPodIsHeard(t *testing.T) {
	b, p, expect := running(t)
	mark := b.Mark()
	b.Lift(p)
	b.Hold(b.standIn(p), b.n)
	b.Rollback(mark)
	expect()

	standIn := b.standIn(p)
	expect()
	b.Hold(standIn, b.n)
	expect()
	b.Remove(standIn)
	expect()

	foreign := b.Record(nil, &PodSpec{UID: "foreign", Foreign: true, Node: "n", Request: cores(1)}, nil)
	expect()
	b.Remove(foreign)
	expect()
}

func TestAReloadReassignsFromTheOldNameOfAPoolToTheNew(t *testing.T) {
	b, p, expect := running(t)
	b.Reconfigure(configWithPool(t, "quick"))
	expect("job Running in root.a", "p reassigned: vcore=1 root.a fast n > vcore=1 root.a quick n")
	b.Remove(p)
	expect("job Completing in root.a", "p released: vcore=1 root.a quick n > nothing")
}

func TestAnApplicationEndsInThePhaseThatItsHindranceImplies(t *testing.T) {
	b, p, expect := running(t)
	app := p.App()
	b.Hinder(app, &reason.Reason{Kind: reason.LifetimeExceeded})
	expect("job Failing in root.a")
	b.Remove(p)
	b.Close(app)
	expect("p released: vcore=1 root.a fast n > nothing", "job Failed in root.a, closed")

	refused := b.Open(&PodSpec{Submission: Submission{ID: "refused"}})
	b.Hinder(refused, &reason.Reason{Kind: reason.ApplicationRefused})
	expect("refused Rejected in no queue")
	b.Close(refused)
	expect("refused Rejected in no queue, closed")
}

func TestEveryListenerHearsEveryEntry(t *testing.T) {
	b := newBooks(t)
	listeners := []*transcript{{}, {}}
	for _, listener := range listeners {
		b.Listen(listener)
	}
	p := b.run("p")
	serial := p.App().Serial()
	b.Publish()
	b.SetTime(time.Unix(160, 0))
	b.Remove(p)
	b.Publish()

	want := []string{
		"job Running in root.a", "p allocated: nothing > vcore=1 root.a fast n",
		"job Completing in root.a", "p released: vcore=1 root.a fast n > nothing",
	}
	for i, listener := range listeners {
		if got := listener.lines(); !slices.Equal(got, want) {
			t.Fatalf("listener %d has heard %q", i, got)
		}
		released := listener.entries[3].(PodEntry)
		if released.Time != 160e6 || released.Before.Began != 100e6 || released.Application != serial || released.Before.User != "ann" {
			t.Errorf("listener %d has the release as %+v", i, released)
		}
	}
}
