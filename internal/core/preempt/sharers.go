package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// asked has the resources whose shared claims the plan must not count on, unless all their users go.
func (t *attempt) asked() resource.Vector {
	if t.request == nil {
		return t.wanted
	}
	return t.request.Ask.Request
}

// outlived reports whether a leaving pod is charged for devices that another pod goes on using.
func (t *attempt) outlived(pod *ledger.Pod) bool {
	stays := func(sharer *ledger.Pod) bool { return !sharer.ToldToGo() }
	return slices.ContainsFunc(t.evictor.Sharers(pod, t.asked()), stays)
}

// addSharers adds to a unit the pods without which its devices do not come free. It returns the ruling on all of them.
func (t *attempt) addSharers(u *unit) evict.Ruling {
	own := u.pods()
	more, reliesOn := t.selection.SharersWith(own, t.asked(), t.chosen)
	t.work.Look(len(more) + len(reliesOn))
	all := slices.Concat(own, more)
	ruling := t.selection.Judge(all...)
	if ruling.Protected || len(more)+len(reliesOn) == 0 {
		return ruling
	}
	if u.whole == nil {
		u.gang = nil // That does not go whole with it.
	}
	u.whole = all
	u.reliesOn = reliesOn
	u.size = slices.Clone(u.size)
	for _, pod := range more {
		if alone := t.selection.Judge(pod); alone.Protected && pod.Seat().Leaf != u.seat.Leaf {
			return alone // Its own queue has a minimum run time.
		}
		if !t.reachesSharer(pod) {
			return evict.Ruling{Protected: true}
		}
		harm := t.harmOf(pod)
		u.add(&harm)
		if pod.Seat().Leaf == u.seat.Leaf && pod.Pool() == u.account.pool {
			u.size.Add(pod.Size().Request, 1)
		}
	}
	u.breaks = ruling.Breaks
	return ruling
}

// reachesSharer reports whether the entitlement lets a pod go with a unit. The rule judges the unit by its own leaf.
// A guarantee of the pod's leaf does not protect the devices: it is not charged for them, and so could protect any number.
func (t *attempt) reachesSharer(pod *ledger.Pod) bool {
	a := t.open(t.accountOf(pod.Seat().Leaf, pod.Pool()))
	return a.open && !t.barred[pod] && (t.request == nil || pod.App() != t.request.First.App())
}

// reliedOn reports whether a unit has a sharer of the devices that another was taken for.
func (t *attempt) reliedOn(u *unit) bool {
	return len(t.reliers) > 0 && slices.ContainsFunc(u.pods(), func(pod *ledger.Pod) bool { return t.reliers[pod] > 0 })
}

// rely counts what a unit relies on if sign is 1, and no longer if sign is -1.
func (t *attempt) rely(u *unit, sign int) {
	for _, pod := range u.reliesOn {
		if t.reliers == nil {
			t.reliers = map[*ledger.Pod]int{}
		}
		t.reliers[pod] += sign
	}
}
