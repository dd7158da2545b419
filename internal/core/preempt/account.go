package preempt

import (
	"math"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// account is a queue in one pool, as something to take from.
type account struct {
	queue  *queue.Queue
	pool   int
	parent *account
	// Its ideal shares, without balancing and with it.
	plainIdeal, balancedIdeal resource.Vector

	// For one attempt: what it had at the start, what has been taken, and on what terms.
	attempt     uint64
	base, taken resource.Vector
	withDevices resource.Vector // the part of base
	open        bool
	ceiling     int64    // the highest priority that may be taken
	meet        *account // the first one above that is the claimant's too
	distance    float64

	surveyed uint64 // the number of the last survey that has had it
	roll     *roll  // of a leaf, once a search has needed it
}

func (p *Preempter) accountOf(q *queue.Queue, pool int) *account {
	accounts := p.accounts.Get(q)
	if accounts == nil {
		accounts = make([]account, len(q.InPool))
		p.accounts.Set(q, accounts)
		for i := range accounts {
			accounts[i] = account{queue: q, pool: i}
			if q.Parent != nil {
				accounts[i].parent = p.accountOf(q.Parent, i)
			}
		}
	}
	return &accounts[pool]
}

func (a *account) guarantee(id resource.ID) int64 { return a.queue.InPool[a.pool].Guarantee.At(id) }

// left is what the queue keeps of a resource if the victims so far go.
func (a *account) left(id resource.ID) int64 { return a.base.At(id) - a.taken.At(id) }

// leftOf is the like of left for what counts against one of the queue's guarantees.
func (a *account) leftOf(g queue.Guarantee, id resource.ID) int64 {
	if g.ForDevices {
		return a.withDevices.At(id) - a.taken.At(id)
	}
	return a.left(id)
}

// leastAbove is by how much a leaf, and each queue above it that is not the claimant's too, is above its guarantee at least.
func (a *account) leastAbove(id resource.ID) int64 {
	least := int64(resource.Unlimited)
	for at := a; at != a.meet; at = at.parent {
		least = min(least, at.left(id)-at.guarantee(id))
	}
	return least
}

func (a *account) ideal(balancing bool) *resource.Vector {
	if balancing {
		return &a.balancedIdeal
	}
	return &a.plainIdeal
}

// open brings a leaf's account up to the start of the attempt, and returns it.
func (t *attempt) open(a *account) *account {
	if a.attempt == t.number {
		return a
	}
	if a.roll != nil && a.roll.lending != t.reservations.Lending() {
		a.roll = nil
	}
	a.meet = t.accountOf(a.queue.Meet(t.claimant), a.pool)
	for at := a; at.attempt != t.number; at = at.parent {
		at.attempt = t.number
		at.taken = at.taken[:0]
		at.base = append(at.base[:0], at.queue.Usage.In(queue.Used, a.pool)...)
		at.base.Add(at.queue.Usage.In(queue.Leaving, a.pool), -1)
		at.withDevices = append(at.withDevices[:0], at.queue.Usage.In(queue.WithDevices, a.pool)...)
		if at == a.meet {
			break
		}
	}
	a.ceiling = math.MaxInt64
	a.open = t.opens(a)
	return a
}

// distance is how far a leaf is above its ideal share, in the lacking resource where that is most.
func (t *attempt) distance(a *account, lack resource.Vector) float64 {
	distance := math.Inf(-1)
	if !t.betweenQueues() {
		return distance
	}
	capacity := t.ledger.Nodes().Pools[a.pool].Capacity
	for i, lacking := range lack {
		if id := resource.ID(i); lacking > 0 && t.wanted.At(id) > 0 {
			above := a.left(id) - a.ideal(t.balancing).At(id)
			distance = max(distance, float64(above)/float64(max(capacity.At(id), 1)))
		}
	}
	return distance
}
