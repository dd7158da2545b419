package backlog

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/resource"
)

// recheck is when a line that the constraints have refused is tried again
// unasked, since volumes and devices change in ways that no event shows.
const recheck = 5 * time.Minute

// The bits of a line's mask say what a search may find it for.
const (
	ready      = 1 << iota // it is not known to be blocked
	needsRoom              // no node had room for it when it was last checked
	needsNodes             // the same for a gang, which is found by all that it needs
	contends               // it is in a contest
	urgent                 // a gang that has started waits for it
)

// From this bit on there is one for the depth of each queue whose max blocks the line.
const quotaShift = 5

func quotaBit(depth int) uint64 { return 1 << (quotaShift + depth) }

// parking is what a line waits for.
type parking struct {
	mask    uint64
	need    resource.Sketch // flipped; the least that could let it in
	verdict queue.Verdict
	failure *place.Failure    // nil if no pool was open to it
	checked uint64            // gains of room that are known not to help
	binding node.Withholdings // when it was last checked

	// loosenings are those of the backlog by then.
	loosenings uint64

	stake    Stake
	hasStake bool
	shortage *queue.Shortage

	// A line may also be on its verdict's gate, alone or in a crowd, or else in the bag of a class.
	crowd  *crowd
	class  *ledger.Class
	inBags int32
}

func indexInBags(l *Line) *int32 { return &l.inBags }

// Parked reports whether the line has been tried, and nothing has woken it since.
func (l *Line) Parked() bool { return l.mask != ready }

func (l *Line) lacksRoom() bool { return l.mask&(needsRoom|needsNodes) != 0 }

// Verdict is the one with which the line was parked.
func (l *Line) Verdict() queue.Verdict { return l.verdict }

// Binding are the reservations that bound the line when it was last checked. It is checked again a moment after that changes.
func (l *Line) Binding() node.Withholdings { return l.binding }

// Failure is the one with which the line was parked, or nil.
func (l *Line) Failure() *place.Failure { return l.failure }

func (l *Line) summary() order.Summary {
	summary := order.Summary{Mask: l.mask}
	if l.terms.Urgent {
		summary.Mask |= urgent
	}
	if l.contends() {
		summary.Mask |= contends
	}
	if l.Parked() && l.mask != 0 {
		summary.Sketch = l.need
	}
	return summary
}

func (l *Line) leastNeed() resource.Sketch {
	need := l.request.Smallest()
	// A pool's max may let in a part of a gang.
	if l.members > 0 && (l.verdict.Depths == 0 || len(l.seat.Leaf.InPool) == 1) {
		need = l.total
	}
	if l.starts {
		need = need.WithStart()
	}
	return need.Flip()
}

// Park sets a line aside after its request was refused by the verdict, or has
// failed in the pools that the verdict left open.
func (b *Backlog) Park(l *Line, withheld *place.Withheld, verdict queue.Verdict, failure *place.Failure) {
	b.unpark(l)
	l.parking = parking{mask: verdict.Depths << quotaShift, verdict: verdict, failure: failure, binding: withheld.Binding, checked: b.fresh.count, loosenings: b.loosenings}
	l.need = l.leastNeed()
	switch {
	case failure == nil || failure.Stopped():
	case l.members > 0:
		l.mask |= needsNodes
	default:
		l.mask |= needsRoom
	}
	for q := l.seat.Leaf; q != nil; q = q.Parent {
		if l.mask&quotaBit(q.Depth) != 0 {
			q.Gate.Watch(&l.request.Ask)
		}
	}
	switch {
	case verdict.Gate != nil:
		b.gates.enter(l)
	case failure.Constrained():
		b.awaitClass(l)
	}
	b.choosePool(l)
	b.findStake(l)
	b.staleLine(l)
}

// awaitClass has a line woken with the class that the constraints have refused, or after a while.
func (b *Backlog) awaitClass(l *Line) {
	l.class = &l.failure.CohortOf(l.request).Spec.Class
	b.classes.Add(*l.class, l, indexInBags)
	wake := func() { b.Wake(l) }
	switch {
	case l.failure.Stopped() && l.failure.Stop.Kind == reason.ConstraintError:
		l.errors++
		l.retry.Stop()
		l.retry = b.timers.After(timer.Backoff(l.errors), wake)
	case !l.retry.Pending():
		l.retry = b.timers.After(recheck, wake)
	}
}

// choosePool counts a parked line's pods as pending in the pool that they wait for.
// They stay where they are if that is as good, so that demand does not move to and fro.
func (b *Backlog) choosePool(l *Line) {
	if len(b.ledger.Tree().Pools) == 1 {
		return
	}
	r := l.request
	meant := b.placer.MeantFor(l.failure.CohortOf(r))
	pools := cmp.Or(meant&l.verdict.Pools, meant&l.seat.Pools(&r.Ask), 1<<l.seat.FirstPool())
	pool := r.First.Pool()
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

func (b *Backlog) expectAll(t *Batch) {
	if t.line.pool == unknownPool {
		return
	}
	t.waiters.Each(func(w *waiter) { b.expect(w.pod, t.line) })
}

func (b *Backlog) expect(p *ledger.Pod, l *Line) {
	if l.pool != unknownPool && p.Pool() != l.pool {
		b.ledger.Expect(p, l.pool)
	}
}

// Advance has a line's next gang tried afresh, after its first has been given room.
func (b *Backlog) Advance(l *Line) {
	l.retry.Stop()
	l.errors = 0
	b.unpass(l)
	b.Wake(l)
}

// Wake makes a line ready, if it still has pods.
func (b *Backlog) Wake(l *Line) {
	if l.Parked() && len(l.batches) > 0 {
		b.unpark(l)
		b.staleLine(l)
	}
}

// WakeClass wakes the lines that the constraints have refused.
func (b *Backlog) WakeClass(class ledger.Class) { b.classes.Each(class, b.Wake) }

// WakeAbove wakes the lines of a higher priority that lack room.
func (b *Backlog) WakeAbove(priority int32) { b.wakeAbove(b.root, priority) }

func (b *Backlog) wakeAbove(br *Branch, priority int32) {
	br.EachChild(func(child *Branch) { b.wakeAbove(child, priority) })
	if br.queue.Priorities.Highest() <= priority {
		return
	}
	br.EachLine(func(l *Line) {
		if l.priority > priority && l.lacksRoom() {
			b.Wake(l)
		}
	})
}

func (b *Backlog) unpark(l *Line) {
	switch {
	case l.verdict.Gate != nil:
		b.gates.leave(l)
	case l.class != nil:
		b.classes.Remove(*l.class, l, indexInBags)
	}
	l.parking = parking{mask: ready}
}
