package backlog

import (
	"cmp"
	"math"
	"time"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// shortLine orders the lines of a leaf for backfill: shortest first within each priority.
type shortLine struct {
	position
	length time.Duration
	entry  order.Entry[*shortLine]
}

func (s *shortLine) Compare(other *shortLine) int {
	a, b := s.line, other.line
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(s.length, other.length), s.key.Compare(&other.key), s.first.Compare(other.first))
}

// length is how long the line's pods are expected to run; 0 if there is no telling.
func (l *Line) length() time.Duration {
	typical := cmp.Or(l.lengths.Typical, l.maxRuntime)
	return min(typical, cmp.Or(l.maxRuntime, typical))
}

// fileShort files a line that hangs in its group among the short, if it has a length.
func (b *Backlog) fileShort(l *Line) {
	if l.length() == 0 {
		return
	}
	if l.short == nil {
		l.short = &shortLine{}
	}
	s := l.short
	s.position = l.position()
	// Work that keeps being evicted takes longer to finish. It leaves the gaps to others, and waits for its turn.
	const mostDoublings = 8
	s.length = min(l.length(), math.MaxInt64>>mostDoublings) << min(b.context.Wear(l.first.pod.App()), mostDoublings)
	lead := order.Lead{First: order.OfInt(-int64(l.priority)), Second: order.OfInt(int64(s.length))}
	summary := l.summary()
	l.branch.short.Put(&s.entry, s, lead, &summary)
}

// shortest returns what to try in place of the first line that is due behind a reservation in its leaf.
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

// Kind is the kind of resource that the line's pods would contend for.
func (b *Backlog) Kind(l *Line) resource.ID { return b.kindOf(l.request.Ask.Request) }
