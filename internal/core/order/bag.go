package order

import "slices"

// Bag is a set whose order follows from the calls made, never from chance.
// Each member keeps its own place, which the functions are given a way to.
type Bag[T any] []T

// Add puts a member in.
func (b *Bag[T]) Add(member T, place func(T) *int32) {
	*place(member) = int32(len(*b)) //nolint:gosec // No set has 2^31 members.
	if len(*b) == cap(*b) && len(*b) > 1 {
		*b = slices.Grow(*b, max(len(*b), 14)) // Append would copy a large bag five times over.
	}
	*b = append(*b, member)
}

// Remove takes a member out, and moves the last one to its place.
func (b *Bag[T]) Remove(member T, place func(T) *int32) {
	at, last := *place(member), len(*b)-1
	(*b)[at] = (*b)[last]
	*place((*b)[at]) = at
	*b = slices.Delete(*b, last, last+1)
}
