package backlog

import (
	"cmp"
	"iter"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// waiter is a pod in the backlog: in a batch, or aside while something of its own keeps it from being tried.
type waiter struct {
	pod     *ledger.Pod
	created int64
	batch   *Batch // nil if it is aside
	inBatch order.Entry[*waiter]
	inAside int32
}

// Compare puts the older first.
func (w *waiter) Compare(other *waiter) int {
	if w.created != other.created {
		return cmp.Compare(w.created, other.created)
	}
	return ledger.ByAge(w.pod, other.pod)
}

func (w *waiter) lead() order.Lead { return order.Named(order.OfInt(w.created), w.pod.Spec().Name) }

func indexInAside(w *waiter) *int32 { return &w.inAside }

// File puts a pod where it now belongs. Moves in the ledger need no call; a change
// in its application's hindrance or in what Context.TermsOf returns does.
func (b *Backlog) File(p *ledger.Pod) {
	w := b.waiters.Get(p)
	terms, where := b.belongs(p)
	if w != nil && w.isAt(where, terms) {
		return
	}
	if w != nil {
		b.unfile(w)
	}
	if where == nowhere {
		b.waiters.Delete(p)
		return
	}
	if w == nil {
		w = &waiter{pod: p, created: p.Spec().Created}
		b.waiters.Set(p, w)
	}
	if where == aside {
		b.aside.Add(w, indexInAside)
	} else {
		b.join(w, shapeOf(p, terms))
	}
}

// whereabouts is where a pod belongs.
type whereabouts uint8

const (
	nowhere whereabouts = iota
	aside
	inLine
)

func (b *Backlog) belongs(p *ledger.Pod) (place.Terms, whereabouts) {
	switch {
	case p.State() != ledger.Waiting:
		return place.Terms{}, nowhere
	case p.App() == nil || p.App().Hindrance() != nil:
		return place.Terms{}, aside
	case p.Seat() == nil:
		return place.Terms{}, nowhere // It is about to get one.
	}
	terms, hindrance := b.context.TermsOf(p)
	if hindrance != nil {
		return terms, aside
	}
	return terms, inLine
}

func (w *waiter) isAt(where whereabouts, terms place.Terms) bool {
	if w.batch == nil {
		return where == aside
	}
	return where == inLine && w.batch.group.app == w.pod.App() && w.batch.shape == shapeOf(w.pod, terms)
}

func (b *Backlog) unfile(w *waiter) {
	t := w.batch
	if t == nil {
		b.aside.Remove(w, indexInAside)
		return
	}
	t.waiters.Remove(&w.inBatch)
	t.count--
	t.version++
	w.batch = nil
	b.staleBatch(t)
}

// LineOf returns the line that a pod waits in, or nil.
func (b *Backlog) LineOf(p *ledger.Pod) *Line {
	if w := b.waiters.Get(p); w != nil && w.batch != nil {
		return w.batch.line
	}
	return nil
}

// Aside yields the waiting pods that are in no line, each with its Hindrance.
func (b *Backlog) Aside() iter.Seq2[*ledger.Pod, *reason.Reason] {
	return func(yield func(*ledger.Pod, *reason.Reason) bool) {
		for _, w := range b.aside {
			hindrance, _ := b.Hindrance(w.pod)
			if !yield(w.pod, hindrance) {
				return
			}
		}
	}
}

// AsidePods returns a new slice of those pods.
func (b *Backlog) AsidePods() []*ledger.Pod {
	pods := make([]*ledger.Pod, len(b.aside))
	for i, w := range b.aside {
		pods[i] = w.pod
	}
	return pods
}

// Hindrance reports whether a pod is aside, and returns what keeps it out of line. That is nil for a pod with a Problem.
func (b *Backlog) Hindrance(p *ledger.Pod) (hindrance *reason.Reason, aside bool) {
	if w := b.waiters.Get(p); w == nil || w.batch != nil {
		return nil, false
	}
	if p.App() == nil {
		return nil, true
	}
	_, own := b.context.TermsOf(p)
	return cmp.Or(p.App().Hindrance(), own), true
}
