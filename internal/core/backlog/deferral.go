package backlog

import "github.com/allot-scheduler/allot/internal/core/queue"

// deferral is set while a line that has failed to preempt waits for a change in a queue.
type deferral struct {
	deferred bool
	inAwaits int32
	awaits   *queue.Queue
}

func placeInAwaits(l *Line) *int32 { return &l.inAwaits }

// Defer lists a line as waiting for a change in a queue, or with nil anywhere.
func (b *Backlog) Defer(l *Line, q *queue.Queue) {
	if l.deferred && l.awaits == q {
		return
	}
	b.Resume(l)
	l.deferred, l.awaits = true, q
	b.deferred.add(q, l, placeInAwaits)
}

// Deferred reports whether the line is listed by Defer.
func (l *Line) Deferred() bool { return l.deferred }

// Resume undoes Defer.
func (b *Backlog) Resume(l *Line) {
	if l.deferred {
		b.deferred.remove(l.awaits, l, placeInAwaits)
		l.deferred, l.awaits = false, nil
	}
}

// Awaited reports whether any line is deferred on a queue.
func (b *Backlog) Awaited(q *queue.Queue) bool { return len(b.deferred[q]) > 0 }

// AnyDeferred reports whether any line is deferred.
func (b *Backlog) AnyDeferred() bool { return len(b.deferred) > 0 }

// EachDeferred visits the lines that are deferred on a queue. Visit may resume the one that it is given.
func (b *Backlog) EachDeferred(q *queue.Queue, visit func(*Line)) { b.deferred.each(q, visit) }
