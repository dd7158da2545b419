package place

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// outlook is the nodes as they will be, for one gang. It is arithmetic on sites.
// Only for members that other pods can rule out is it checked by a trial.
type outlook struct {
	try
	kinds    []kind
	whole    tally
	byDomain map[string]*tally
	tallies  []*tally
	ready    []*tally // those that have had room for every kind
	cost     int
	scratch  resource.Vector
}

// kind is the cohorts that nodes cannot tell apart.
type kind struct {
	*Cohort
	count int
}

// tally is the room for each kind in the sites of one domain, or in all.
type tally struct {
	sites []*site
	slots []int
	ready bool
}

// newOutlook ends the last one, and takes over its memory.
func newOutlook(t try) *outlook {
	o := &t.outlook
	*o = outlook{try: t, kinds: o.kinds[:0], whole: o.whole, tallies: o.tallies, ready: o.ready, scratch: o.scratch}
	for i := range t.Cohorts {
		c := &t.Cohorts[i]
		at := slices.IndexFunc(o.kinds, func(k kind) bool {
			return k.Spec.Class.Nodes == c.Spec.Class.Nodes && k.Spec.Class.Pinned == c.Spec.Class.Pinned && k.Size.Request.Equal(c.Size.Request)
		})
		if at < 0 {
			at, o.kinds = len(o.kinds), append(o.kinds, kind{Cohort: c})
		}
		o.kinds[at].count += c.Count()
	}
	return o
}

// begin starts afresh, with the room that is free now.
func (o *outlook) begin() {
	o.sites.reset()
	o.whole, o.byDomain, o.tallies, o.ready = tally{sites: o.whole.sites[:0], slots: o.whole.slots[:0]}, nil, o.tallies[:0], o.ready[:0]
	o.eachPresent(func(n *node.Node) { o.siteOf(n) })
}

// siteOf returns a node's site, or nil if the gang has no use for it.
func (o *outlook) siteOf(n *node.Node) *site {
	if s := o.sites.lookup(n); s != nil {
		return s
	}
	o.cost++
	if n.Spec == nil || o.pools&(1<<n.Pool) == 0 || o.Members == 1 && o.Failed.refused.Has(n) {
		return nil
	}
	o.scratch = n.Potential(o.scratch[:0])
	if !slices.ContainsFunc(o.kinds, func(k kind) bool { return k.Size.Request.FitsIn(o.scratch) && o.Admits(o.Request, k.Cohort, n) }) {
		return nil
	}
	t := o.tallyOf(n)
	if t == nil {
		return nil
	}
	s := o.sites.add(n, nil)
	s.tally, t.sites = t, append(t.sites, s)
	s.given = append(s.given, n.Free()...)
	o.count(s, 1)
	return s
}

func (o *outlook) tallyOf(n *node.Node) *tally {
	t := &o.whole
	if label := o.Require(); label != "" {
		value, has := n.Spec.Labels[label]
		if !has {
			return nil
		}
		if t = o.byDomain[value]; t == nil {
			if t = new(tally); o.byDomain == nil {
				o.byDomain = map[string]*tally{}
			}
			o.byDomain[value] = t
		}
	}
	if len(t.slots) == 0 {
		t.slots, o.tallies = append(t.slots, make([]int, len(o.kinds))...), append(o.tallies, t)
	}
	return t
}

func (o *outlook) slotsIn(k kind, n *node.Node, room resource.Vector) int {
	slots := k.Size.Request.Times(room, k.count)
	if slots > 0 && len(o.kinds) > 1 && !o.Admits(o.Request, k.Cohort, n) {
		return 0
	}
	return slots
}

// count adds what a site is given to its tally, or takes it away.
func (o *outlook) count(s *site, sign int) {
	t, ready := s.tally, sign > 0
	for i, k := range o.kinds {
		t.slots[i] += sign * o.slotsIn(k, s.node, s.given)
		ready = ready && t.slots[i] >= k.count
	}
	if ready && !t.ready {
		t.ready, o.ready = true, append(o.ready, t)
	}
}

// byEnds lets pods end in order until the gang fits.
func (o *outlook) byEnds() *Reservation {
	if o.ledger.Ends.Empty() {
		return nil
	}
	o.begin()
	var end int64
	// After a try that fails, twice as many pods end before the next.
	for ended, least, more := 0, 1, true; more; least = 2 * ended {
		seen := 0
		more = o.ledger.Ends.Walk(false, func(pod *ledger.Pod) bool {
			if seen++; seen <= ended {
				return false
			}
			if ended >= least && pod.End != end && len(o.ready) > 0 {
				return true
			}
			ended, end, o.cost = seen, pod.End, o.cost+1
			if s := o.siteOf(pod.Node); s != nil {
				o.count(s, -1)
				s.given.Add(pod.Size.Request, 1)
				s.freed.Add(pod.Size.Request, 1)
				o.count(s, 1)
			}
			return false
		})
		for _, t := range o.ready {
			// What is free already goes last, so that it stays spare if it can.
			o.sort(t.sites, func(s *site) float64 { return float64(o.kinds[0].Size.Request.Times(s.node.Free(), 1<<30)) })
			if v := o.settle(t.sites, end); v != nil {
				return v
			}
		}
	}
	return nil
}

func (o *outlook) sort(sites []*site, key func(*site) float64) {
	for _, s := range sites {
		s.key = key(s)
	}
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(a.key, b.key) })
}

