package order

import (
	"cmp"
	"time"
)

// Timers holds what is to be done at a later time. It has no clock: its owner
// says what time it is.
type Timers struct {
	heap Heap[*Timer]
	made uint64
}

// Timer is one thing to do.
type Timer struct {
	at       time.Time
	serial   uint64
	position int
	do       func() // nil once it has run or was cancelled
}

// Compare orders timers by time, then by when they were set.
func (t *Timer) Compare(other *Timer) int {
	return cmp.Or(t.at.Compare(other.at), cmp.Compare(t.serial, other.serial))
}

// At is when the timer runs.
func (t *Timer) At() time.Time { return t.at }

// Position is for the heap.
func (t *Timer) Position() *int { return &t.position }

// At sets a timer.
func (ts *Timers) At(at time.Time, do func()) *Timer {
	ts.made++
	t := &Timer{at: at, serial: ts.made, do: do}
	ts.heap.Add(t)
	return t
}

// Cancel stops a timer. A nil timer, or one that has run, is left alone.
func (ts *Timers) Cancel(t *Timer) {
	if t.Pending() {
		ts.heap.Remove(t)
		t.do = nil
	}
}

// Pending reports whether the timer is set and yet to run.
func (t *Timer) Pending() bool { return t != nil && t.do != nil }

// Run runs the timers that are due.
func (ts *Timers) Run(now time.Time) {
	for len(ts.heap) > 0 && !ts.heap[0].at.After(now) {
		do := ts.heap[0].do
		ts.Cancel(ts.heap[0])
		do()
	}
}

// Next returns the time of the first timer, or the zero time.
func (ts *Timers) Next() time.Time {
	if len(ts.heap) == 0 {
		return time.Time{}
	}
	return ts.heap[0].at
}
