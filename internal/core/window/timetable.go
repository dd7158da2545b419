package window

import (
	"iter"
	"math/bits"
	"time"

	"github.com/allot-scheduler/allot/internal/core/node"
)

// Timetable is the windows of one configuration.
type Timetable struct {
	specs []Spec
	// spans has the next span of each window, as of a time.
	spans []Span
	asOf  time.Time
}

// NewTimetable returns the timetable of at most Max windows.
func NewTimetable(specs []Spec) *Timetable {
	return &Timetable{specs: specs, spans: make([]Span, len(specs))}
}

// Empty reports that there are no windows.
func (t *Timetable) Empty() bool { return len(t.specs) == 0 }

// spansAt returns the next span of each window. They are valid until the next call.
func (t *Timetable) spansAt(now time.Time) []Span {
	for i := range t.specs {
		if now.Before(t.asOf) || t.spans[i].Over(now) {
			t.spans[i] = t.specs[i].Next(now)
		}
	}
	t.asOf = now
	return t.spans
}

// Coming yields the windows that are open at a time or will be, each with its next span.
func (t *Timetable) Coming(now time.Time) iter.Seq2[*Spec, Span] {
	return func(yield func(*Spec, Span) bool) {
		for i, span := range t.spansAt(now) {
			if !span.Over(now) && !yield(&t.specs[i], span) {
				return
			}
		}
	}
}

// Bars are the windows that keep some work off their nodes, with a bit for each. The zero value bars nothing.
type Bars struct {
	// open are open for others, and near will be before the work has ended.
	open, near uint64
	// own are open for the work's queue. On their nodes it need not heed those that are near,
	// or the lead of the afternoon's class would shut out the morning's.
	own uint64
}

// Any reports whether the work is kept off any node.
func (b Bars) Any() bool { return b.open|b.near != 0 }

// Then returns the bars of work that is given room under some, and starts later under others.
func (b Bars) Then(later Bars) Bars {
	return Bars{open: b.open | later.open, near: b.near | later.near, own: later.own}
}

// Bars returns those of work that would start at a time, in a queue, and run for some length or with 0 for any.
// It also returns when they may next change, or the zero time.
func (t *Timetable) Bars(now time.Time, queue string, length time.Duration) (bars Bars, until time.Time) {
	for i, span := range t.spansAt(now) {
		spec := &t.specs[i]
		closes := spec.closes(span, length)
		var next time.Time
		switch {
		case span.Over(now):
			continue
		case span.Has(now) && spec.IsFor(queue):
			bars.own |= 1 << i
			next = span.End
		case span.Has(now):
			bars.open |= 1 << i
			next = span.End
		case spec.IsFor(queue):
			next = span.Start
		case now.Before(closes):
			next = closes
		default:
			bars.near |= 1 << i
			next = span.Start
		}
		if until.IsZero() || next.Before(until) {
			until = next
		}
	}
	if bars.near == 0 {
		bars.own = 0
	}
	return bars, until
}

// Barring returns the window that keeps work with some bars off a node, or nil.
func (t *Timetable) Barring(bars Bars, n *node.Spec) *Spec {
	if open := t.first(bars.open, n); open != nil || t.first(bars.own, n) != nil {
		return open
	}
	return t.first(bars.near, n)
}

func (t *Timetable) first(some uint64, n *node.Spec) *Spec {
	for rest := some; rest != 0; rest &= rest - 1 {
		if spec := &t.specs[bits.TrailingZeros64(rest)]; spec.Selects(n) {
			return spec
		}
	}
	return nil
}

// Shuts reports whether a node is in a window that is open at a time, and not for a queue.
func (t *Timetable) Shuts(now time.Time, queue string, n *node.Spec) bool {
	for spec, span := range t.Coming(now) {
		if span.Has(now) && !spec.IsFor(queue) && spec.Selects(n) {
			return true
		}
	}
	return false
}
