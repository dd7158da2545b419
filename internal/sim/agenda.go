package sim

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/order"
)

// agenda has the pods that are due: running ones to end, and delayed ones to be asked for.
type agenda struct{ order.Heap[*appointment] }

type appointment struct {
	at     time.Duration
	serial uint64 // of the pod
	place  int
	pod    *pod // nil unless it is in the agenda
}

func (a *appointment) Compare(other *appointment) int {
	if a.at != other.at {
		return cmp.Compare(a.at, other.at)
	}
	return cmp.Compare(a.serial, other.serial)
}

func (a *appointment) Position() *int { return &a.place }

func (a *agenda) add(p *pod, at time.Duration) {
	p.due.at, p.due.pod = at, p
	a.Add(&p.due)
}

func (a *agenda) cancel(p *pod) {
	if p.due.pod != nil {
		a.Remove(&p.due)
		p.due.pod = nil
	}
}

func (a *agenda) next() time.Duration {
	if len(a.Heap) == 0 {
		return never
	}
	return a.Heap[0].at
}

func (a *agenda) pop() *pod {
	p := a.Heap[0].pod
	a.cancel(p)
	return p
}
