package ledger

import (
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// State is where a pod is on its way.
type State uint8

// The states.
const (
	Gone    State = iota // not in the ledger
	Away                 // lifted off its node by a trial
	Waiting              // for a node
	Held                 // has room that is kept for it, and is not being bound yet
	Binding              // has room; the API server has not confirmed it
	Running              // is bound
	Leaving              // is bound, and has been told to go
)

// Placed reports whether a pod in this state takes room.
func (s State) Placed() bool { return s >= Held }

// countsAs makes no difference between the states that no total tells apart.
func (s State) countsAs() State {
	if s == Binding {
		return Running
	}
	return s
}

// Standing is all that decides which totals count a pod. It is only ever handed out as a copy.
type Standing struct {
	Spec *PodSpec
	Size *Size
	Node *node.Node // nil unless placed
	// Devices is nil unless it is placed on a node with Devices, and asks for some.
	Devices node.Assignment
	App     *Application // nil for a foreign pod, and for one that waits with a Problem
	Seat    *queue.Seat  // nil while its application has no queue
	Pool    int          // its node's, or while it waits the one that it would go to first
	// End is the time by which a placed pod will have gone; 0 if that is not known.
	End int64
	// Likely is when it is expected to have gone; 0 if there is no telling.
	Likely int64
	// Stuck is set while reservations do not count on it to end.
	Stuck bool
	State State
	// Unevictable is set for a pod that is never preempted. It does not change while the pod has room.
	Unevictable bool
	// remnant is set while a trial has lifted all of the pod but its Remnant.
	remnant bool
}

// parts yields the parts of queue.Used that a placed pod is in.
func (s *Standing) parts(yield func(queue.Kind) bool) {
	is := [...]bool{
		queue.Held: s.State == Held, queue.Leaving: s.State == Leaving,
		queue.Unevictable: s.Unevictable, queue.WithDevices: s.Size.Devices && s.State != Leaving,
	}
	for kind := queue.Held; int(kind) < len(is); kind++ {
		if is[kind] && !yield(kind) {
			return
		}
	}
}

func (s *Standing) fixed() bool { return s.End == 0 && (s.Spec.Foreign || s.Spec.TrustedDaemon()) }

func (s *Standing) stay() node.Stay {
	if s.fixed() {
		return node.Stay{Fixed: true}
	}
	return node.Stay{End: s.Likely, Lasting: s.lasting(), Leaving: s.State == Leaving}
}

// nodeName is where the constraints see the pod.
func (s *Standing) nodeName() string {
	if s.Node == nil || s.remnant {
		return ""
	}
	return s.Node.Name
}

// inPool returns the standing with the pool that its node or its seat implies.
func (s Standing) inPool() Standing {
	switch {
	case s.Node != nil:
		s.Pool = s.Node.Pool
	case s.Seat != nil:
		s.Pool = s.Seat.FirstPool()
	default:
		s.Pool = 0
	}
	return s
}

func (s *Standing) sameInApplication(other *Standing) bool {
	if s.App != other.App || s.Size != other.Size || s.Pool != other.Pool || s.State.countsAs() != other.State.countsAs() || s.Unevictable != other.Unevictable {
		return false
	}
	return s.App == nil || s.Spec == other.Spec || s.Spec.Priority == other.Spec.Priority && s.Spec.Driver == other.Spec.Driver
}

// SameUsage reports whether the pod counts in applications and queues as it did before the move.
func (c *Change) SameUsage() bool {
	return c.From.Seat == c.Pod.Seat() && c.From.sameInApplication(&c.Pod.standing)
}
