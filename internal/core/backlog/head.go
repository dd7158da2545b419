package backlog

import (
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// Head returns the first line in order that is parked and lacks only room, or
// what a reservation has promised or lent. It is the one to have a reservation.
// It is as of the last Settle, and nil if there is none or reservations are off.
func (b *Backlog) Head() *Line { return b.head }

// Behind reports whether a line comes after the Head.
func (b *Backlog) Behind(l *Line) bool { return b.head != nil && l != b.head && b.head.before(l) }

// WithheldFrom returns what reservations mean for a line, where it is in the order.
func (b *Backlog) WithheldFrom(l *Line) place.Withheld {
	return b.context.WithheldFrom(l.request, b.Behind(l))
}

func (l *Line) contends() bool {
	return l.Parked() && !l.passed && (l.mask&needsRoom != 0 || l.verdict.Promised || l.promised)
}

func (b *Backlog) findHead() *Line {
	mask := b.root.summary().Mask
	if mask&contends == 0 || b.ledger.Config().Reservation.Disabled {
		return nil
	}
	if mask&urgent != 0 {
		if l := b.root.firstWith(contends | urgent); l != nil {
			return l
		}
	}
	return b.root.firstWith(contends)
}

func (br *Branch) firstWith(mask uint64) (found *Line) {
	has := func(s *order.Summary) bool { return s.Mask&mask == mask }
	br.children.Search(has, func(child *Branch) bool {
		found = child.firstWith(mask)
		return found != nil
	})
	br.searchLines(has, func(l *Line) bool {
		found = l
		return true
	})
	return found
}

func (l *Line) before(other *Line) bool {
	x, y := l.branch, other.branch
	switch {
	case l.terms.Urgent != other.terms.Urgent:
		return l.terms.Urgent
	case l.group == other.group:
		return l.Compare(other) < 0
	case x == y:
		return l.group.Compare(other.group) < 0
	}
	for x.parent != y.parent {
		if x.queue.Depth > y.queue.Depth {
			x = x.parent
		} else {
			y = y.parent
		}
	}
	return x.Compare(y) < 0
}

func indexInPassed(l *Line) *int32 { return &l.inPassed }

// Pass keeps a line that can use no reservation from being the Head, until Reconsider.
func (b *Backlog) Pass(l *Line) {
	l.passed = true
	b.passed.Add(l, indexInPassed)
	b.staleLine(l)
}

func (b *Backlog) unpass(l *Line) {
	if l.passed {
		l.passed = false
		b.passed.Remove(l, indexInPassed)
	}
}

// AnyPassed reports whether there is a line to reconsider.
func (b *Backlog) AnyPassed() bool { return len(b.passed) > 0 }

// Reconsider lets the lines that have passed be the Head again.
func (b *Backlog) Reconsider() {
	for _, l := range b.passed {
		l.passed = false
		b.staleLine(l)
	}
	b.passed = nil
}
