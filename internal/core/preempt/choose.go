package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// need is something that is lacking, in one place: on a node, or under a quota.
type need struct {
	lack   resource.Vector // what is above zero is lacking
	counts func(*ledger.Pod) bool
	// later is what more members will lack there. A victim that frees that too saves others.
	later resource.Vector
}

func (n *need) met() bool {
	return !slices.ContainsFunc(n.lack, func(lacking int64) bool { return lacking > 0 })
}

// help is what a unit frees in the place.
func (n *need) help(u *unit) resource.Vector {
	if u.whole == nil {
		return u.pod.Size.Request
	}
	var sum resource.Vector
	for _, pod := range u.whole {
		if n.counts(pod) {
			sum.Add(pod.Size.Request, 1)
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
func (t *attempt) pick(candidates []*ledger.Pod, n *need) (best unit, found bool) {
	u := &t.candidate
	var most float64
	t.looked += len(candidates)
	for _, pod := range candidates {
		if found && t.interchangeable(pod, best.pod) {
			if byYouth(pod, best.pod) < 0 {
				best.pod, best.oldest = pod, pod
			}
			continue
		}
		if n.part(pod.Size.Request) == 0 || !t.unitOf(u, pod, n.lack) {
			continue
		}
		part := n.part(n.help(u)) / float64(max(u.victims, 1))
		kinds, parts := u.compareKinds(&best.harm), cmp.Compare(most, part)
		if t.fewest {
			kinds, parts = parts, kinds
		}
		if !found || cmp.Or(u.compareRules(&best.harm), kinds, parts, u.compareRest(&best.harm), byYouth(pod, best.pod)) < 0 {
			best, most, found = *u, part, true
		}
	}
	if !found || best.evicts && !t.covers(n.lack) {
		return best, false
	}
	*u = best
	t.take(u, 1)
	n.lack.Add(n.help(u), -1)
	return best, true
}

// interchangeable reports that two pods differ as victims in nothing but their age, as most on a node do.
func (t *attempt) interchangeable(a, b *ledger.Pod) bool {
	x, y := a.Spec, b.Spec
	return a.App == b.App && a.Size == b.Size && a.State == ledger.Running && b.State == ledger.Running && a.Pool == b.Pool &&
		!a.Chosen && a.LentBy == b.LentBy && (a.LentBy == "" || a.End == b.End && a.Spec.Enforced == b.Spec.Enforced) && a.Part == nil && b.Part == nil && len(t.facts.Budgets)+len(t.facts.Refused) == 0 &&
		x.Priority == y.Priority && x.Reluctant == y.Reluctant && x.Driver == y.Driver && x.Daemon == y.Daemon
}

// prune releases the units that a need is met without, the most harmful first.
func (t *attempt) prune(units []unit, n *need) []unit {
	for i := len(units) - 2; i >= 0; i-- { // The last was needed after all the others.
		help := n.help(&units[i])
		if n.lack.Add(help, 1); !n.met() || tied(&units[i], units) {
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
		return pod.Seat != nil && pod.Node.Spec != nil && short.Counts(pod.Seat, pod.Pool)
	}
	n := &need{lack: slices.Clone(short.Lack), counts: counts}
	going = slices.DeleteFunc(slices.Clone(going), func(pod *ledger.Pod) bool { return !counts(pod) })
	var pools []int
	for pool := range t.ledger.Tree.Pools {
		if pools = append(pools, pool); t.contests() {
			t.findIdeals(pool, t.wanted, t.balancing)
		}
	}
	for t.pass++; !n.met(); {
		candidates := slices.Clone(going)
		t.eachSeed(pools, n.lack, func(pod *ledger.Pod) bool { return counts(pod) && n.part(pod.Size.Request) > 0 }, func(u *unit) bool {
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

// eachSeed visits the units that may be taken for a lack, roughly from the least harmful on, until visit returns true.
// A pod that is of no use must stay so for the rest of the pass.
func (t *attempt) eachSeed(pools []int, lack resource.Vector, ofUse func(*ledger.Pod) bool, visit func(*unit) bool) {
	donors := t.donors[:0]
	for _, pool := range pools {
		leaves := t.leaves(pool)
		for _, a := range leaves {
			a.distance = t.distance(t.open(a), lack)
		}
		slices.SortStableFunc(leaves, byDistance) // They are nearly in order from the last time.
		for _, a := range leaves {
			if a.open {
				donors = append(donors, a)
			}
		}
		t.looked += len(leaves)
	}
	if t.donors = donors; len(pools) > 1 {
		slices.SortStableFunc(donors, byDistance)
	}
	above := 0
	for above < len(donors) && donors[above].distance > 0 {
		above++
	}
	var u unit
	var breakers []unit
	for _, group := range [...][]*account{donors[:above], donors[above:]} {
		for tier := range tiers {
			for _, a := range group {
				if a.listed && len(a.seeds[tier]) == 0 || !t.gives(a, lack) {
					continue
				}
				pods := t.list(a, tier)
				if a.pass != t.pass {
					a.pass, a.spent = t.pass, [tiers]int{}
				}
				for i := a.spent[tier]; i < len(pods) && int64(pods[i].priority) <= a.ceiling; i++ {
					s := &pods[i]
					if t.looked++; s.pod != nil && !t.useless.HasSlot(s.slot) && t.seen.HasSlot(s.slot) {
						continue
					}
					pod := s.pod
					if pod == nil || t.useless.HasSlot(s.slot) || !s.usable(a) || !ofUse(pod) {
						a.spent[tier] += oneIf(i == a.spent[tier])
						continue
					}
					if !t.unitOf(&u, pod, lack) {
						continue
					}
					if u.breaks > 0 {
						breakers = append(breakers, u)
					} else if visit(&u) {
						return
					}
				}
			}
		}
	}
	for i := range breakers {
		if visit(&breakers[i]) {
			return
		}
	}
}

func byDistance(a, b *account) int { return cmp.Compare(b.distance, a.distance) }

// gives is false for a leaf of which no pod may be taken for a lack, which saves listing them.
func (t *attempt) gives(a *account, lack resource.Vector) bool {
	r, ok := t.rule.(*reclaim)
	if !ok {
		return true
	}
	for id, lacking := range lack {
		if lacking > 0 && r.borrows(a, resource.ID(id), 0) {
			return true
		}
	}
	return false
}
