package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The tiers of a leaf's pods: the order in which a search meets them.
const (
	lentTier = iota
	plainTier
	wholeTier
	leaderTier
	wornTier
	moreWornTier
	mostWornTier
	optedOutTier
	tiers
)

// rounds are the tiers that a search meets together: first in the leaves that are above their ideal share, and then in the others.
var rounds = [...][]int{{lentTier, plainTier, wholeTier, leaderTier}, {wornTier}, {moreWornTier}, {mostWornTier}, {optedOutTier}}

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
	node     *node.Node
	size     *ledger.Size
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
	if pod.State().Placed() && pod.Seat() != nil && !change.SameUsage() {
		p.noteUse(pod.Seat().Leaf, pod.Pool())
	}
	if from.State == pod.State() && from.Seat == pod.Seat() && from.Pool == pod.Pool() && from.Size == pod.Size() || !p.evictor.Evictable(pod) || pod.Seat() == nil {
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
	case wear >= mostWorn:
		return mostWornTier
	case wear >= moreWorn:
		return moreWornTier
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

// rollOf returns the roll of a leaf that gives.
func (t *attempt) rollOf(a *account) *roll {
	if a.roll == nil {
		a.roll = t.callRoll(a)
	}
	return a.roll
}

// callRoll lists the pods of a leaf. Those that the attempt has lifted count where they were.
func (t *attempt) callRoll(a *account) *roll {
	r := &roll{lending: t.reservations.Lending()}
	for _, app := range t.ledger.In(a.queue) {
		if !app.Started() && !t.liftedFrom[app] {
			continue
		}
		wear := t.Wear(app)
		for _, pod := range app.Pods() {
			n := cmp.Or(pod.Node(), t.lifted[pod])
			if n != nil && n.Pool == a.pool && (pod.State() == ledger.Away || t.evictor.Evictable(pod)) {
				tier := t.tierOf(pod, wear)
				r.candidates[tier] = append(r.candidates[tier], candidate{
					pod: pod, node: n, size: pod.Size(), began: pod.Began(), slot: n.Slot,
					priority: pod.Spec().Priority, wear: max(wear-worn, 0),
				})
			} else if n != nil && n.Pool == a.pool && pod.State() == ledger.Running {
				r.exempt = true
			}
		}
		t.work.Look(len(app.Pods()))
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

// donors returns the leaves of some pools that the rule opens, those furthest above their ideal first. Where there
// are many, it returns one batch of them. It reports whether there are more.
func (t *attempt) donors(pools []int, lack resource.Vector, batch int) (donors []*account, more bool) {
	for _, pool := range pools {
		all := t.leavesFor(pool, lack)
		from, to := batchOf(batch, len(all))
		more = more || to < len(all)
		t.sortByDistance(all[from:to], lack)
		for _, a := range all[from:to] {
			switch {
			case !t.gives(a, lack):
			case a.open:
				donors = append(donors, a)
			case a.queue.Settings().Protected && t.claims != nil && !fenced(t.claimant, a.queue):
				t.findings.protected = true
			}
		}
	}
	if len(pools) > 1 {
		slices.SortStableFunc(donors, byDistance)
	}
	return donors, more
}

// batchOf returns the bounds of one batch of some leaves. A few are all in the first.
func batchOf(batch, leaves int) (from, to int) {
	size := fewLeaves
	if leaves > fewLeaves {
		size = fewLeaves / 4
	}
	return min(batch*size, leaves), min((batch+1)*size, leaves)
}

// eachCandidate visits the units that may be taken for a lack, roughly from the least harmful on, until visit returns true.
// A pod that is of no use must stay so for the rest of the pass.
func (t *attempt) eachCandidate(pools []int, lack resource.Vector, ofUse func(*ledger.Pod) bool, visit func(*unit) bool) {
	var breakers []unit
	unlessBreaks := func(u *unit) bool {
		if u.breaks > 0 {
			breakers = append(breakers, *u)
			return false
		}
		return visit(u)
	}
	var batches [][]*account
	more := true
	for _, round := range rounds {
		for i := 0; i < len(batches) || more; i++ {
			if i == len(batches) {
				var donors []*account
				donors, more = t.donors(pools, lack, i)
				batches = append(batches, donors)
			}
			if t.eachInRound(batches[i], round, lack, ofUse, unlessBreaks) {
				return
			}
		}
	}
	for i := range breakers {
		if visit(&breakers[i]) {
			return
		}
	}
}

func (t *attempt) eachInRound(donors []*account, round []int, lack resource.Vector, ofUse func(*ledger.Pod) bool, visit func(*unit) bool) bool {
	above := 0
	for above < len(donors) && donors[above].distance > 0 {
		above++
	}
	for _, group := range [...][]*account{donors[:above], donors[above:]} {
		for _, tier := range round {
			if slices.ContainsFunc(group, func(a *account) bool { return t.eachInTier(a, tier, lack, ofUse, visit) }) {
				return true
			}
		}
	}
	return false
}

func (t *attempt) eachInTier(a *account, tier int, lack resource.Vector, ofUse func(*ledger.Pod) bool, visit func(*unit) bool) bool {
	r := t.rollOf(a)
	t.findings.protected = t.findings.protected || r.exempt
	r.beginPass(t.pass)
	candidates := r.candidates[tier]
	onlyDevices := t.onlyDevices(lack)
	var u unit
	for i := r.spent[tier]; i < len(candidates) && int64(candidates[i].priority) <= a.ceiling; i++ {
		c := &candidates[i]
		// Of those that are passed by for their node, one pays for several.
		if i%candidatesPerLook == 0 || !t.useless.HasSlot(c.slot) {
			t.looked++
		}
		switch {
		case t.outOfLooks():
			return true
		case c.pod != nil && t.seen.HasSlot(c.slot) && !t.useless.HasSlot(c.slot):
			// Its node has been weighed for this member.
		case onlyDevices && !c.size.Devices:
			// It has nothing that is lacking.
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

// onlyDevices reports that nothing but devices is lacking.
func (t *attempt) onlyDevices(lack resource.Vector) bool {
	for id, lacking := range lack {
		if lacking > 0 && !t.ledger.Names().IsDevice(resource.ID(id)) {
			return false
		}
	}
	return true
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
