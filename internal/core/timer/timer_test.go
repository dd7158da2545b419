package timer_test

import (
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/timer"
)

func at(second int64) time.Time { return time.Unix(second, 0) }

// log is the names of the timers that have run, in order.
type log string

func (l *log) note(name log) func() { return func() { *l += name } }

func TestTimersRunByTheirTimeAndThenAsTheyWereSet(t *testing.T) {
	var q timer.Queue
	var ran log
	q.At(at(3), ran.note("d"))
	q.At(at(2), ran.note("b"))
	q.At(at(2), ran.note("c"))
	q.At(at(1), ran.note("a"))
	q.Advance(at(2))
	if ran != "abc" || !q.Next().Equal(at(3)) {
		t.Fatalf("%q have run, and the next is at %v", ran, q.Next())
	}
	q.Advance(at(9))
	if ran != "abcd" || !q.Next().IsZero() {
		t.Errorf("%q have run, and the next is at %v", ran, q.Next())
	}
}

func TestAStoppedTimerDoesNotRun(t *testing.T) {
	var q timer.Queue
	var ran log
	var never, second *timer.Timer
	first := q.At(at(1), func() { second.Stop() })
	second = q.At(at(1), ran.note("stopped"))
	third := q.At(at(2), ran.note("third"))
	q.Advance(at(1))

	// It is harmless to stop one that has run, was stopped, or was never set.
	for _, over := range []*timer.Timer{first, second, never} {
		if over.Pending() {
			t.Error("a timer that is over is pending")
		}
		over.Stop()
	}
	if ran != "" || !third.Pending() || !q.Next().Equal(at(2)) {
		t.Errorf("%q have run, and the next is at %v", ran, q.Next())
	}
}

func TestATimerThatAnotherSetsCountsFromTheNewTime(t *testing.T) {
	var q timer.Queue
	var ran log
	q.At(at(1), func() {
		q.After(0, ran.note("now"))
		q.After(time.Second, ran.note("later"))
	})
	q.Advance(at(10))
	if ran != "now" || !q.Next().Equal(at(11)) {
		t.Errorf("%q have run, and the next is at %v", ran, q.Next())
	}
}

func TestNoLaterThanOnlyBringsATimerForward(t *testing.T) {
	var q timer.Queue
	var ran log
	set := q.NoLaterThan(nil, at(5), ran.note("first"))
	set = q.NoLaterThan(set, at(3), ran.note("sooner"))
	set = q.NoLaterThan(set, at(4), ran.note("later"))
	q.Advance(at(9))
	q.NoLaterThan(set, at(10), ran.note("again"))
	if ran != "sooner" || !q.Next().Equal(at(10)) {
		t.Errorf("%q have run, and the next is at %v", ran, q.Next())
	}
}

func TestBackoffDoublesUpToItsLongest(t *testing.T) {
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 5: 16 * time.Second, 6: timer.LongestBackoff, 1000: timer.LongestBackoff} {
		if got := timer.Backoff(failures); got != want {
			t.Errorf("after %d failures it is %v, want %v", failures, got, want)
		}
	}
}
