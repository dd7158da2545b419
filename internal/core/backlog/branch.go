package backlog

import (
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Branch is the waiting work of one queue: groups for a leaf, and for a parent
// the children that have any.
type Branch struct {
	queue    *queue.Queue
	parent   *Branch
	children order.Tree[*Branch]
	groups   order.Tree[*group]
	short    order.Tree[*shortLine]
	contests order.Bag[*contest]
	byStake  map[Stake]*contest
	key      order.Key
	entry    order.Entry[*Branch]
	stale    bool

	// eased is set from when the queue's max may admit a parked line until a
	// search has found that it admits none.
	eased bool
	// swept is the number of the last sweep that has found nothing here.
	swept uint64
	// version changes whenever anything here does.
	version uint64
	// recent has each user's decayed usage as of the last refresh, so that all
	// of a user's groups agree on it.
	recent map[*queue.Account]float64
}

// Root returns the branch of the root queue.
func (b *Backlog) Root() *Branch { return b.root }

// Queue is the queue whose work it is.
func (br *Branch) Queue() *queue.Queue { return br.queue }

// Key is the branch's position among its siblings.
func (br *Branch) Key() order.Key { return br.key }

// Compare is negative if the branch goes before a sibling.
func (br *Branch) Compare(other *Branch) int { return br.key.Compare(&other.key) }

// EachChild visits the branches below that have waiting work, in order.
func (br *Branch) EachChild(visit func(*Branch)) { br.children.Each(visit) }

// EachLine visits the lines of a leaf, in order.
func (br *Branch) EachLine(visit func(*Line)) {
	br.groups.Each(func(g *group) { g.lines.Each(visit) })
}

// searchLines is Search over the lines of a leaf.
func (br *Branch) searchLines(suits func(*order.Summary) bool, visit func(*Line) bool) {
	br.groups.Search(suits, func(g *group) bool { return g.lines.Search(suits, visit) })
}

func (b *Backlog) branchOf(q *queue.Queue) *Branch {
	br := b.branches.Get(q)
	if br == nil {
		br = &Branch{queue: q}
		b.branches.Set(q, br)
		b.decayed = b.decayed || q.Settings().HalfLife > 0
		if q.Parent != nil {
			br.parent = b.branchOf(q.Parent)
		}
	}
	return br
}

func (b *Backlog) staleBranch(br *Branch) {
	if br.stale {
		return
	}
	depth := br.queue.Depth
	br.stale = true
	b.stale.branches[depth] = append(b.stale.branches[depth], br)
	b.stale.deepest = max(b.stale.deepest, depth)
}

// summary sums up the lines below.
func (br *Branch) summary() *order.Summary {
	if br.groups.Empty() {
		return br.children.Summary()
	}
	return br.groups.Summary()
}

// settleBranch puts a branch where it belongs among its siblings, or takes it out if it has no work.
func (b *Backlog) settleBranch(br *Branch) {
	br.stale = false
	br.version++
	b.ledger.Work().Look(1)
	q := br.queue
	summary := *br.summary()
	// Lines that the queue's own max blocks are its own business. Its parent sees them as ready once that has eased.
	own := quotaBit(q.Depth)
	if summary.Mask&own == 0 {
		br.eased = false
		q.Gate.Unwatch()
	}
	summary.Mask &^= own
	if br.eased {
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
		br.recent = nil
		if br.entry.Linked() {
			br.parent.children.Remove(&br.entry)
		}
		return
	}
	br.key.Rank = q.Rank(q.Usage.Total(queue.Used))
	br.key.Recent = q.Recent()
	br.key.Name = q.Path
	br.parent.children.Put(&br.entry, br, br.key.Lead(), &summary)
}

func (br *Branch) recentOf(seat *queue.Seat) float64 {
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
func (b *Backlog) rekey(br *Branch, resized bool) {
	b.staleBranch(br)
	br.EachChild(func(child *Branch) { b.rekey(child, resized) })
	byShares := resized && !br.queue.Steady()
	if !byShares && len(br.recent) == 0 {
		return
	}
	clear(br.recent)
	br.EachLine(func(l *Line) {
		b.moveGroup(l.group)
		if byShares {
			for _, t := range l.batches {
				b.staleGroup(t.group)
			}
		}
	})
}
