package backlog

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core/order"
)

// shortLine orders the lines of a leaf for backfill: shortest first within each
// priority. It has copies of its group's key and its line's head, so that keys
// change one at a time.
type shortLine struct {
	*Line
	entry order.Entry[*shortLine]
	key   order.Key
	head  entry
}

func (s *shortLine) Compare(other *shortLine) int {
	if c := cmp.Or(cmp.Compare(other.priority, s.priority), cmp.Compare(s.bound, other.bound), s.key.Compare(&other.key)); c != 0 {
		return c
	}
	return byAge(s.head, other.head)
}

func (g *group) countBounded(l *Line, sign int32) {
	if l.bound > 0 {
		g.bounded += sign
	}
}

// fileShort files a line that hangs in its group among the short, if it has a bound.
func (b *Backlog) fileShort(l *Line) {
	if l.bound == 0 {
		return
	}
	if l.short == nil {
		l.short = &shortLine{Line: l}
	}
	s, summary := l.short, l.summary()
	s.key, s.head = l.group.key, l.head
	s.key.Recent = l.branch.recentOf(l.seat)
	l.branch.short.Put(&s.entry, s, order.Lead{First: order.OfInt(-int64(l.priority)), Second: order.OfInt(int64(l.bound))}, &summary)
}

// shortest returns what to try in place of the first line that is due behind the contender in its leaf.
func (b *Backlog) shortest(first *Line) *Line {
	found := first
	first.branch.short.Search(b.suits, func(s *shortLine) bool {
		if s.priority < first.priority || s.Line == first {
			return true
		}
		if b.due(s.Line) {
			found = s.Line
		}
		return found != first
	})
	return found
}
