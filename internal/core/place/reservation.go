package place

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Patience is how long a pod that the cluster ends may stay past its End before no end is known for it.
const Patience = 30 * time.Second

// Reservation is future room that is promised to a waiting gang.
type Reservation struct {
	Head    *ledger.Pod
	Members int
	Ask     queue.Ask
	// Start is when the gang will have room at the latest, in microseconds; 0 if
	// no end is known for some pod in the way.
	Start  int64
	Shares []Share

	roster *ledger.Roster
	seat   *queue.Seat
	size   *ledger.Size
	class  ledger.Class
	touchy bool // other pods can rule a node out for it
}

// Share is what a reservation needs of one node.
type Share struct {
	Node   *node.Node
	Need   resource.Vector
	ending resource.Vector
}

// For reports whether there is a reservation, and it is for a gang as it is now.
func (v *Reservation) For(r *Request) bool {
	c := &r.Cohorts[0]
	return v != nil && v.Head == r.Head && v.roster == r.Roster && v.seat == r.Seat && v.size == c.Size && v.class == c.Spec.Class
}

// Same reports whether two reservations for one gang withhold the same.
func (v *Reservation) Same(other *Reservation) bool {
	return v.Start == other.Start && slices.EqualFunc(v.Shares, other.Shares, func(a, b Share) bool { return a.Node == b.Node && a.Need.Equal(b.Need) })
}

// Reserve puts a reservation that has just been foreseen in force, in place of the last. Nil only ends that.
func (p *Placer) Reserve(v *Reservation) {
	p.ledger.Nodes.Release()
	if p.Reservation = v; v == nil {
		p.ledger.Tree.Promise(nil, queue.Ask{}, 0)
		return
	}
	var pools uint64
	for _, share := range v.Shares {
		pools |= 1 << share.Node.Pool
		p.ledger.Nodes.Reserve(share.Node, share.Need, share.ending, v.Start)
	}
	p.ledger.Tree.Promise(v.seat, v.Ask, pools)
}

// Foresee finds the earliest room for a gang that has none now: by the ends of
// the pods in the way, or if open is set and those do not suffice, on the nodes
// that are nearest to it. It returns nil for a gang that waiting would not help,
// and with it the pods and nodes that it has looked at.
func (p *Placer) Foresee(r *Request, pools uint64, open bool) (*Reservation, int) {
	p.forgetOverstayed(r)
	o := newOutlook(try{Placer: p, Request: r, pools: pools, reach: spareFirst})
	if !o.conceivable() {
		return nil, 0
	}
	v := o.byEnds()
	if v == nil && open {
		if v = o.byPotential(); v != nil {
			p.clip(v)
		}
	}
	p.work += o.cost / nodesPerUnit
	return v, o.cost
}

// forgetOverstayed takes the End from the pods that have shown it to be wrong.
// One on lent room keeps it: that can be evicted.
func (p *Placer) forgetOverstayed(r *Request) {
	var overstayed []*ledger.Pod
	p.ledger.Ends.Walk(false, func(pod *ledger.Pod) bool {
		certain := pod.Spec.Enforced || pod.State == ledger.Leaving
		if late := p.ledger.Now - pod.End; certain && late >= Patience.Microseconds() || !certain && late >= 0 && pod.LentBy != r.Head.Spec.UID {
			overstayed = append(overstayed, pod)
		}
		return pod.End > p.ledger.Now
	})
	for _, pod := range overstayed {
		p.ledger.Overstay(pod)
	}
}

// conceivable is false for a gang that the pools could plainly never hold.
func (t *try) conceivable() bool {
	for i := range t.Cohorts {
		c, holds := &t.Cohorts[i], false
		for rest := t.Suitable(c) & t.pools; rest != 0; rest &= rest - 1 {
			holds = holds || t.ledger.Nodes.Pools[bits.TrailingZeros64(rest)].CouldHold(c.Size.Request)
		}
		if !holds {
			return false
		}
	}
	return t.covered(func(pool *node.Pool, id resource.ID) int64 { return max(pool.Capacity.At(id), pool.Free(id)) })
}

// clip holds a reservation with no known start to its share of each pool.
func (p *Placer) clip(v *Reservation) {
	percent := cmp.Or(p.ledger.Tree.Config.Reservation.MaxPercent, queue.DefaultReservationPercent)
	var left [queue.MaxPools + 1]resource.Vector
	for _, share := range v.Shares {
		pool := share.Node.Pool
		if left[pool] == nil {
			left[pool] = slices.Clone(p.ledger.Nodes.Pools[pool].Capacity)
			for id, capacity := range left[pool] {
				left[pool][id] = int64(float64(capacity) * percent / 100)
			}
		}
		share.Need.Lower(left[pool])
		left[pool].Add(share.Need, -1)
	}
}

// Lent reports whether a pod has room that the reservation in force has lent to it.
func (p *Placer) Lent(pod *ledger.Pod) bool {
	return pod.LentBy != "" && p.Reservation != nil && p.Reservation.Head.Spec.UID == pod.LentBy
}
