package order

import "slices"

// Bag is a set whose order follows from the calls made, never from chance.
// Each member stores its own index, which the methods reach through a function.
type Bag[T any] []T

// Add puts a member in.
func (b *Bag[T]) Add(member T, index func(T) *int32) {
	*index(member) = int32(len(*b)) //nolint:gosec // No set has 2^31 members.
	*b = append(*b, member)
}

// Remove takes a member out, and moves the last one into the gap.
func (b *Bag[T]) Remove(member T, index func(T) *int32) {
	gap := *index(member)
	last := len(*b) - 1
	(*b)[gap] = (*b)[last]
	*index((*b)[gap]) = gap
	*b = slices.Delete(*b, last, last+1)
}

// Bags is a Bag for each key that has any members.
type Bags[K comparable, T any] map[K]Bag[T]

// Add puts a member in the bag of a key.
func (s Bags[K, T]) Add(key K, member T, index func(T) *int32) {
	bag := s[key]
	bag.Add(member, index)
	s[key] = bag
}

// Remove takes a member out of the bag of a key.
func (s Bags[K, T]) Remove(key K, member T, index func(T) *int32) {
	bag := s[key]
	bag.Remove(member, index)
	if len(bag) == 0 {
		delete(s, key)
	} else {
		s[key] = bag
	}
}

// Each visits the members under a key, the last first. Visit may remove the one that it is given.
func (s Bags[K, T]) Each(key K, visit func(T)) {
	for _, member := range slices.Backward(s[key]) {
		visit(member)
	}
}
