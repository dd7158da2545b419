package order

import (
	"github.com/allot-scheduler/allot/internal/core/prefetch"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Summary tells a search whether an entry, or a whole subtree, can hold what it seeks.
type Summary struct {
	Mask   uint64
	Sketch resource.Sketch
}

// Entry is the place of an item in a Tree. Items embed theirs, so the tree
// allocates nothing.
type Entry[T any] struct {
	item                T
	left, right, parent *Entry[T]
	all, own            Summary
	weight              uint64 // the treap's priority; 0 outside a tree
}

// Linked reports whether the entry is in a tree.
func (e *Entry[T]) Linked() bool { return e.weight != 0 }

// Own returns the summary that the entry was last given.
func (e *Entry[T]) Own() Summary { return e.own }

// Tree keeps items in order, and for each subtree the union of their masks and
// the greatest of their sketches. A search so finds the first item that suits
// it without visiting the rest. It is a treap.
type Tree[T interface{ Compare(T) int }] struct {
	root *Entry[T]
	seed uint64
}

// Empty reports whether the tree has no items.
func (t *Tree[T]) Empty() bool { return t.root == nil }

// Summary sums up all items.
func (t *Tree[T]) Summary() Summary {
	if t.root == nil {
		return Summary{}
	}
	return t.root.all
}

// First returns the first item of a tree that is not empty.
func (t *Tree[T]) First() T {
	e := t.root
	for e.left != nil {
		e = e.left
	}
	return e.item
}

// Put adds an item, or moves it after its key has changed. The keys of all
// other items must be as they were when those were put.
func (t *Tree[T]) Put(e *Entry[T], item T, own Summary) {
	if e.Linked() {
		if t.inOrder(e) {
			t.Summarize(e, own)
			return
		}
		t.Remove(e)
	}
	t.seed += 0x9e3779b97f4a7c15
	weight := (t.seed ^ t.seed>>31) * 0xbf58476d1ce4e5b9
	*e = Entry[T]{item: item, own: own, all: own, weight: weight ^ weight>>29 | 1}
	link := &t.root
	for at := *link; at != nil; at = *link {
		prefetch.Of(at.left)
		prefetch.Of(at.right)
		at.all.include(&own)
		e.parent, link = at, &at.right
		if item.Compare(at.item) < 0 {
			link = &at.left
		}
	}
	*link = e
	for e.parent != nil && e.weight > e.parent.weight {
		t.raise(e)
	}
}

// Summarize changes the summary of an item whose key is unchanged.
func (t *Tree[T]) Summarize(e *Entry[T], own Summary) {
	if e.own != own {
		e.own = own
		e.refreshUp()
	}
}

// Remove takes an item out. It compares no keys.
func (t *Tree[T]) Remove(e *Entry[T]) {
	for e.left != nil && e.right != nil {
		if e.left.weight > e.right.weight {
			t.raise(e.left)
		} else {
			t.raise(e.right)
		}
	}
	child := e.left
	if child == nil {
		child = e.right
	}
	t.replace(e, child)
	e.parent.refreshUp()
	*e = Entry[T]{}
}

// Search visits in order the items whose summary suits, until visit returns
// true, and reports whether it did. What suits an item's summary must suit
// every greater one. Visit must not change the tree.
func (t *Tree[T]) Search(suits func(*Summary) bool, visit func(T) bool) bool {
	return t.root.search(suits, visit)
}

// Each visits all items in order.
func (t *Tree[T]) Each(visit func(T)) {
	t.Walk(false, func(item T) bool { visit(item); return false })
}

// Walk visits the items, from the first or from the last, until visit returns true.
func (t *Tree[T]) Walk(backward bool, visit func(T) bool) bool { return t.root.walk(backward, visit) }

func (e *Entry[T]) walk(backward bool, visit func(T) bool) bool {
	for e != nil {
		near, far := e.left, e.right
		if backward {
			near, far = far, near
		}
		if near.walk(backward, visit) || visit(e.item) {
			return true
		}
		e = far
	}
	return false
}

func (e *Entry[T]) search(suits func(*Summary) bool, visit func(T) bool) bool {
	for ; e != nil && suits(&e.all); e = e.right {
		if e.left.search(suits, visit) || suits(&e.own) && visit(e.item) {
			return true
		}
	}
	return false
}

func (t *Tree[T]) inOrder(e *Entry[T]) bool {
	after, before := e.right, e.left
	for after != nil && after.left != nil {
		after = after.left
	}
	for at := e; after == nil && at.parent != nil; at = at.parent {
		if at.parent.left == at {
			after = at.parent
		}
	}
	if after != nil && e.item.Compare(after.item) > 0 {
		return false
	}
	for before != nil && before.right != nil {
		before = before.right
	}
	for at := e; before == nil && at.parent != nil; at = at.parent {
		if at.parent.right == at {
			before = at.parent
		}
	}
	return before == nil || before.item.Compare(e.item) < 0
}

// raise rotates an entry above its parent.
func (t *Tree[T]) raise(e *Entry[T]) {
	parent := e.parent
	t.replace(parent, e)
	var moved *Entry[T]
	if parent.left == e {
		moved = e.right
		parent.left, e.right = moved, parent
	} else {
		moved = e.left
		parent.right, e.left = moved, parent
	}
	if moved != nil {
		moved.parent = parent
	}
	parent.parent, e.all = e, parent.all
	parent.refresh()
}

// replace hangs with where e hangs.
func (t *Tree[T]) replace(e, with *Entry[T]) {
	switch {
	case e.parent == nil:
		t.root = with
	case e.parent.left == e:
		e.parent.left = with
	default:
		e.parent.right = with
	}
	if with != nil {
		with.parent = e.parent
	}
}

func (e *Entry[T]) refreshUp() {
	for e != nil && e.refresh() {
		e = e.parent
	}
}

// refresh sums up a subtree from its children, and reports a change.
func (e *Entry[T]) refresh() bool {
	all := e.own
	if e.left != nil {
		all.include(&e.left.all)
	}
	if e.right != nil {
		all.include(&e.right.all)
	}
	changed := all != e.all
	e.all = all
	return changed
}

func (s *Summary) include(other *Summary) {
	if s.Mask |= other.Mask; other.Sketch[0] != 0 || other.Sketch[1]|other.Sketch[2] != 0 {
		s.Sketch.Raise(&other.Sketch)
	}
}
