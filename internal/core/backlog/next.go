package backlog

import (
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// bound is room or quota that has come free: lines parked with its bit are
// worth a look if they need no more than its sketch, which is flipped.
type bound struct {
	bit  uint64
	most resource.Sketch
}

// Next returns the first line in order that is ready or that what has come free
// may let in, or nil. Urgent lines come before all others. The backlog must be
// settled. The caller places the line's head and wakes the line, or parks it.
func (b *Backlog) Next() *Line {
	b.bounds = b.bounds[:0]
	if f := &b.fresh; f.spent < f.count && b.root.summary().Mask&needsRoom != 0 {
		b.bounds = append(b.bounds, bound{needsRoom, f.room(b.ledger.Nodes).WithStart().Flip()})
	}
	if len(b.easedCrowds) > 0 {
		b.boundCrowds()
	}
	b.contender = b.findContender()
	var line *Line
	if b.root.summary().Mask&urgent != 0 {
		b.only = urgent
		line = b.search(b.root)
	}
	if b.only = 0; line == nil {
		line = b.search(b.root)
	}
	if line != nil {
		line.prefetch()
	} else {
		b.closeCrowds()
	}
	if line == nil || b.root.summary().Mask&needsRoom == 0 {
		b.fresh.spent = b.fresh.count
	}
	return line
}

func (b *Backlog) search(br *branch) (found *Line) {
	if br.eased {
		b.bounds = append(b.bounds, bound{quotaBit(br.queue.Depth), br.queue.Headroom().Flip()})
	}
	br.children.Search(b.suits, func(child *branch) bool {
		found = b.search(child)
		return found != nil
	})
	br.searchLines(b.suits, func(l *Line) bool {
		if b.due(l) {
			found = l
		}
		return found != nil
	})
	if found != nil && found.branch == br && found.request.Ask.Behind && b.contender.branch == br {
		found = b.shortest(found)
	}
	if br.eased {
		b.bounds = b.bounds[:len(b.bounds)-1]
		if found == nil && b.only == 0 {
			br.eased = false
			b.staleBranch(br)
		}
	}
	return found
}

func (b *Backlog) suits(s *order.Summary) bool {
	if s.Mask&b.only != b.only {
		return false
	}
	if s.Mask&ready != 0 {
		return true
	}
	for i := range b.bounds {
		if s.Mask&b.bounds[i].bit != 0 && s.Sketch.Covers(b.bounds[i].most) {
			return true
		}
	}
	return false
}

// due checks exactly what the sketches only suggest.
func (b *Backlog) due(l *Line) bool {
	if l.crowd != nil && !l.crowd.eased {
		return false
	}
	if b.position(l); l.mask == ready || (l.verdict.Depths != 0 || l.crowd != nil) && l.Admit() != l.verdict {
		return true
	}
	if l.mask&needsRoom == 0 {
		return false
	}
	request := l.Request()
	if b.fresh.since(max(l.checked, b.fresh.spent), func(n *node.Node) bool {
		return b.placer.Suits(request, l.verdict.Pools, n)
	}) {
		return true
	}
	l.checked = b.fresh.count
	return false
}
