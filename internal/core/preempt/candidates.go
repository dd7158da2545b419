package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The tiers of a leaf's pods: the order in which a search meets them.
const (
	lentTier = iota
	plainTier
	wholeTier
	leaderTier
	wornTier
	optedOutTier
	tiers
)

// rounds are the tiers that a search meets together: first in the leaves that are above their ideal share, and then in the others.
var rounds = [...][]int{{lentTier, plainTier, wholeTier, leaderTier}, {wornTier}, {optedOutTier}}

// roll is the pods of a leaf in one pool that could be victims, by tier, the least harmful first.
// It lasts until another becomes one. Those that have gone since it was made are still in it.
type roll struct {
	lending    uint64 // says whose loans are in the first tier
	candidates [tiers][]candidate
	exempt     bool // some running pod is of a kind that is never a victim
	// So many at the front of each tier are of no use in one pass.
	pass  uint64
	spent [tiers]int
}

// candidate is a pod whose node a search looks at. It has copies of what a search passes most pods by.
type candidate struct {
	pod      *ledger.Pod // nil once it has left
	began    int64
	slot     int
	priority int32
	wear     int // above worn
}

func byHarm(x, y candidate) int {
	if c := cmp.Or(cmp.Compare(x.priority, y.priority), x.wear-y.wear, cmp.Compare(y.began, x.began)); c != 0 {
		return c
	}
	return byYouth(x.pod, y.pod)
}

// Follow implements ledger.Follower.
func (p *Preempter) Follow(change *ledger.Change) {
	pod, from := change.Pod, &change.From
	if pod.State() == ledger.Gone {
		delete(p.returned, pod)
	}
	if from.State == pod.State() && from.Seat == pod.Seat() && from.Pool == pod.Pool() || !p.evictor.Evictable(pod) || pod.Seat() == nil {
		return
	}
	if accounts := p.accounts.Get(pod.Seat().Leaf); accounts != nil {
		accounts[pod.Pool()].roll = nil
	}
}

// lent reports whether a pod has room that is not its own: a hold, reserved room, or a pool that only lends to its queue.
func (p *Preempter) lent(pod *ledger.Pod) bool {
	return p.reservations.Lent(pod) || pod.Spec().StandIn || pod.Seat().Borrows(pod.Pool())
}

func (p *Preempter) tierOf(pod *ledger.Pod, wear int) int {
	switch {
	case pod.Spec().OptedOut:
		return optedOutTier
	case wear >= worn:
		return wornTier
	case p.evictor.Leads(pod):
		return leaderTier
	case p.evictor.Indivisible(pod):
		return wholeTier
	case p.lent(pod):
		return lentTier
	}
	return plainTier
}

// callRoll lists the pods of a leaf. Those that the attempt has lifted count where they were.
func (t *attempt) callRoll(a *account) *roll {
	r := &roll{lending: t.reservations.Lending()}
	for _, app := range t.ledger.In(a.queue) {
		wear := t.Wear(app)
		for _, pod := range app.Pods() {
			n := cmp.Or(pod.Node(), t.lifted[pod])
			if n != nil && n.Pool == a.pool && (pod.State() == ledger.Away || t.evictor.Evictable(pod)) {
				tier := t.tierOf(pod, wear)
				r.candidates[tier] = append(r.candidates[tier], candidate{pod, pod.Began(), n.Slot, pod.Spec().Priority, max(wear-worn, 0)})
			} else if n != nil && n.Pool == a.pool && pod.State() == ledger.Running {
				r.exempt = true
			}
		}
		t.work.Add(len(app.Pods()) / looksPerUnit)
	}
	for _, candidates := range r.candidates {
		slices.SortFunc(candidates, byHarm)
	}
	return r
}

// beginPass forgets what the last pass has found useless, and the pods at the front that have left.
func (r *roll) beginPass(pass uint64) {
	if r.pass == pass {
		return
	}
	r.pass = pass
	r.spent = [tiers]int{}
	for tier := range tiers {
		for len(r.candidates[tier]) > 0 && r.candidates[tier][0].pod == nil {
			r.candidates[tier] = r.candidates[tier][1:]
		}
	}
}

// donors returns the leaves of some pools that the rule opens, those furthest above their ideal first.
func (t *attempt) donors(pools []int, lack resource.Vector) []*account {
	byDistance := func(a, b *account) int { return cmp.Compare(b.distance, a.distance) }
	var donors []*account
	for _, pool := range pools {
		leaves := t.leaves(pool)
		for _, a := range leaves {
			a.distance = t.distance(t.open(a), lack)
		}
		slices.SortStableFunc(leaves, byDistance) // They are nearly in order from the last time.
		for _, a := range leaves {
			switch {
			case a.open:
				donors = append(donors, a)
			case a.queue.Settings().Protected && t.claims != nil && !fenced(t.claimant, a.queue) && t.gives(a, lack):
				t.findings.protected = true
			}
		}
		t.looked += len(leaves)
	}
	if len(pools) > 1 {
		slices.SortStableFunc(donors, byDistance)
	}
	return donors
}

// eachCandidate visits the units that may be taken for a lack, roughly from the least harmful on, until visit returns true.
// A pod that is of no use must stay so for the rest of the pass.
func (t *attempt) eachCandidate(pools []int, lack resource.Vector, ofUse func(*ledger.Pod) bool, visit func(*unit) bool) {
	donors := t.donors(pools, lack)
	above := 0
	for above < len(donors) && donors[above].distance > 0 {
		above++
	}
	var breakers []unit
	unlessBreaks := func(u *unit) bool {
		if u.breaks > 0 {
			breakers = append(breakers, *u)
			return false
		}
		return visit(u)
	}
	for _, round := range rounds {
		for _, group := range [...][]*account{donors[:above], donors[above:]} {
			for _, tier := range round {
				found := func(a *account) bool { return t.eachInTier(a, tier, lack, ofUse, unlessBreaks) }
				if slices.ContainsFunc(group, found) {
					return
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

func (t *attempt) eachInTier(a *account, tier int, lack resource.Vector, ofUse func(*ledger.Pod) bool, visit func(*unit) bool) bool {
	if a.roll != nil && len(a.roll.candidates[tier]) == 0 && !a.roll.exempt || !t.gives(a, lack) {
		return false
	}
	if a.roll == nil {
		a.roll = t.callRoll(a)
	}
	r := a.roll
	t.findings.protected = t.findings.protected || r.exempt
	r.beginPass(t.pass)
	candidates := r.candidates[tier]
	var u unit
	for i := r.spent[tier]; i < len(candidates) && int64(candidates[i].priority) <= a.ceiling; i++ {
		c := &candidates[i]
		t.looked++
		switch {
		case c.pod != nil && t.seen.HasSlot(c.slot) && !t.useless.HasSlot(c.slot):
			// Its node has been weighed for this member.
		case !t.usable(c, a) || !ofUse(c.pod):
			if i == r.spent[tier] {
				r.spent[tier]++
			}
		case t.fillUnit(&u, c.pod, lack) && visit(&u):
			return true
		}
	}
	return false
}

// usable reports whether a candidate can be taken now. One that has left is forgotten.
func (t *attempt) usable(c *candidate, a *account) bool {
	pod := c.pod
	if pod == nil || t.useless.HasSlot(c.slot) {
		return false
	}
	if pod.State() == ledger.Gone || pod.State() == ledger.Leaving {
		c.pod = nil
		return false
	}
	return t.evictor.Evictable(pod) && !t.chosen[pod] && pod.Pool() == a.pool && pod.Node().Spec != nil
}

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
