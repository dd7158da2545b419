package inspect

import "math"

// Cursor copies many records a piece at a time, so that the engine can go on in between.
// It has the records that there were when it was made, and skips those that have gone by their turn.
type Cursor[T any] struct {
	next, count int
	// read visits the copy of one record, unless it has gone, and returns its cost in plain records.
	read func(at int, visit func(T)) int
}

func cursorOver[R, T any](records []R, read func(R, func(T)) int) *Cursor[T] {
	return &Cursor[T]{count: len(records), read: func(at int, visit func(T)) int { return read(records[at], visit) }}
}

// Read visits copies until they have cost about so many plain records, and reports whether any are left.
func (c *Cursor[T]) Read(cost int, visit func(T)) (more bool) {
	for ; cost > 0 && c.next < c.count; c.next++ {
		cost -= c.read(c.next, visit)
	}
	return c.next < c.count
}

// All copies the rest at once.
func (c *Cursor[T]) All() []T {
	var all []T
	c.Read(math.MaxInt, func(copied T) { all = append(all, copied) })
	return all
}
