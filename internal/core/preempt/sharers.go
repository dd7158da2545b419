package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// asked has the resources whose shared claims the plan must not count on, unless all their users go.
func (t *attempt) asked() resource.Vector {
	if t.request == nil {
		return t.wanted
	}
	return t.request.Ask.Request
}

// sharing is the two ways to take a unit that is charged for shared claims.
type sharing struct {
	// alone leaves the claims to their other users.
	alone unit
	// together has the users of those claims that are not pinned, unless the ruling on all of them says that they are protected.
	together unit
	ruling   evict.Ruling
}

// weighSharing has a unit take the users of its claims along, if the plan may need those devices and all users can go. Else it goes alone.
func (t *attempt) weighSharing(u *unit, lack resource.Vector) {
	ways := t.sharingOf(u)
	pod := u.pod
	switch {
	case !t.mayLackDevices(pod.Node(), lack):
		*u = ways.alone
	case ways.ruling.Protected:
		t.findings.note(ways.ruling)
		*u = ways.alone
	default:
		*u = ways.together
	}
	u.pod = pod
}

// sharingOf keeps its answer for the other members of a gang that goes whole.
func (t *attempt) sharingOf(u *unit) *sharing {
	if ways := t.sharings[u.gang]; ways != nil && u.whole != nil && ways.alone.account == u.account {
		return ways
	}
	t.metCostly = true
	ways := &sharing{alone: *u, together: *u}
	t.leaveClaims(&ways.alone)
	ways.ruling = t.addSharers(&ways.together)
	t.leaveClaims(&ways.together)
	if u.whole != nil {
		t.sharings[u.gang] = ways
	}
	return ways
}

// mayLackDevices is false if the plan is for a lone pod that lacks none, on a node or under a quota.
func (t *attempt) mayLackDevices(n *node.Node, lack resource.Vector) bool {
	if t.request == nil || t.request.Members > 1 {
		return true
	}
	onNode := n.Free().Lack(t.asked())
	for i := range t.asked() {
		if id := resource.ID(i); t.ledger.Names().IsDevice(id) && (lack.At(id) > 0 || onNode.At(id) > 0) {
			return true
		}
	}
	return false
}

// leaveClaims has a unit free none of the claims that a pod outside it goes on using.
func (t *attempt) leaveClaims(u *unit) {
	within := map[*ledger.Pod]bool{}
	for _, pod := range slices.Concat(u.pods(), u.reliesOn) {
		within[pod] = true
	}
	t.work.Look(len(within))
	stays := func(user *ledger.Pod) bool { return !within[user] && !evict.Going(user, t.ledger.Now()) }
	released := func(claim *ledger.SharedClaim) bool { return !slices.ContainsFunc(t.ledger.UsersOf(claim), stays) }
	u.remnants = map[*ledger.Pod]ledger.Remnant{}
	u.size = slices.Clone(u.size)
	for _, pod := range u.pods() {
		claims := slices.DeleteFunc(t.evictor.ClaimsChargedTo(pod, t.asked()), released)
		if len(claims) == 0 {
			continue
		}
		remnant := t.ledger.RemnantOf(claims)
		u.remnants[pod] = remnant
		if u.evicts && pod.Seat().Leaf == u.seat.Leaf && pod.Pool() == u.account.pool {
			u.size.Add(remnant.Size.Request, -1)
		}
	}
}

// isPinned reports whether a claim has a user that cannot go with the pod that is charged for it.
func (t *attempt) isPinned(claim *ledger.SharedClaim, bearer *ledger.Pod) bool {
	for _, user := range t.ledger.UsersOf(claim) {
		if user == bearer || t.chosen[user] || user.Lifted() || evict.Going(user, t.ledger.Now()) {
			continue
		}
		ruling := t.judgeWithCompany(user)
		// In the bearer's own leaf, a minimum run time runs from the start of the first user.
		if ruling.Until != 0 && user.Seat().Leaf == bearer.Seat().Leaf {
			continue
		}
		if ruling.Protected || !t.reachesSharer(user) {
			t.findings.note(evict.Ruling{Protected: true, Until: ruling.Until})
			return true
		}
	}
	return false
}

// judgeWithCompany returns the ruling on a pod, and on the rest of its gang if that goes whole.
func (t *attempt) judgeWithCompany(pod *ledger.Pod) evict.Ruling {
	ruling := t.selection.Judge(pod)
	if g := t.selection.Company(pod); g != nil && !ruling.Protected {
		return t.wholeOf(g, t.accountOf(pod.Seat().Leaf, pod.Pool())).ruling
	}
	return ruling
}

// looseClaims returns the shared claims of a pod that the plan asks for, and that are not pinned.
func (t *attempt) looseClaims(pod *ledger.Pod) []*ledger.SharedClaim {
	return slices.DeleteFunc(t.evictor.ClaimsChargedTo(pod, t.asked()), func(claim *ledger.SharedClaim) bool { return t.isPinned(claim, pod) })
}

// addSharers adds to a unit the pods without which its devices do not come free. It returns the ruling on all of them.
func (t *attempt) addSharers(u *unit) evict.Ruling {
	own := u.pods()
	more, reliesOn := t.selection.SharersWith(own, t.looseClaims, t.chosen)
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
		if !t.reachesSharer(pod) || int64(pod.Spec().Priority) > u.account.ceiling {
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
