package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// unit is pods that are taken together: one or a whole gang, with the pods that share their devices.
type unit struct {
	pod   *ledger.Pod
	whole []*ledger.Pod // nil if the pod goes alone
	harm
	// For pods that are evicted: their gang if any, who has them, and what they take in the pod's pool.
	gang    *gang.Gang
	seat    *queue.Seat
	account *account
	size    resource.Vector
	ruling  evict.Ruling // on what is left of a gang
	shares  bool         // some of its pods have a part in shared claims
	// reliesOn are the sharers of its devices that were taken before it. They may not be put back without it.
	reliesOn []*ledger.Pod
	// remnants are what its pods leave taken.
	remnants map[*ledger.Pod]ledger.Remnant

	under    *entitlement
	stood    []ledger.Standing // before they were lifted
	takenFor resource.Vector   // the resources that the plan needs it for
}

func (u *unit) pods() []*ledger.Pod {
	if u.whole != nil {
		return u.whole
	}
	return []*ledger.Pod{u.pod}
}

// fillUnit fills in what would go with a pod, and reports whether that may be taken for a lack.
func (t *attempt) fillUnit(u *unit, pod *ledger.Pod, lack resource.Vector) bool {
	return t.fillUnitToFree(u, pod, lack, lack)
}

// fillUnitToFree is fillUnit where the rule judges the pod by a lack, but only some other room has to come free.
func (t *attempt) fillUnitToFree(u *unit, pod *ledger.Pod, lack, room resource.Vector) bool {
	*u = unit{pod: pod}
	if pod.State() == ledger.Leaving {
		if pod.Spec().Sharing != nil {
			t.leaveClaims(u)
		}
		return !t.chosen[pod] && evict.Going(pod, t.ledger.Now())
	}
	u.seat = pod.Seat()
	if u.seat == nil {
		return false
	}
	// Most pods are ruled out by their queue alone, which saves reading the rest of them.
	u.account = t.open(t.accountOf(u.seat.Leaf, pod.Pool()))
	if !u.account.open || !t.gives(u.account, lack) {
		return false
	}
	if t.chosen[pod] || t.barred[pod] || !t.evictor.Evictable(pod) || int64(pod.Spec().Priority) > u.account.ceiling {
		return false
	}
	if m := t.gangs.MemberOf(pod); m != nil {
		u.gang = m.Gang()
	}
	ruling := t.weigh(u)
	if u.shares && !ruling.Protected {
		t.weighSharing(u, room)
	}
	if ruling.Protected {
		t.findings.note(ruling)
	}
	if ruling.Protected || int64(u.priority) > u.account.ceiling {
		return false
	}
	u.distance = t.distance(u.account, lack)
	u.atIdeal = u.distance <= 0
	yields := t.yields(u, lack)
	t.findings.borrower = t.findings.borrower || yields
	t.findings.protected = t.findings.protected || !yields && t.claims != nil && t.returned[pod]
	return yields
}

// weigh fills in a unit's pods, size and harm, and returns the gate's ruling on them.
func (t *attempt) weigh(u *unit) evict.Ruling {
	if g := t.selection.Company(u.pod); g != nil {
		whole := t.wholeOf(g, u.account)
		u.whole = whole.whole
		u.size = whole.size
		u.harm = whole.harm
		u.shares = whole.shares
		return whole.ruling
	}
	ruling := t.selection.Judge(u.pod)
	u.size = u.pod.Size().Request
	u.harm = t.harmOf(u.pod)
	u.breaks = ruling.Breaks
	u.needed = t.selection.Needed(u.pod)
	u.shares = u.pod.Spec().Sharing != nil
	return ruling
}

// largeGang is the size from which taking a gang on trial costs more than a look at all the pods of a node.
const largeGang = 64

// wholeOf returns what is left of a gang as one unit. Only its ruling is filled in if it is protected.
func (t *attempt) wholeOf(g *gang.Gang, a *account) *unit {
	if u := t.wholes[g]; u != nil && u.account == a {
		return u
	}
	u := &unit{account: a, whole: slices.DeleteFunc(t.selection.Rest(g), func(pod *ledger.Pod) bool { return t.chosen[pod] })}
	t.wholes[g] = u
	t.work.Look(len(g.Members()))
	t.metCostly = t.metCostly || len(u.whole) >= largeGang
	u.ruling = t.selection.Judge(u.whole...)
	if u.ruling.Protected {
		return u
	}
	hasDriver := false
	for _, pod := range u.whole {
		own := t.harmOf(pod)
		u.add(&own)
		hasDriver = hasDriver || pod.Spec().Driver
		u.shares = u.shares || pod.Spec().Sharing != nil
		if pod.Pool() == a.pool {
			u.size.Add(pod.Size().Request, 1)
		}
	}
	u.breaks = u.ruling.Breaks
	u.needed = true
	// Among equals, the first is no more of a loss than the rest.
	u.leader = u.leader && (hasDriver || !g.Spec().Declaration.Indivisible)
	return u
}

// take counts a unit as chosen if sign is 1, and no longer if sign is -1.
func (t *attempt) take(u *unit, sign int) {
	for _, pod := range u.pods() {
		t.chosen[pod] = sign > 0
	}
	if !u.evicts {
		return
	}
	clear(t.sharings)
	for _, pod := range u.pods() {
		if t.selection.Count(pod, sign) || u.shares {
			clear(t.wholes)
		}
	}
	delete(t.wholes, u.gang)
	t.rely(u, sign)
	for a := u.account; a != u.account.meet; a = a.parent {
		a.taken.Add(u.size, int64(sign))
	}
	t.charge(u, int64(sign))
}

func (t *attempt) release(units []unit) {
	for i := range units {
		t.take(&units[i], -1)
	}
}

// tied reports whether a unit is a member of a gang that another takes whole.
func tied(u *unit, units []unit) bool {
	return u.whole == nil && u.gang != nil &&
		slices.ContainsFunc(units, func(other unit) bool { return other.whole != nil && other.gang == u.gang })
}
