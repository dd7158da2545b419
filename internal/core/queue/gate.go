package queue

import "github.com/allot-scheduler/allot/internal/resource"

// Gate is something that pods can be parked on until it eases: a queue's max, a
// limit, a budget, or a share of a leaf.
type Gate struct {
	// Queue is set for the gate of a queue's max.
	Queue *Queue

	limit   *Allowance // nil but for the gate of a limit
	member  *member    // nil but for the gate of a user's share
	watched bool
	eased   bool
}

// Watch says that an ask is parked on the gate. Only then is its easing reported.
func (g *Gate) Watch(ask *Ask) {
	g.watched = true
	if g.member != nil {
		g.member.block(ask.Request)
	}
}

// Unwatch says that nothing is parked on the gate any more.
func (g *Gate) Unwatch() {
	if g.watched && g.member != nil {
		g.member.unblock()
	}
	g.watched = false
}

func (t *Tree) ease(g *Gate) {
	if g.watched && !g.eased {
		g.eased = true
		t.eased = append(t.eased, g)
	}
}

// TakeEased calls each for the watched gates that may have opened since the last call.
func (t *Tree) TakeEased(each func(*Gate)) {
	for _, leaf := range t.unsettled {
		leaf.easeUsers()
	}
	clear(t.unsettled)
	t.unsettled = t.unsettled[:0]
	for _, g := range t.eased {
		g.eased = false
		each(g)
	}
	clear(t.eased)
	t.eased = t.eased[:0]
}

// Ease says that the seat's quotas may admit more than they did.
func (s *Seat) Ease() {
	for c := range s.quotas(totals) {
		if c.limit != nil {
			s.tree().ease(&c.limit.gate)
		} else {
			s.tree().ease(&c.queue.Gate)
		}
	}
}

// Headroom is a sketch that covers every ask that the gate admits.
func (g *Gate) Headroom() resource.Sketch {
	var total quota
	switch {
	case g.limit != nil:
		total = g.limit.quota()
	case g.Queue != nil:
		total = g.Queue.quota(allPools)
	default:
		return resource.Sketch{}.Flip() // One pod may pass a share, whatever its size. A budget is no matter of size alone.
	}
	t := total.queue.tree
	t.scratch = t.scratch[:0]
	for id := range resource.ID(t.names.Len()) {
		left := total.left(id)
		if g.Queue != nil {
			left = min(left, g.Queue.mostLeftInAPool(id))
		}
		t.scratch = append(t.scratch, left)
	}
	if total.full(0) {
		return t.scratch.Sketch()
	}
	return t.scratch.Sketch().WithStart()
}

func (q *Queue) mostLeftInAPool(id resource.ID) int64 {
	var most int64
	for pool := range q.InPool {
		most = max(most, q.quota(pool).left(id))
	}
	return most
}
