package ledger

import (
	"cmp"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// State is where a pod is on its way.
type State uint8

// The states.
const (
	Gone    State = iota // not in the ledger
	Away                 // lifted off its node by a trial
	Waiting              // for a node
	Held                 // has room and is not being bound: a hold, or a preemptor whose victims are leaving
	Binding              // has room; the API server has not confirmed it
	Running              // is bound
	Leaving              // is bound, and has been told to go
)

// Placed reports whether a pod in this state takes room.
func (s State) Placed() bool { return s >= Held }

// Standing is all that decides which totals count a pod.
type Standing struct {
	Spec *PodSpec
	Size *Size
	Node *node.Node   // nil unless placed
	App  *Application // nil for a foreign pod, and for one that waits with a Problem
	Seat *queue.Seat  // nil while its application has no queue
	Pool int          // its node's, or while it waits the one that it would go to first
	// End is the time by which a placed pod will have gone, in microseconds; 0 if that is not known.
	End   int64
	State State
}

// Fixed reports that a placed pod is not expected ever to end.
func (s *Standing) Fixed() bool { return s.End == 0 && (s.Spec.Foreign || s.Spec.Daemon) }

func (s *Standing) stay() node.Stay {
	if s.Fixed() {
		return node.Stay{Fixed: true}
	}
	return node.Stay{End: s.End, Leaving: s.State == Leaving}
}

// Pod is the one record of a pod, from its request to the end of its allocation.
type Pod struct {
	// Standing changes only through Ledger.move.
	Standing

	// Part is nil for a pod that is in no gang but its own.
	Part *Part
	// Since is when the pod was last given room, in microseconds.
	Since int64
	// Attempt tells the outcomes of one decision from those of any other.
	Attempt uint64
	// Setback is set while the pod's last bind has failed.
	Setback *Setback
	// Told is the last reason that was reported for the pod.
	Told *reason.Reason
	// Backlog and Position belong to package backlog.
	Backlog  any
	Position int
	// Mirror belongs to the ledger's Mirror.
	Mirror any

	ending                          order.Entry[*Pod]
	inAll, inApp, inNode, inLeaving int32
	// LentBy is the UID of the pod whose reserved room this one was let onto, because it would end in time.
	LentBy string
	// Chosen and Returned belong to package preempt.
	Chosen, Returned bool
}

// Compare orders pods by their End.
func (p *Pod) Compare(other *Pod) int {
	if p.End != other.End {
		return cmp.Compare(p.End, other.End)
	}
	return strings.Compare(p.Spec.UID, other.Spec.UID)
}

// BackingOff reports whether the pod is passed over after a failed bind.
func (p *Pod) BackingOff() bool { return p.Setback != nil && p.Setback.Retry.Pending() }

// Setback is what a pod remembers of failed binds.
type Setback struct {
	Failures int
	Node     string // to be tried last
	Reason   *reason.Reason
	Retry    *order.Timer // the pod is passed over until this has run
}

func placeInAll(p *Pod) *int32     { return &p.inAll }
func placeInApp(p *Pod) *int32     { return &p.inApp }
func placeInNode(p *Pod) *int32    { return &p.inNode }
func placeInLeaving(p *Pod) *int32 { return &p.inLeaving }
