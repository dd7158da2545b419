package backlog

import (
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// passing is set while a line is known to have no use for the reservation. It outlasts a parking.
type passing struct {
	passed   bool
	inPassed int32
}

func placeInPassed(l *Line) *int32 { return &l.inPassed }

func (l *Line) contends() bool {
	return !l.passed && (l.mask&needsRoom != 0 || l.verdict.Promised || l.keeps) && l.mask != ready
}

// Verdict is the one with which the line was parked.
func (l *Line) Verdict() queue.Verdict { return l.verdict }

// Contender returns the first line in order that lacks only room, as of the last Next, or nil.
func (b *Backlog) Contender() *Line { return b.contender }

func (b *Backlog) findContender() *Line {
	if b.ledger.Tree.Config.Reservation.Disabled {
		return nil
	}
	for _, mask := range [...]uint64{contends | urgent, contends} {
		if b.root.summary().Mask&mask == mask {
			if l := b.root.firstWith(mask); l != nil {
				l.request.Ask.Behind = false
				return l
			}
		}
	}
	return nil
}

func (br *branch) firstWith(mask uint64) (found *Line) {
	has := func(s *order.Summary) bool { return s.Mask&mask == mask }
	br.children.Search(has, func(child *branch) bool {
		found = child.firstWith(mask)
		return found != nil
	})
	br.searchLines(has, func(l *Line) bool {
		found = l
		return true
	})
	return found
}

// position tells a line whether it comes after the contender.
func (b *Backlog) position(l *Line) {
	l.request.Ask.Behind = b.contender != nil && l != b.contender && b.contender.before(l)
	l.request.Ask.Brief = b.placer.EndsInTime(&l.request)
}

func (l *Line) before(other *Line) bool {
	x, y := l.branch, other.branch
	switch {
	case l.urgent != other.urgent:
		return l.urgent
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

// Pass has a line that can use no reservation leave it to others, until Reconsider.
func (b *Backlog) Pass(l *Line) {
	l.passed = true
	b.passed.Add(l, placeInPassed)
	b.staleLine(l)
}

func (b *Backlog) unpass(l *Line) {
	if l.passed {
		l.passed = false
		b.passed.Remove(l, placeInPassed)
	}
}

// AnyPassed reports whether there is a line to reconsider.
func (b *Backlog) AnyPassed() bool { return len(b.passed) > 0 }

// Reconsider lets the lines that have passed contend again.
func (b *Backlog) Reconsider() {
	for _, l := range b.passed {
		l.passed = false
		b.staleLine(l)
	}
	b.passed = nil
}
