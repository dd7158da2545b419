package reserve

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/work"
	"github.com/allot-scheduler/allot/internal/resource"
)

// plenty is more members than any node has room for.
const plenty = 1 << 30

// foresee finds the earliest room for a reservation's gang, beside the reservations that bind it: by the ends of the
// pods in its way, or if those do not suffice, on the nodes that are nearest to having room. It returns nil for a gang that
// waiting would not help, and then says whether that is only so while others go first.
func (s *Reservations) foresee(v *Reservation) (p *plan, yields bool) {
	s.outlive()
	line := v.line
	if line.Shortage() != nil {
		p = s.foreseeQuota(v)
		s.work.Add(v.cost / work.NodesPerUnit)
		return p, false
	}
	if !s.placer.Conceivable(line.Request(), line.Verdict().Pools) {
		return nil, false
	}
	withheld := s.WithheldFrom(line)
	o := newOutlook(s.ledger, s.placer, v, withheld.Binding)
	p = o.byEnds()
	if p == nil {
		p = o.byPotential(v.shares)
	}
	v.cost = o.cost
	if p != nil {
		s.heedQuota(v, p)
	}
	s.work.Add(v.cost / work.NodesPerUnit)
	if p == nil || s.repeats(v, p, withheld.Binding) {
		return nil, p != nil || o.crowded
	}
	s.clip(p)
	s.heedWindows(line.Request(), p)
	return p, false
}

// repeats reports whether an earlier gang of the same leaf has a reservation for the same, though it names its nodes in another way.
func (s *Reservations) repeats(v *Reservation, p *plan, binding node.Withholdings) bool {
	admitsAll := func(line *backlog.Line, shares []node.Share) bool {
		r := line.Request()
		return !slices.ContainsFunc(shares, func(share node.Share) bool {
			return share.Node.Spec == nil || !s.placer.Admits(r, line.Failure().CohortOf(r), share.Node)
		})
	}
	return slices.ContainsFunc(s.all, func(other *Reservation) bool {
		same := binding&other.bit() != 0 && other.quota == nil && other.leaf() == v.leaf() && other.stake.Resource == v.stake.Resource
		return same && admitsAll(other.line, p.shares) && admitsAll(v.line, other.shares)
	})
}

// clip holds a plan with no known start to the share of each pool that the configuration allows.
func (s *Reservations) clip(p *plan) {
	percent := s.ledger.Config().Reservation.MaxPercent
	if percent == 0 || p.start != 0 {
		return
	}
	pools := s.ledger.Nodes().Pools
	left := make([]resource.Vector, len(pools))
	for pool := range pools {
		for _, capacity := range pools[pool].Capacity {
			left[pool] = append(left[pool], int64(float64(capacity)*percent/100))
		}
	}
	for _, share := range p.shares {
		share.Need.Lower(left[share.Node.Pool])
		left[share.Node.Pool].Add(share.Need, -1)
	}
}

// byEnds lets pods end in order until the gang fits.
func (o *outlook) byEnds() *plan {
	if !o.ledger.AnyEnds() {
		return nil
	}
	o.begin()
	// After a try that fails, twice as many pods end before the next.
	for least, more := 1, true; more; least = 2 * o.ended {
		more = o.endPods(least)
		for _, d := range o.ready {
			// What is free already goes last, so that it stays spare if it can.
			sortSites(d.sites, o.freeSlots)
			if p := o.settle(d.sites, o.time); p != nil {
				return p
			}
		}
	}
	return nil
}

// endPods lets pods end until some domain has room for each kind, and at least
// some number have ended. It reports whether any are left.
func (o *outlook) endPods(least int) bool {
	const mostTogether = 1024 // after so many, pods that end at one time are no longer taken together
	seen := 0
	for pod := range o.ledger.Ending() {
		seen++
		if seen <= o.ended {
			continue
		}
		if o.ended >= least && (pod.Likely() != o.time || o.ended >= mostTogether) && len(o.ready) > 0 {
			return true
		}
		o.ended++
		o.cost++
		if !o.countsOn(pod) {
			continue
		}
		o.time = pod.Likely()
		if s := o.siteOf(pod.Node()); s != nil {
			o.count(s, -1)
			s.room.Give(pod.Size().Request, pod.Devices()...)
			s.ends.add(pod, o.began)
			s.freed.Add(pod.Size().Request, 1)
			o.count(s, 1)
		}
	}
	return false
}

