package backlog

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The bits of a line's mask say what a search may find it for.
const (
	ready     = 1 << iota // it is not known to be blocked
	needsRoom             // no node had room for it when it was last checked
	contends              // it lacks only room, or what is promised, and may have the reservation
	urgent                // a gang that has started waits for it
)

// From this bit on there is one for the depth of each queue whose max blocks the line.
const quotaShift = 4

func quotaBit(depth int) uint64 { return 1 << (quotaShift + depth) }

// parking is what a line waits for.
type parking struct {
	mask    uint64
	verdict queue.Verdict
	keeps   bool   // its promise, although it lacks the quota that has been lent
	checked uint64 // gains of room that are known not to help
	// A line may also be in the crowd or the lot of its verdict's gate, or in the lot of its class.
	crowd   *crowd
	inClass bool
	lot     ledger.Class
	inLot   int32
}

func (l *Line) summary() order.Summary {
	summary := order.Summary{Mask: l.mask}
	if l.urgent {
		summary.Mask |= urgent
	}
	if l.mask == ready || l.mask == 0 && !l.verdict.Promised && !l.keeps {
		return summary
	}
	if l.contends() {
		summary.Mask |= contends
	}
	summary.Sketch = l.need()
	return summary
}

// need is the flipped sketch of the least that could let the line in.
func (l *Line) need() resource.Sketch {
	need := l.request.Smallest()
	if l.starts {
		need = need.WithStart()
	}
	return need.Flip()
}

// Park sets a line aside after its head was refused by the verdict, or found no
// node in the pools that the verdict left open.
func (b *Backlog) Park(l *Line, verdict queue.Verdict) {
	b.unpark(l)
	l.parking = parking{verdict: verdict, mask: verdict.Depths << quotaShift, checked: b.fresh.count}
	if verdict.Promised {
		b.unpass(l) // It must contend, to be tried again if it comes to go first.
	}
	l.keeps = verdict.Pools == 0 && b.placer.Awaits(&l.request)
	for q := l.seat.Leaf; q != nil; q = q.Parent {
		q.Gate.Watched = q.Gate.Watched || l.mask&quotaBit(q.Depth) != 0
	}
	switch {
	case verdict.Pools == 0:
		l.request.Forget()
	case l.request.Failed.Stop == nil:
		l.mask |= needsRoom
	}
	if verdict.Gate != nil {
		b.enter(l)
	} else if l.inClass = l.request.Failed.Constrained(); l.inClass {
		l.lot = l.request.Failed.Spec.Class
		b.classes.add(l.lot, l, placeInLot)
	}
	b.choosePool(l)
	b.staleLine(l)
}

// choosePool counts a parked line's pods as pending in the pool that they wait for.
func (b *Backlog) choosePool(l *Line) {
	if len(b.ledger.Tree.Pools) == 1 {
		return
	}
	r := l.Request()
	suitable := b.placer.Suitable(r.Failed)
	if named := b.ledger.Tree.PoolOf(r.Failed.Spec.Selector); suitable == 0 && named > 0 {
		suitable = 1 << named
	}
	pools := cmp.Or(suitable&l.verdict.Pools, suitable&l.seat.Pools(&r.Ask), 1<<l.seat.FirstPool())
	pool := r.Head.Pool
	if pools&(1<<pool) == 0 {
		pool = l.seat.First(pools)
	}
	if l.pool == pool {
		return
	}
	l.pool = pool
	for _, t := range l.batches {
		b.expectAll(t)
	}
}

func (b *Backlog) expectAll(t *batch) {
	if t.line.pool < 0 {
		return
	}
	for _, at := range t.pods.pods {
		if !at.left() && at.pod[0].Pool != t.line.pool {
			b.ledger.Expect(at.pod[0], t.line.pool)
		}
	}
}

// Wake makes a line ready, if it still has pods.
func (b *Backlog) Wake(l *Line) {
	if l.mask != ready && len(l.batches) > 0 {
		b.unpark(l)
		l.request.Forget()
		b.staleLine(l)
	}
}

// WakeClass wakes the lines that the constraints have refused.
func (b *Backlog) WakeClass(class ledger.Class) {
	b.classes.each(class, b.Wake)
}

func (b *Backlog) unpark(l *Line) {
	if l.verdict.Gate != nil {
		b.leave(l)
	} else if l.inClass {
		b.classes.remove(l.lot, l, placeInLot)
	}
	l.parking = parking{mask: ready}
}

// lots lists parked lines by what will wake them.
type lots[K comparable] map[K]order.Bag[*Line]

func placeInLot(l *Line) *int32 { return &l.inLot }

func (s lots[K]) add(key K, l *Line, place func(*Line) *int32) {
	lot := s[key]
	lot.Add(l, place)
	s[key] = lot
}

func (s lots[K]) remove(key K, l *Line, place func(*Line) *int32) {
	lot := s[key]
	if lot.Remove(l, place); len(lot) == 0 {
		delete(s, key)
	} else {
		s[key] = lot
	}
}

// each visits the lines of a lot. Visit may remove the one that it is given.
func (s lots[K]) each(key K, visit func(*Line)) {
	lot := s[key]
	for i := len(lot) - 1; i >= 0; i-- {
		visit(lot[i])
	}
}
