package reclaim

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Any change may let a search for victims succeed that has failed. The lines then search again in turn: so many in each
// review, shared equally among the leaves, and more for each that succeeds. A leaf's many claims so delay only its own.
const (
	retriesInReview   = 32
	retriesPerSuccess = 2
)

// retries are the lines whose last search has failed.
type retries struct {
	byLeaf map[*queue.Queue]*failures
	leaves []*failures // some may be empty
	// Failures are numbered. Those up to changedAt have come before the last change.
	failed, changedAt uint64
	turns             uint64 // reviews
}

// failures are those of one leaf, the oldest first.
type failures struct {
	leaf  *queue.Queue
	turn  uint64 // the last review in which it has had one
	lines order.Tree[*tries]
}

// Compare orders lines by their last failure.
func (t *tries) Compare(other *tries) int { return cmp.Compare(t.failure, other.failure) }

func (r *retries) add(t *tries) {
	leaf := t.line.Request().Seat.Leaf
	f := r.byLeaf[leaf]
	if f == nil {
		f = &failures{leaf: leaf, turn: r.turns}
		r.byLeaf[leaf] = f
		r.leaves = append(r.leaves, f)
	}
	r.failed++
	t.failure = r.failed
	t.among = f
	f.lines.Put(&t.inFailures, t, order.Lead{First: t.failure}, &order.Summary{})
}

func (t *tries) leaveFailures() {
	if t.among != nil {
		t.among.lines.Remove(&t.inFailures)
		t.among = nil
	}
}

// next returns up to some of a leaf's lines that have failed before the last change, and whether there are more. The failures may be nil.
func (r *retries) next(f *failures, most int) (lines []*tries, more bool) {
	if f == nil {
		return nil, false
	}
	f.lines.Walk(false, func(t *tries) bool {
		if t.failure > r.changedAt {
			return true
		}
		more = len(lines) == most
		if !more {
			lines = append(lines, t)
		}
		return more
	})
	return lines, more
}

// inReview returns the lines whose turn it is, and whether any are left for the next review.
func (r *retries) inReview() (all []*tries, more bool) {
	r.leaves = slices.DeleteFunc(r.leaves, func(f *failures) bool {
		if f.lines.Empty() {
			delete(r.byLeaf, f.leaf)
		}
		return f.lines.Empty()
	})
	owed := slices.DeleteFunc(slices.Clone(r.leaves), func(f *failures) bool { return f.lines.First().failure > r.changedAt })
	slices.SortFunc(owed, func(a, b *failures) int {
		return cmp.Or(cmp.Compare(a.turn, b.turn), a.lines.First().Compare(b.lines.First()))
	})
	served := owed[:min(len(owed), retriesInReview)]
	r.turns++
	more = len(served) < len(owed)
	for _, f := range served {
		lines, left := r.next(f, retriesInReview/max(len(served), 2))
		all = append(all, lines...)
		more = more || left
		f.turn = r.turns
	}
	return all, more
}
