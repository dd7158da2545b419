package preempt

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// harm is what it costs to take some victims. Earlier fields weigh more.
type harm struct {
	evicts                   bool // false for pods that are leaving anyway
	breaks                   int  // victims that a disruption budget forbids
	atIdeal                  bool // a queue is not above its ideal share
	owned, reluctant, leader bool
	distance                 float64 // of the nearest queue from its ideal; more is better
	priority                 int32

	victims int
	needed  bool        // a gang goes below its minimum
	oldest  *ledger.Pod // of the victims
}

func compareBools(a, b bool) int { return oneIf(a) - oneIf(b) }

// compareRules is negative if a is preferred whatever the numbers of victims.
func (a *harm) compareRules(b *harm) int {
	return cmp.Or(compareBools(a.evicts, b.evicts), a.breaks-b.breaks)
}

func (a *harm) compareKinds(b *harm) int {
	return cmp.Or(compareBools(a.atIdeal, b.atIdeal), compareBools(a.owned, b.owned), compareBools(a.reluctant, b.reluctant),
		compareBools(a.leader, b.leader), cmp.Compare(b.distance, a.distance), cmp.Compare(a.priority, b.priority))
}

func (a *harm) compareRest(b *harm) int {
	if c := compareBools(a.needed, b.needed); c != 0 || a.oldest == nil || b.oldest == nil {
		return c
	}
	return byYouth(a.oldest, b.oldest)
}

// compare is negative if a is the lesser harm.
func (a *harm) compare(b *harm) int {
	return cmp.Or(a.compareRules(b), a.compareKinds(b), a.victims-b.victims, a.compareRest(b))
}

// add makes a harm that of both.
func (a *harm) add(b *harm) {
	switch {
	case !b.evicts:
	case !a.evicts:
		*a = *b
	default:
		a.breaks, a.victims = a.breaks+b.breaks, a.victims+b.victims
		a.atIdeal, a.owned, a.reluctant, a.leader = a.atIdeal || b.atIdeal, a.owned || b.owned, a.reluctant || b.reluctant, a.leader || b.leader
		a.distance, a.priority, a.needed = min(a.distance, b.distance), max(a.priority, b.priority), a.needed || b.needed
		if byYouth(b.oldest, a.oldest) > 0 {
			a.oldest = b.oldest
		}
	}
}

func sinceOf(pod *ledger.Pod) int64 { return cmp.Or(pod.Spec.Began, pod.Since) }

// byYouth is negative if a has run for less time than b. The order is total.
func byYouth(a, b *ledger.Pod) int {
	if c := cmp.Compare(sinceOf(b), sinceOf(a)); c != 0 {
		return c
	}
	return b.Spec.CompareAge(a.Spec)
}

// evictable reports whether a pod is in a state to be a victim.
func evictable(pod *ledger.Pod) bool {
	if pod.Spec.StandIn {
		return pod.State == ledger.Held && pod.Part != nil && pod.Part.Gang.Phase == ledger.Started
	}
	return pod.State == ledger.Running && pod.Seat != nil && !pod.Spec.Daemon
}

// longestGrace is how long a plan waits for a victim, whose grace period is its owner's choice.
const longestGrace = 10 * time.Minute

// Going reports whether a pod is leaving, and has not yet shown that it will not go soon.
func Going(pod *ledger.Pod, now int64) bool {
	return pod.State == ledger.Leaving && pod.End != 0 && now < pod.End+(place.Patience-max(0, pod.Spec.Grace-longestGrace)).Microseconds()
}

// lent reports whether a pod has room that is not its own: a hold, reserved room, or a pool that only lends to its queue.
func (p *Preempter) lent(pod *ledger.Pod) bool {
	return p.placer.Lent(pod) || pod.Spec.StandIn || pod.Seat.Borrows(pod.Pool)
}

func inGang(pod *ledger.Pod) bool {
	return pod.Part != nil && pod.Part.Gang.Phase >= ledger.Started && pod.Part.Gang.Declaration != nil
}

// leads reports whether others depend on a pod: it is a driver, or the first of a gang that has none.
func leads(pod *ledger.Pod) bool {
	if pod.Spec.Driver || !inGang(pod) || pod.Part.Gang.First.UID != pod.Spec.UID {
		return pod.Spec.Driver
	}
	for _, member := range pod.Part.Gang.Members {
		if member.Spec.Driver {
			return false
		}
	}
	return true
}

// extra reports whether a member's role stays at its minimum without it, after losing some others.
func extra(pod *ledger.Pod, lost int) bool {
	role := pod.Part.Role
	return !pod.Spec.StandIn && (role == nil || role.Bound-lost > role.Min)
}
