package decision_test

import (
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/decision"
)

func startOf(members int) decision.Decision {
	return &decision.Start{Members: make([]decision.Member, members)}
}

func TestOnlyBindsCountAgainstTheWindow(t *testing.T) {
	var o decision.Outbox
	if !o.Full() {
		t.Fatal("an outbox that was never opened has room")
	}
	o.Open(3)
	o.Add(startOf(2))
	o.Add(&decision.Evict{Victims: make([]decision.Victim, 5)})
	o.Add(decision.Lookup{User: "ann"})
	if o.Full() {
		t.Fatal("two binds fill a window of three")
	}
	o.Add(startOf(1))
	o.Take()
	if !o.Full() {
		t.Error("three binds do not fill it, or taking them has opened it")
	}
}

func TestAGangMayPassTheWindowAndOwesTheNextNothing(t *testing.T) {
	var o decision.Outbox
	o.Open(1)
	o.Add(startOf(9))
	if members := o.Take()[0].(*decision.Start).Members; len(members) != 9 || !o.Full() {
		t.Fatalf("%d members have started, and Full is %t", len(members), o.Full())
	}
	o.Open(1)
	if o.Full() {
		t.Error("the next window is full")
	}
}

func TestDecisionsAreTakenOnceInOrderAndAreTheCallersToKeep(t *testing.T) {
	var o decision.Outbox
	want := []decision.Decision{decision.Lookup{User: "ann"}, startOf(1)}
	o.Add(want[0]) // An event may lead to one before a step opens the window.
	o.Open(1)
	o.Add(want[1])
	taken := o.Take()
	o.Add(decision.Lookup{User: "bob"})
	if rest := o.Take(); !slices.Equal(taken, want) || len(rest) != 1 {
		t.Errorf("%v were taken, and then %v", taken, rest)
	}
}
