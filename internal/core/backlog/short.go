package backlog

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core/order"
)

// shortLine orders the lines of a leaf for backfill: shortest first within each
// priority. It has copies of its group's key and its line's first pod, so that keys
// change one at a time.
type shortLine struct {
	line  *Line
	entry order.Entry[*shortLine]
	key   order.Key
	first *waiter
}

func (s *shortLine) Compare(other *shortLine) int {
	a, b := s.line, other.line
	if c := cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.maxRuntime, b.maxRuntime), s.key.Compare(&other.key)); c != 0 {
		return c
	}
	return s.first.Compare(other.first)
}

func (g *group) countTimed(l *Line, sign int) {
	if l.maxRuntime > 0 {
		g.timed += sign
	}
}

// fileShort files a line that hangs in its group among the short, if it has a max runtime.
func (b *Backlog) fileShort(l *Line) {
	if l.maxRuntime == 0 {
		return
	}
	if l.short == nil {
		l.short = &shortLine{line: l}
	}
	s := l.short
	s.key = l.group.key
	s.key.Recent = l.branch.recentOf(l.seat)
	s.first = l.first
	lead := order.Lead{First: order.OfInt(-int64(l.priority)), Second: order.OfInt(int64(l.maxRuntime))}
	summary := l.summary()
	l.branch.short.Put(&s.entry, s, lead, &summary)
}

// shortest returns what to try in place of the first line that is due behind the Head in its leaf.
func (b *Backlog) shortest(first *Line) *Line {
	found := first
	first.branch.short.Search(b.search.suits, func(s *shortLine) bool {
		if s.line.priority < first.priority || s.line == first {
			return true
		}
		if b.due(s.line) {
			found = s.line
		}
		return found != first
	})
	return found
}
