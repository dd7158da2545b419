package queue

import (
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A queue may lend only a part of its guarantee. What it does not use of the rest is
// kept for it: in the pool, and under the max of each queue above it.

// keeping is what a queue keeps in one pool.
type keeping struct {
	lendable shares
	// unlent is the part of the guarantee that is not lendable.
	unlent resource.Vector
	// kept is what others must leave free for the subtree, and below the sum of that over the children.
	kept, below resource.Vector
}

// Unlent is the part of the queue's guarantee in a pool that it does not lend. It is to be read only.
func (q *Queue) Unlent(pool int) resource.Vector { return q.InPool[pool].unlent }

// Kept is what stays free in a pool for the queue's subtree. It is to be read only.
func (q *Queue) Kept(pool int) resource.Vector {
	if q.Parent == nil {
		return q.InPool[pool].below
	}
	return q.InPool[pool].kept
}

// findUnlent works out what a subtree keeps in a pool, after its guarantees have changed.
func (q *Queue) findUnlent(pool int) {
	in := &q.InPool[pool]
	clear(in.unlent)
	clear(in.kept)
	clear(in.below)
	for _, child := range q.Children {
		child.findUnlent(pool)
	}
	if q.Parent == nil {
		return
	}
	for i, guarantee := range in.Guarantee {
		id := resource.ID(i)
		if unlent := guarantee - in.lendable.at(id).of(guarantee); unlent > 0 {
			in.unlent.Set(id, unlent)
			q.tree.keeping |= 1 << pool
		}
	}
	q.keep(pool)
}

// of is what a lendable share comes to. A nil one is all.
func (s *Share) of(guarantee int64) int64 {
	switch {
	case s == nil:
		return guarantee
	case s.Form == Absolute:
		return min(s.Amount, guarantee)
	}
	return percent(guarantee, s.Ratio)
}

// keep brings what a queue below root keeps up to date, after its usage or what its children keep has changed.
func (q *Queue) keep(pool int) {
	in, above := &q.InPool[pool], &q.Parent.InPool[pool]
	used := q.Usage.In(Used, pool)
	above.below.Add(in.kept, -1)
	for id := range resource.ID(max(len(in.unlent), len(in.below))) {
		kept := max(in.unlent.At(id)-used.At(id), in.below.At(id))
		if kept < in.kept.At(id) {
			q.easeAbove()
		}
		in.kept.Set(id, kept)
	}
	above.below.Add(in.kept, 1)
}

func (q *Queue) easeAbove() {
	for above := q.Parent; above != nil; above = above.Parent {
		q.tree.ease(&above.Gate)
	}
}

// RoomFreed says that a node has changed, or that a pod which is in no queue has left one. More may then be free than is kept.
func (t *Tree) RoomFreed() {
	if t.keeping != 0 {
		t.ease(&t.Root.Gate)
	}
}

// keptFrom is what the queues below q keep from one of its leaves.
func (q *Queue) keptFrom(leaf *Queue, pool int, id resource.ID) int64 {
	var kept int64
	for on := leaf; on != q; on = on.Parent {
		kept += on.Parent.InPool[pool].below.At(id) - on.InPool[pool].kept.At(id)
	}
	return kept
}

// lentCap is the cap of a quota with a borrower: the most that its queue may use in the pool, if that leaf is to get more.
func (c quota) lentCap() resource.Cap {
	var capped resource.Cap
	for i := range c.queue.InPool[c.pool].below {
		id := resource.ID(i)
		if kept := c.queue.keptFrom(c.borrower, c.pool, id); kept > 0 {
			capped = append(capped, resource.Max{ID: id, Value: c.lentMax(id, kept)})
		}
	}
	return capped
}

func (c quota) lentMax(id resource.ID, kept int64) int64 {
	q := c.queue
	used := c.used().At(id)
	if q.Parent != nil {
		most := min(q.InPool[c.pool].cap.At(id), resource.Sum(used, q.quota(allPools).left(id)))
		if most == resource.Unlimited {
			return most
		}
		return max(most-kept, 0)
	}
	// Other schedulers' pods leave less to lend, but take nothing from the borrower's own guarantee.
	more := q.tree.nodes[c.pool].Free(id) - kept
	if own := c.borrower.Written(c.pool, id); own.Holder != nil {
		more = max(more, own.Amount-own.Holder.Usage.In(Used, c.pool).At(id))
	}
	return max(min(resource.Sum(used, more), q.tree.cluster[c.pool].At(id)-kept), 0)
}

// notLent turns the reason of a quota with a borrower into one that names the queue which keeps the most.
func (c quota) notLent(why reason.Reason, id resource.ID) reason.Reason {
	keeper := c.queue
	for keeper.Contains(c.borrower) || keeper.InPool[c.pool].unlent.At(id) == 0 {
		var most int64
		for _, child := range keeper.Children {
			kept := child.InPool[c.pool].kept.At(id)
			if child.Contains(c.borrower) {
				kept = child.keptFrom(c.borrower, c.pool, id)
			}
			if kept > most {
				keeper = child
				most = kept
			}
		}
	}
	why.Kind = reason.NotLent
	why.Queue = keeper.Path
	why.Subject = c.queue.Path
	why.LimitGrows = c.queue.Parent == nil || c.queue.maxGrows(id)
	return why
}