// byPotential supposes that any pod which is not fixed may end, and takes the nodes that lack the least.
func (o *outlook) byPotential() *Reservation {
	const widenings = 2 // for a gang that needs trials
	for sample, widened := 2*o.Members+6, 0; ; sample, widened = 8*sample, widened+1 {
		o.begin()
		if last := o.Reservation; last != nil {
			for _, share := range last.Shares {
				o.siteOf(share.Node)
			}
		}
		more := false
		for pool := range o.ledger.Nodes.Pools {
			taken := 0
			more = o.pools&(1<<pool) != 0 && o.ledger.Nodes.Emptiest(pool, func(n *node.Node) bool {
				if o.siteOf(n) != nil {
					taken++
				}
				return taken >= sample && o.Require() == ""
			}) || more
		}
		slices.SortStableFunc(o.tallies, func(a, b *tally) int { return slices.Compare(b.slots, a.slots) })
		for _, t := range o.tallies {
			if v := o.grow(t); v != nil {
				return v
			}
		}
		if !more || widened == widenings && !o.Fast() {
			return nil
		}
	}
}

// grow gives the sites of a tally room for one more member each, the nearest first, until the gang fits.
func (o *outlook) grow(t *tally) *Reservation {
	for i, k := range o.kinds {
		o.sort(t.sites, func(s *site) float64 { return o.distance(k, s) })
		for grew := true; t.slots[i] < k.count; {
			if !grew {
				return nil
			}
			grew = false
			for _, s := range t.sites {
				grew = t.slots[i] < k.count && o.widen(k, s) || grew
			}
		}
	}
	// What is free already goes first: a share of the pool may be all that is withheld.
	o.sort(t.sites, func(s *site) float64 { return -float64(o.kinds[0].Size.Request.Times(s.node.Free(), 1<<30)) })
	if v := o.settle(t.sites, 0); v != nil {
		return v
	}
	for _, s := range t.sites {
		s.given = s.node.Potential(s.given[:0])
	}
	return o.settle(t.sites, 0)
}

// distance is the part of one more member that a site lacks room for.
func (o *outlook) distance(k kind, s *site) float64 {
	slots, distance := k.Size.Request.Times(s.given, k.count), 0.0
	for id, need := range k.Size.Request {
		if need > 0 {
			distance = max(distance, float64(slots+1)-float64(s.given.At(resource.ID(id)))/float64(need))
		}
	}
	return distance
}

func (o *outlook) widen(k kind, s *site) bool {
	slots := k.Size.Request.Times(s.given, k.count)
	if o.scratch = s.node.Potential(o.scratch[:0]); o.slotsIn(k, s.node, o.scratch) <= slots {
		return false
	}
	o.scratch = o.scratch[:0]
	o.scratch.AddTimes(k.Size.Request, slots+1)
	o.count(s, -1)
	s.given.Raise(o.scratch)
	o.count(s, 1)
	return true
}

// settle shares out the gang among some sites, which have what they are given at a time.
func (o *outlook) settle(sites []*site, at int64) *Reservation {
	if !o.pack(sites) || !o.Fast() && !o.prove(sites, at) {
		return nil
	}
	c := &o.Cohorts[0]
	v := &Reservation{
		Head: o.Head, Members: o.Members, Start: at,
		roster: o.Roster, seat: o.Seat, size: c.Size, class: c.Spec.Class, Ask: o.Ask, touchy: !o.Fast(),
	}
	for _, s := range sites {
		if len(s.need) > 0 {
			v.Shares = append(v.Shares, Share{s.node, slices.Clone(s.need), slices.Clone(s.freed)})
		}
	}
	return v
}

func refill(sites []*site) {
	for _, s := range sites {
		s.room, s.need = append(s.room[:0], s.given...), s.need[:0]
	}
}

// pack is book in arithmetic.
func (o *outlook) pack(sites []*site) bool {
	refill(sites)
	o.cost += len(sites)
	for _, k := range o.kinds {
		left := k.count
		for i := 0; left > 0; i++ {
			if i == len(sites) {
				return false
			}
			if slots := min(left, o.slotsIn(k, sites[i].node, sites[i].room)); slots > 0 {
				sites[i].take(k.Size.Request, slots)
				left -= slots
			}
		}
	}
	return true
}

// prove books the gang on trial, without the pods that will have gone.
func (o *outlook) prove(sites []*site, at int64) bool {
	refill(sites)
	sites = slices.DeleteFunc(slices.Clone(sites), func(s *site) bool {
		return !slices.ContainsFunc(o.kinds, func(k kind) bool { return k.Size.Request.FitsIn(s.room) })
	})
	sites = sites[:min(len(sites), 4*o.Members+64)]
	mark := o.ledger.Mark()
	for _, s := range sites {
		for _, pod := range slices.Clone(o.ledger.On(s.node)) {
			if pod.End != 0 && pod.End <= at || at == 0 && !pod.Fixed() {
				o.ledger.Lift(pod)
				o.cost += nodesPerUnit
			}
		}
	}
	// What the constraints say of the future must not be remembered as the present.
	failed, fitted, memories := o.Failed, o.fitted, make([]Memory, len(o.Cohorts))
	for i := range o.Cohorts {
		memories[i] = o.Cohorts[i].Memory
		o.Cohorts[i].forgetNodes()
	}
	proved := o.inAnyOrder(func() []*site {
		refill(sites)
		return sites
	})
	o.undo(mark)
	for i := range o.Cohorts {
		memories[i].sieve = o.Cohorts[i].sieve
		o.Cohorts[i].Memory = memories[i]
	}
	o.Failed, o.fitted, o.cost = failed, fitted, o.cost+o.Members*trialWork
	return proved
}
