package backlog

import (
	"math/bits"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// explanation is one pass of Explain.
type explanation struct {
	*Backlog
	tell   func(*ledger.Pod)
	budget queue.Budget
}

// Explain sets Told on each blocked pod whose reason is no longer the same, and
// calls tell for it. The backlog must be settled.
//
// Pods that lack only nodes are told so in scheduling order, for as long as
// their sum fits every absolute max and limit. The rest are told of the quota
// that they would meet, so that no autoscaler buys nodes for them.
func (b *Backlog) Explain(tell func(*ledger.Pod)) {
	b.pass++
	b.contender = b.findContender()
	e := explanation{Backlog: b, tell: tell}
	for _, at := range b.aside {
		switch p := at.pod; {
		case p.App == nil:
			if p.Told == nil || p.Told.Kind != reason.InvalidPod || p.Told.Detail != p.Spec.Problem {
				e.say(p, &reason.Reason{Kind: reason.InvalidPod, Detail: p.Spec.Problem})
			}
		case p.App.Hindrance != nil:
			e.say(p, p.App.Hindrance)
		case p.BackingOff():
			e.say(p, p.Setback.Reason)
		case p.Part.Hindrance() != nil:
			e.say(p, p.Part.Hindrance())
		}
	}
	e.grant(e.gather(b.root))
}

func (e *explanation) say(p *ledger.Pod, why *reason.Reason) {
	if !reason.Same(p.Told, why) {
		p.Told = why
		e.tell(p)
	}
}

// diagnose returns what blocks a line, and the pool that it would go to first.
// There is no reason for a line that is about to be tried.
func (e *explanation) diagnose(l *Line) (*reason.Reason, int) {
	if l.mask == ready {
		return nil, 0
	}
	e.position(l)
	seat, r, why := l.seat, l.Request(), &reason.Reason{}
	verdict, usable := seat.Admit(&r.Ask, why), seat.Pools(&r.Ask)
	if verdict.Pools&^l.verdict.Pools != 0 {
		return nil, 0
	}
	suitable := e.placer.Suitable(r.Failed)
	if named := e.ledger.Tree.PoolOf(r.Failed.Spec.Selector); suitable == 0 && named > 0 {
		suitable = 1 << named // Its first node may be yet to come.
	}
	pool := seat.FirstPool()
	if open := suitable & verdict.Pools; open != 0 {
		pool = seat.First(open)
	} else if suitable&usable != 0 {
		pool = seat.First(suitable & usable)
	}
	switch {
	case r.Failed.Stop != nil:
		return r.Failed.Stop, pool
	case !verdict.ByPool:
		usable &= suitable
	case suitable == 0 || suitable&verdict.Pools&^verdict.Partly != 0:
		return e.placer.NoRoom(r, verdict.Pools), pool
	case suitable&usable == 0:
		closed := e.ledger.Tree.Pools[bits.TrailingZeros64(suitable)]
		return &reason.Reason{Kind: reason.PoolClosed, Queue: seat.Leaf.Path, Pool: closed}, pool
	default:
		usable = 1 << pool
		// The max of a pool is about the members that need that pool.
		var part resource.Vector
		part.AddTimes(r.Failed.Size.Request, r.Failed.Count())
		if seat.FullIn(pool, &queue.Ask{Request: part}, why) == nil && verdict.Pools&usable != 0 {
			return e.placer.NoRoom(r, verdict.Pools), pool
		}
	}
	if r.Members > 1 {
		why.Members = r.Members
	}
	// A limit that grows with the cluster does not hide a lack of nodes.
	if why.LimitGrows && !e.placer.HasRoom(r, usable) {
		return e.placer.NoRoom(r, verdict.Pools|usable), pool
	}
	return why, pool
}

// report gives the first pods of a batch one reason, and the rest another.
func (e *explanation) report(t *batch, pool, marked int, first, rest *reason.Reason) {
	if !t.untold && t.marked == marked && t.pool == pool && reason.Same(t.first, first) && reason.Same(t.rest, rest) {
		return
	}
	t.untold, t.marked, t.pool, t.first, t.rest = false, marked, pool, first, rest
	for _, at := range t.pods.pods {
		if at.left() {
			continue
		}
		p := at.pod[0]
		if marked--; marked >= 0 {
			e.say(p, first)
		} else {
			e.say(p, rest)
		}
	}
}
