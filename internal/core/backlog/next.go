package backlog

import (
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/resource"
)

// search is the state of one call of Next.
type search struct {
	openings []opening
	only     uint64 // bits that the line must have
	skim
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
	*s = search{openings: s.openings[:0], skim: skim{least: s.least[:0]}}
	b.sweeps.begin()
	if b.loosened || b.sweeps.wide || b.fresh.spent < b.fresh.count {
		b.openRoom(mask)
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
	b.sweeps.end(b.timers, &s.skim, line)
	if line == nil {
		b.gates.close()
		b.loosened = false
	}
	if line == nil || mask&(needsRoom|needsNodes) == 0 {
		b.fresh.spend(!b.sweeps.skimmed && !b.sweeps.wide)
	}
	return line
}

// Loosen says that reservations may no longer bind some of the lines that they did.
func (b *Backlog) Loosen() {
	b.loosened = true
	b.loosenings++
}

// openRoom adds the room that has come free to the search, for the kinds of line in a mask.
func (b *Backlog) openRoom(mask uint64) {
	s, nodes := &b.search, b.ledger.Nodes()
	if mask&needsNodes != 0 {
		s.openings = append(s.openings, opening{needsNodes, nodes.AllRoom().WithStart().Flip()})
	}
	if mask&needsRoom == 0 {
		return
	}
	room := b.fresh.room(nodes)
	if b.loosened || b.sweeps.wide {
		room = nodes.MostRoom()
	}
	s.openings = append(s.openings, opening{needsRoom, room.WithStart().Flip()})
}

func (b *Backlog) firstDue(br *Branch) (found *Line) {
	s := &b.search
	if br.eased {
		s.openings = append(s.openings, opening{quotaBit(br.queue.Depth), br.queue.Gate.Headroom().Flip()})
	}
	swept := br.swept == b.sweeps.number
	s.swept = swept
	br.children.Search(s.suits, func(child *Branch) bool {
		found = b.firstDue(child)
		s.swept = swept
		return found != nil
	})
	br.searchLines(s.suits, func(l *Line) bool {
		if b.due(l) {
			found = l
		}
		return found != nil
	})
	if found != nil && found.branch == br && !br.short.Empty() && b.context.Backfills(found) {
		found = b.shortest(found)
	}
	if found == nil && !br.groups.Empty() {
		s.leaveLeaf()
	}
	if found == nil && s.only == 0 {
		br.swept = b.sweeps.number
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
		o := &s.openings[i]
		switch {
		case summary.Mask&o.bit == 0 || !summary.Sketch.Covers(o.most):
		case o.bit&(needsRoom|needsNodes) != 0 && s.skips(summary):
		default:
			return true
		}
	}
	return false
}

// due checks exactly what the sketches only suggest.
func (b *Backlog) due(l *Line) bool {
	b.ledger.Work().Look(1)
	if !l.Parked() {
		return true
	}
	if l.crowd != nil && !l.crowd.eased {
		return false
	}
	byQuota := l.verdict.Depths != 0 || l.crowd != nil
	if !byQuota && l.checked == b.fresh.count && l.loosenings == b.loosenings {
		b.search.note(l, false)
		return false
	}
	withheld := b.WithheldFrom(l)
	if byQuota && withheld.Admit(l.request, nil) != l.verdict {
		return true
	}
	if !l.lacksRoom() {
		return false
	}
	if b.hasRoom(l, withheld.Limits(l.verdict)) {
		return true
	}
	b.search.note(l, true)
	l.checked = b.fresh.count
	l.loosenings = b.loosenings
	l.binding = withheld.Binding
	return false
}

// hasRoom reports whether room has come free for a line since it was checked. It counts the room for a gang, which
// costs far less than a try that fails: after that the search would begin again.
func (b *Backlog) hasRoom(l *Line, limits place.Limits) bool {
	since := max(l.checked, b.fresh.useless)
	if l.binding&^limits.Binding == 0 && !b.fresh.forgotSince(since) {
		suits := b.placer.AnySuits(l.request, limits, l.failure, b.fresh.since(since))
		if !suits || l.request.Members == 1 {
			return suits
		}
	}
	return b.placer.HasRoom(l.request, limits, l.failure)
}
