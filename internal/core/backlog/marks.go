package backlog

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// wish is a batch that more nodes in a pool would help.
type wish struct {
	*batch
	pool    int
	why     *reason.Reason
	granted int
}

// claimant is a queue with wishes, as it would stand if the pods marked so far ran.
type claimant struct {
	queue            *queue.Queue
	children         order.Heap[*claimant]
	wishes           []wish
	used             resource.Vector
	key              order.Key
	marked, position int
}

// Compare has equals take turns, as all queues are in a cluster with no nodes.
func (c *claimant) Compare(other *claimant) int {
	if c.key.Rank == other.key.Rank && c.marked != other.marked {
		return c.marked - other.marked
	}
	return c.key.Compare(&other.key)
}

func (c *claimant) Position() *int { return &c.position }
func (c *claimant) done() bool     { return len(c.children)+len(c.wishes) == 0 }

// gather reports the lines below a branch that nodes would not help, and returns the wishes of the rest.
func (e *explanation) gather(br *branch) *claimant {
	c := &claimant{queue: br.queue, key: br.key, used: slices.Clone(br.queue.Usage.Total(queue.Used))}
	br.children.Each(func(child *branch) {
		if below := e.gather(child); !below.done() {
			c.children.Add(below)
		}
	})
	br.eachLine(func(l *Line) {
		why, pool := e.diagnose(l)
		if why == nil {
			return
		}
		for _, t := range l.batches {
			if why.Kind == reason.NoRoom {
				c.wishes = append(c.wishes, wish{batch: t, pool: pool, why: why})
			} else {
				e.report(t, pool, 0, nil, why)
			}
		}
	})
	slices.SortFunc(c.wishes, func(a, b wish) int {
		if a.group == b.group {
			return cmp.Or(cmp.Compare(b.priority, a.priority), byAge(a.pods.head(), b.pods.head()))
		}
		x, y := a.group.key, b.group.key
		x.Recent, y.Recent = a.line.group.filed.Recent, b.line.group.filed.Recent
		return x.Compare(&y)
	})
	return c
}

// grant marks pods in the order in which they would start.
func (e *explanation) grant(root *claimant) {
	for !root.done() {
		e.grantFirst(root)
	}
}

// grantFirst marks some pods of the first wish below a claimant, and returns their size and number.
func (e *explanation) grantFirst(c *claimant) (resource.Vector, int) {
	if len(c.wishes) > 0 {
		return e.grantWish(c)
	}
	child := c.children[0]
	request, pods := e.grantFirst(child)
	if child.done() {
		c.children.Remove(child)
		return request, pods
	}
	for id, amount := range request {
		child.used.Set(resource.ID(id), child.used.At(resource.ID(id))+amount*int64(pods))
	}
	child.key.Rank, child.marked = child.queue.Rank(child.used), child.marked+pods
	c.children.Fix(child)
	return request, pods
}

func (e *explanation) grantWish(leaf *claimant) (resource.Vector, int) {
	w := &leaf.wishes[0]
	ask := w.line.request.Ask
	ask.Starts = ask.Starts && w.group.counted != e.pass
	if w.roster != nil {
		leaf.wishes = leaf.wishes[1:]
		return ask.Request, e.grantGang(w, &ask)
	}
	// Turns grow longer as they go on, which keeps a large batch cheap and its
	// share right to a few parts in a hundred.
	turn := min(w.pods.count-w.granted, 1+w.granted/16)
	pods, rest := e.budget.Take(w.line.seat, w.pool, &ask, turn)
	if w.granted += pods; pods > 0 {
		w.group.counted = e.pass
	}
	if rest != nil || w.granted == w.pods.count {
		e.report(w.batch, w.pool, w.granted, w.why, rest)
		leaf.wishes = leaf.wishes[1:]
	}
	return ask.Request, pods
}

// grantGang marks all members of a gang, or none.
func (e *explanation) grantGang(w *wish, ask *queue.Ask) int {
	granted, why := e.budget.Take(w.line.seat, w.pool, ask, 1)
	if granted > 0 {
		w.group.counted, why = e.pass, w.why
	} else {
		why.Members = w.why.Members
	}
	e.report(w.batch, w.pool, 0, nil, why)
	return granted
}
