package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// need is something that is lacking on a node, or under a quota.
type need struct {
	lack resource.Vector // what is above zero is lacking
	// counts reports whether a pod is on that node, or under that quota.
	counts func(*ledger.Pod) bool
	// later is what more members will lack there. A victim that frees that too saves others.
	later resource.Vector
	// clearing is nil if GPUs help wherever they are freed.
	clearing *clearing
}

func (n *need) met() bool { return !slices.ContainsFunc(n.lack, positive) }

// help is what a unit frees there.
func (n *need) help(u *unit) resource.Vector {
	if u.whole == nil && len(u.remnants) == 0 {
		return n.helpOf(u.pod)
	}
	var sum resource.Vector
	for _, pod := range u.pods() {
		if !n.counts(pod) {
			continue
		}
		sum.Add(n.helpOf(pod), 1)
		if remnant, some := u.remnants[pod]; some {
			sum.Add(n.helpOfRoom(remnant.Size.Request, remnant.Devices), -1)
		}
	}
	return sum
}

// part is how much of the lack some help meets, summed over the resources.
func (n *need) part(help resource.Vector) (part float64) {
	for id, lacking := range n.lack {
		if lacking > 0 {
			lacking = resource.Sum(lacking, n.later.At(resource.ID(id)))
			part += float64(min(help.At(resource.ID(id)), lacking)) / float64(lacking)
		}
	}
	return part
}

// pick takes the candidate that meets the most of a need for each victim, among the least harmful.
func (t *attempt) pick(candidates []*ledger.Pod, n *need) (unit, bool) {
	var best, u unit
	var most float64
	t.looked += len(candidates)
	for _, pod := range candidates {
		if best.pod != nil && t.interchangeable(pod, best.pod) && (n.clearing == nil || n.helpOf(pod).Equal(n.helpOf(best.pod))) {
			if byYouth(pod, best.pod) < 0 {
				best.pod = pod
				best.oldest = pod
				best.lost = t.workOf(pod)
			}
			continue
		}
		if n.part(n.helpOf(pod)) == 0 || !t.fillUnit(&u, pod, n.lack) {
			continue
		}
		part := n.part(n.help(&u)) / float64(max(u.victims, 1))
		if part == 0 {
			continue // All that would help stays taken.
		}
		if best.pod == nil || t.preferred(&u, &best, cmp.Compare(most, part)) {
			best = u
			most = part
		}
	}
	if best.pod == nil || best.evicts && !t.covers(n.lack) {
		return unit{}, false
	}
	t.take(&best, 1)
	n.lack.Add(n.help(&best), -1)
	return best, true
}

// preferred reports whether one unit is to be taken rather than another. ByHelp is negative if it helps more.
func (t *attempt) preferred(a, b *unit, byHelp int) bool {
	byKind := a.compareKinds(&b.harm)
	first, second := byKind, byHelp
	if t.fewest {
		first = byHelp
		second = byKind
	}
	return cmp.Or(a.compareRules(&b.harm), first, second, a.compareRest(&b.harm), byYouth(a.pod, b.pod)) < 0
}

// interchangeable reports that two pods differ as victims in nothing but their age, as most on a node do.
func (t *attempt) interchangeable(a, b *ledger.Pod) bool {
	x, y := a.Spec(), b.Spec()
	switch {
	case a.App() != b.App() || a.Size() != b.Size() || a.Pool() != b.Pool(),
		a.State() != ledger.Running || b.State() != ledger.Running,
		x.Member != nil || y.Member != nil || x.Sharing != nil || y.Sharing != nil,
		x.Priority != y.Priority || x.OptedOut != y.OptedOut || x.Driver != y.Driver,
		t.chosen[a] || t.barred[a] || t.returned[a] != t.returned[b] || !t.evictor.Alike(a, b):
		return false
	}
	lender := t.reservations.LenderOf(a)
	return lender == t.reservations.LenderOf(b) && (lender == "" || a.End() == b.End() && x.Enforced == y.Enforced)
}

// prune releases the units that a need is met without, the most harmful first.
func (t *attempt) prune(units []unit, n *need) []unit {
	for i := len(units) - 2; i >= 0; i-- { // The last was needed after all the others.
		help := n.help(&units[i])
		n.lack.Add(help, 1)
		if !n.met() || tied(&units[i], units) || t.reliedOn(&units[i]) {
			n.lack.Add(help, -1)
			continue
		}
		t.take(&units[i], -1)
		units = slices.Delete(units, i, i+1)
	}
	return units
}

// freeQuota takes units until a shortage is met, or no more will go. It lifts none.
func (t *attempt) freeQuota(short *queue.Shortage, going []*ledger.Pod) (units []unit, met bool) {
	const compared = 64
	counts := func(pod *ledger.Pod) bool {
		return pod.Seat() != nil && pod.Node().Spec != nil && short.Counts(pod.Seat(), pod.Pool())
	}
	n := &need{lack: slices.Clone(short.Lack), counts: counts}
	helps := func(pod *ledger.Pod) bool { return counts(pod) && n.part(pod.Size().Request) > 0 }
	going = slices.DeleteFunc(slices.Clone(going), func(pod *ledger.Pod) bool { return !counts(pod) })
	var pools []int
	for pool := range t.ledger.Tree().Pools {
		pools = append(pools, pool)
		if t.betweenQueues() {
			t.findIdeals(pool, t.wanted, t.balancing)
		}
	}
	t.pass++
	for !n.met() {
		candidates := slices.Clone(going)
		t.eachCandidate(pools, n.lack, helps, func(u *unit) bool {
			candidates = append(candidates, u.pod)
			return len(candidates) >= len(going)+compared
		})
		// Who is furthest above the ideal is worked out less often as the victims grow many.
		before := len(units)
		for picks := min(1+before/16, compared); picks > 0 && !n.met(); picks-- {
			if u, ok := t.pick(candidates, n); ok {
				units = append(units, u)
			}
		}
		if len(units) == before {
			return units, false
		}
	}
	return t.prune(units, n), true
}