// countsOn reports whether the gang may wait for a pod that has a likely end. A guess at one that has
// started since the reservation began does not draw it to another node, or it might follow such guesses for ever.
func (o *outlook) countsOn(pod *ledger.Pod) bool {
	return pod.Began() <= o.began || pod.Likely() == pod.End() || pod.Node().Withholds(o.own)
}

// freeSlots is how many members of the first kind a site has room for now.
func (o *outlook) freeSlots(s *site) float64 {
	return float64(s.node.Free().Times(o.kinds[0].Size.Request, plenty))
}

// byPotential supposes that any pod which is not lasting will end, and takes the nodes that lack
// the least. It looks at those of the last plan, and a sample of the emptiest.
func (o *outlook) byPotential(last []node.Share) *plan {
	const mostWidenings = 2 // for a gang that needs trials
	sample := 2*o.request.Members + 6
	for widenings := 0; ; widenings++ {
		o.begin()
		for _, share := range last {
			o.siteOf(share.Node)
		}
		more := o.addEmptiest(sample)
		slices.SortStableFunc(o.domains, func(a, b *domain) int { return slices.Compare(b.slots, a.slots) })
		for _, d := range o.domains {
			if p := o.grow(d); p != nil {
				return p
			}
		}
		if !more || widenings == mostWidenings && !o.request.Fast() {
			return nil
		}
		sample *= 8
	}
}

// addEmptiest makes sites of some nodes of each pool, or of all for a gang that
// needs one domain. It reports whether there are more.
func (o *outlook) addEmptiest(sample int) (more bool) {
	nodes := o.ledger.Nodes()
	for pool := range nodes.Pools {
		if o.pools&(1<<pool) == 0 {
			continue
		}
		taken := 0
		stopped := nodes.Emptiest(pool, func(n *node.Node) bool {
			if o.siteOf(n) != nil {
				taken++
			}
			return taken >= sample && o.request.Require() == ""
		})
		more = more || stopped
	}
	return more
}

// grow gives the sites of a domain room for one more member each, the nearest first, until the gang fits.
func (o *outlook) grow(d *domain) *plan {
	for i, k := range o.kinds {
		sortSites(d.sites, func(s *site) float64 {
			return s.room.Distance(k.Size.Request, s.room.Times(k.Size.Request, k.count)+1)
		})
		for d.slots[i] < k.count {
			before := d.slots[i]
			for _, s := range d.sites {
				if d.slots[i] < k.count {
					o.widen(k, s)
				}
			}
			if d.slots[i] == before {
				return nil
			}
		}
	}
	// What is free already goes first, since a share of the pool may be all that is withheld.
	sortSites(d.sites, func(s *site) float64 { return -o.freeSlots(s) })
	if p := o.settle(d.sites, 0); p != nil {
		return p
	}
	// Members of several kinds have counted on the same room.
	for _, s := range d.sites {
		s.room = o.eventual(s.node)
	}
	return o.settle(d.sites, 0)
}

// widen gives a site room for one more member of a kind, if its node could ever have that.
func (o *outlook) widen(k kind, s *site) {
	slots := s.room.Times(k.Size.Request, k.count)
	if o.slotsIn(k, s.node, o.eventual(s.node)) > slots {
		o.count(s, -1)
		s.room.Widen(k.Size.Request, slots+1)
		o.count(s, 1)
	}
}

// goneBy reports whether a pod is supposed to have gone at a time, or with 0 at some time.
func (o *outlook) goneBy(pod *ledger.Pod, at int64) bool {
	if at == 0 {
		return !pod.Lasting()
	}
	return pod.Likely() != 0 && pod.Likely() <= at && o.countsOn(pod)
}
