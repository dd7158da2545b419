// Package timer holds what the core is to do at a later time. It has no clock:
// the engine says what time it is.
package timer

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/order"
)

// Queue is the timers that are set, and the time.
type Queue struct {
	now  time.Time
	heap order.Heap[*Timer]
	made uint64
}

// Now is the time that Advance was last given.
func (q *Queue) Now() time.Time { return q.now }

// Advance sets the time, and runs the timers that are due, the earliest first.
func (q *Queue) Advance(now time.Time) {
	q.now = now
	for len(q.heap) > 0 && !q.heap[0].at.After(now) {
		first := q.heap[0]
		do := first.do
		first.Stop()
		do()
	}
}

// Next returns the time of the first timer, or the zero time.
func (q *Queue) Next() time.Time {
	if len(q.heap) == 0 {
		return time.Time{}
	}
	return q.heap[0].at
}

// At sets a timer.
func (q *Queue) At(at time.Time, do func()) *Timer {
	q.made++
	t := &Timer{queue: q, at: at, serial: q.made, do: do}
	q.heap.Add(t)
	return t
}

// After sets a timer for some time from now.
func (q *Queue) After(wait time.Duration, do func()) *Timer { return q.At(q.now.Add(wait), do) }

// NoLaterThan returns a timer that runs by a time: the given one if it does,
// and else a new one in its place. The given one may be nil.
func (q *Queue) NoLaterThan(t *Timer, at time.Time, do func()) *Timer {
	if t.Pending() && !at.Before(t.at) {
		return t
	}
	t.Stop()
	return q.At(at, do)
}

// Timer is one thing to do. A nil Timer is one that has run.
type Timer struct {
	queue  *Queue
	at     time.Time
	serial uint64
	index  int
	do     func() // nil once it has run or was stopped
}

// Pending reports whether the timer is yet to run.
func (t *Timer) Pending() bool { return t != nil && t.do != nil }

// Stop keeps the timer from running, if it is pending.
func (t *Timer) Stop() {
	if t.Pending() {
		t.queue.heap.Remove(t)
		t.do = nil
	}
}

// Compare orders timers by their time, and then by when they were set.
func (t *Timer) Compare(other *Timer) int {
	return cmp.Or(t.at.Compare(other.at), cmp.Compare(t.serial, other.serial))
}

// Index implements order.Member.
func (t *Timer) Index() *int { return &t.index }

// LongestBackoff is the most that Backoff returns.
const LongestBackoff = 30 * time.Second

// Backoff is the wait after some failures in a row: a second after the first, and twice as long after each.
func Backoff(failures int) time.Duration {
	return min(time.Second<<min(failures-1, 10), LongestBackoff)
}
