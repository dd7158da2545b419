package order

import (
	"container/heap"
)

// Member is what a Heap holds.
type Member[T any] interface {
	// Compare is negative if the member goes before the other.
	Compare(T) int
	// Index is where the heap stores the member's index.
	Index() *int
}

// Heap gives its first member at once, and removes any member in logarithmic time.
type Heap[T Member[T]] []T

// Add puts a member in.
func (h *Heap[T]) Add(member T) { heap.Push((*heapOf[T])(h), member) }

// Remove takes a member out.
func (h *Heap[T]) Remove(member T) { heap.Remove((*heapOf[T])(h), *member.Index()) }

// Fix restores the order after one member's key has changed.
func (h *Heap[T]) Fix(member T) { heap.Fix((*heapOf[T])(h), *member.Index()) }

type heapOf[T Member[T]] []T

func (h *heapOf[T]) Len() int           { return len(*h) }
func (h *heapOf[T]) Less(i, j int) bool { return (*h)[i].Compare((*h)[j]) < 0 }

func (h *heapOf[T]) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	*s[i].Index() = i
	*s[j].Index() = j
}

func (h *heapOf[T]) Push(value any) {
	member := value.(T)
	*member.Index() = len(*h)
	*h = append(*h, member)
}

func (h *heapOf[T]) Pop() any {
	last := len(*h) - 1
	clear((*h)[last:])
	*h = (*h)[:last]
	return nil
}
