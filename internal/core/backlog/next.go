package backlog

import (
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// search is the state of one call of Next.
type search struct {
	openings []opening
	only     uint64 // bits that the line must have
}

// opening is room or quota that has come free: lines parked with its bit are
// worth a look if they need no more than its sketch, which is flipped.
type opening struct {
	bit  uint64
	most resource.Sketch
}

// Next returns the first line in order that is ready or that what has come free
// may let in, or nil. Urgent lines come before all others. The backlog must be
// settled. The caller gives the line's request room and calls Advance, or calls Park.
func (b *Backlog) Next() *Line {
	s := &b.search
	mask := b.root.summary().Mask
	s.openings = s.openings[:0]
	if b.fresh.spent < b.fresh.count && mask&needsRoom != 0 {
		s.openings = append(s.openings, opening{needsRoom, b.fresh.room(b.ledger.Nodes()).WithStart().Flip()})
	}
	s.openings = b.gates.openings(s.openings)

	var line *Line
	if mask&urgent != 0 {
		s.only = urgent
		line = b.firstDue(b.root)
	}
	if line == nil {
		s.only = 0
		line = b.firstDue(b.root)
	}
	if line == nil {
		b.gates.close()
	}
	if line == nil || mask&needsRoom == 0 {
		b.fresh.spent = b.fresh.count
	}
	return line
}

func (b *Backlog) firstDue(br *Branch) (found *Line) {
	s := &b.search
	if br.eased {
		s.openings = append(s.openings, opening{quotaBit(br.queue.Depth), br.queue.Gate.Headroom().Flip()})
	}
	br.children.Search(s.suits, func(child *Branch) bool {
		found = b.firstDue(child)
		return found != nil
	})
	br.searchLines(s.suits, func(l *Line) bool {
		if b.due(l) {
			found = l
		}
		return found != nil
	})
	if found != nil && found.branch == br && b.Behind(found) && b.head.branch == br {
		found = b.shortest(found)
	}
	if br.eased {
		s.openings = s.openings[:len(s.openings)-1]
		if found == nil && s.only == 0 {
			br.eased = false
			b.staleBranch(br)
		}
	}
	return found
}

// suits reports whether the lines that a summary stands for may have one that is due.
func (s *search) suits(summary *order.Summary) bool {
	if summary.Mask&s.only != s.only {
		return false
	}
	if summary.Mask&ready != 0 {
		return true
	}
	for i := range s.openings {
		if summary.Mask&s.openings[i].bit != 0 && summary.Sketch.Covers(s.openings[i].most) {
			return true
		}
	}
	return false
}

// due checks exactly what the sketches only suggest.
func (b *Backlog) due(l *Line) bool {
	if !l.Parked() {
		return true
	}
	if l.crowd != nil && !l.crowd.eased {
		return false
	}
	withheld := b.WithheldFrom(l)
	if (l.verdict.Depths != 0 || l.crowd != nil) && withheld.Admit(l.request, nil) != l.verdict {
		return true
	}
	if l.mask&needsRoom == 0 {
		return false
	}
	limits := withheld.Limits(l.verdict)
	suits := func(n *node.Node) bool { return b.placer.Suits(l.request, limits, l.failure, n) }
	if b.fresh.since(max(l.checked, b.fresh.spent), suits) {
		return true
	}
	l.checked = b.fresh.count
	return false
}
