package backlog

import (
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// branch is the waiting work of one queue: groups for a leaf, and for a parent
// the children that have any.
type branch struct {
	queue    *queue.Queue
	parent   *branch
	children order.Tree[*branch]
	groups   order.Tree[*group]
	short    order.Tree[*shortLine]
	key      order.Key
	entry    order.Entry[*branch]
	stale    bool

	// eased is set from when the queue's max may admit a parked line until a
	// search has found that it admits none.
	eased bool
	// recent has each user's decayed usage as of the last refresh, so that all
	// of a user's groups agree on it.
	recent map[*queue.Account]float64
}

func (br *branch) Compare(other *branch) int { return br.key.Compare(&other.key) }

func (b *Backlog) branchOf(q *queue.Queue) *branch {
	br, ok := q.Backlog.(*branch)
	if !ok {
		br = &branch{queue: q}
		q.Backlog = br
		b.decayed = b.decayed || q.Settings().HalfLife > 0
		if q.Parent != nil {
			br.parent = b.branchOf(q.Parent)
		}
	}
	return br
}

func (b *Backlog) staleBranch(br *branch) {
	if depth := br.queue.Depth; !br.stale {
		br.stale, b.stale.branches[depth] = true, append(b.stale.branches[depth], br)
		b.stale.deepest = max(b.stale.deepest, depth)
	}
}

// summary sums up the lines below.
func (br *branch) summary() *order.Summary {
	if br.groups.Empty() {
		return br.children.Summary()
	}
	return br.groups.Summary()
}

// searchLines is Search over the lines of a leaf.
func (br *branch) searchLines(suits func(*order.Summary) bool, visit func(*Line) bool) {
	br.groups.Search(suits, func(g *group) bool { return g.lines.Search(suits, visit) })
}

func (br *branch) eachLine(visit func(*Line)) {
	br.groups.Each(func(g *group) { g.lines.Each(visit) })
}

func (b *Backlog) settleBranch(br *branch) {
	br.stale = false
	q, summary := br.queue, *br.summary()
	if own := quotaBit(q.Depth); summary.Mask&own == 0 {
		br.eased, q.Gate.Watched = false, false
	} else if summary.Mask &^= own; br.eased {
		summary.Mask |= ready
	}
	if br.parent == nil {
		return
	}
	b.staleBranch(br.parent)
	switch {
	case !br.groups.Empty():
		br.key.Since = br.groups.First().since
	case !br.children.Empty():
		br.key.Since = br.children.First().key.Since
	default:
		if br.recent = nil; br.entry.Linked() {
			br.parent.children.Remove(&br.entry)
		}
		return
	}
	br.key.Rank, br.key.Recent, br.key.Name = q.Rank(q.Usage.Total(queue.Used)), q.Recent(), q.Path
	br.parent.children.Put(&br.entry, br, br.key.Lead(), &summary)
}

func (br *branch) recentOf(seat *queue.Seat) float64 {
	if br.queue.Settings().HalfLife == 0 {
		return 0
	}
	recent, ok := br.recent[seat.User]
	if !ok {
		if br.recent == nil {
			br.recent = map[*queue.Account]float64{}
		}
		recent = seat.Recent()
		br.recent[seat.User] = recent
	}
	return recent
}

// rekey marks the keys below a branch that depend on time, and if the
// capacities have changed those that depend on them.
func (b *Backlog) rekey(br *branch, resized bool) {
	b.staleBranch(br)
	br.children.Each(func(child *branch) { b.rekey(child, resized) })
	shares := resized && !br.queue.Steady()
	if !shares && len(br.recent) == 0 {
		return
	}
	clear(br.recent)
	br.eachLine(func(l *Line) {
		if b.moveGroup(l.group); shares {
			for _, t := range l.batches {
				b.staleGroup(t.group)
			}
		}
	})
}
