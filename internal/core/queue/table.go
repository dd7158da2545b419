package queue

import (
	"iter"
	"maps"
)

// Table keeps another package's value for each queue, and lets go of those whose
// queue has been removed. The zero value is empty and ready to use.
type Table[T any] struct {
	values  map[*Queue]T
	sweepAt int
}

// Get returns the value of a queue, or the zero value.
func (t *Table[T]) Get(q *Queue) T { return t.values[q] }

// All returns the queues that have not been removed, and their values, in no order.
func (t *Table[T]) All() iter.Seq2[*Queue, T] {
	return func(yield func(*Queue, T) bool) {
		for q, value := range t.values {
			if !q.removed && !yield(q, value) {
				return
			}
		}
	}
}

// Set sets the value of a queue.
func (t *Table[T]) Set(q *Queue, value T) {
	if t.values == nil {
		t.values = map[*Queue]T{}
	}
	if len(t.values) >= t.sweepAt {
		maps.DeleteFunc(t.values, func(q *Queue, _ T) bool { return q.removed })
		t.sweepAt = 2*len(t.values) + 64
	}
	t.values[q] = value
}
