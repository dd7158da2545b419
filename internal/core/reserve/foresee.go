package reserve

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/work"
	"github.com/allot-scheduler/allot/internal/resource"
)

// plenty is more members than any node has room for.
const plenty = 1 << 30

// foresee finds the earliest room for the Head: by the ends of the pods in its way, or if
// those do not suffice, on the nodes that are nearest to having room. It returns nil for a
// gang that waiting would not help. The cost is the pods and nodes that it has looked at.
func (s *Reservations) foresee(head *backlog.Line, last *Reservation) (v *Reservation, cost int) {
	s.forgetOverstayed(head.Request())
	if !s.placer.Conceivable(head.Request(), head.Verdict().Pools) {
		return nil, 0
	}
	o := newOutlook(s.ledger, s.placer, head)
	v = o.byEnds()
	if v == nil && !s.rested.After(s.timers.Now()) {
		v = o.byPotential(last)
		s.clip(v)
	}
	s.work.Add(o.cost / work.NodesPerUnit)
	return v, o.cost
}

// clip holds a reservation with no known start, which may be nil, to its share of each pool.
func (s *Reservations) clip(v *Reservation) {
	if v == nil {
		return
	}
	percent := cmp.Or(s.ledger.Config().Reservation.MaxPercent, queue.DefaultReservationPercent)
	pools := s.ledger.Nodes().Pools
	left := make([]resource.Vector, len(pools))
	for pool := range pools {
		for _, capacity := range pools[pool].Capacity {
			left[pool] = append(left[pool], int64(float64(capacity)*percent/100))
		}
	}
	for _, share := range v.shares {
		share.Need.Lower(left[share.Node.Pool])
		left[share.Node.Pool].Add(share.Need, -1)
	}
}

// byEnds lets pods end in order until the gang fits.
func (o *outlook) byEnds() *Reservation {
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
			if v := o.settle(d.sites, o.time); v != nil {
				return v
			}
		}
	}
	return nil
}

// endPods lets pods end until some domain has room for each kind, and at least
// some number have ended. It reports whether any are left.
func (o *outlook) endPods(least int) bool {
	seen := 0
	for pod := range o.ledger.Ending() {
		seen++
		if seen <= o.ended {
			continue
		}
		if o.ended >= least && pod.End() != o.time && len(o.ready) > 0 {
			return true
		}
		o.ended++
		o.time = pod.End()
		o.cost++
		if s := o.siteOf(pod.Node()); s != nil {
			o.count(s, -1)
			s.room.Give(pod.Size().Request, pod.Devices()...)
			s.freed.Add(pod.Size().Request, 1)
			o.count(s, 1)
		}
	}
	return false
}

// freeSlots is how many members of the first kind a site has room for now.
func (o *outlook) freeSlots(s *site) float64 {
	return float64(s.node.Free().Times(o.kinds[0].Size.Request, plenty))
}

// byPotential supposes that any pod which is not fixed may end, and takes the nodes that lack
// the least. It looks at those of the last reservation, which may be nil, and a sample of the emptiest.
func (o *outlook) byPotential(last *Reservation) *Reservation {
	const mostWidenings = 2 // for a gang that needs trials
	sample := 2*o.request.Members + 6
	for widenings := 0; ; widenings++ {
		o.begin()
		if last != nil {
			for _, share := range last.shares {
				o.siteOf(share.Node)
			}
		}
		more := o.addEmptiest(sample)
		slices.SortStableFunc(o.domains, func(a, b *domain) int { return slices.Compare(b.slots, a.slots) })
		for _, d := range o.domains {
			if v := o.grow(d); v != nil {
				return v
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
func (o *outlook) grow(d *domain) *Reservation {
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
	if v := o.settle(d.sites, 0); v != nil {
		return v
	}
	// Members of several kinds have counted on the same room.
	for _, s := range d.sites {
		s.room = s.node.Potential()
	}
	return o.settle(d.sites, 0)
}

// widen gives a site room for one more member of a kind, if its node could ever have that.
func (o *outlook) widen(k kind, s *site) {
	slots := s.room.Times(k.Size.Request, k.count)
	if o.slotsIn(k, s.node, s.node.Potential()) > slots {
		o.count(s, -1)
		s.room.Widen(k.Size.Request, slots+1)
		o.count(s, 1)
	}
}

// goneBy reports whether a pod is supposed to have gone at a time, or with 0 at some time.
func goneBy(pod *ledger.Pod, at int64) bool {
	if at == 0 {
		return !pod.Fixed()
	}
	return pod.End() != 0 && pod.End() <= at
}
