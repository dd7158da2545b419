package ledger

import (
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
	Waiting              // for a node
	Binding              // has room; the API server has not confirmed it
	Running              // is bound
	Leaving              // is bound, and has been told to go
)

// Placed reports whether a pod in this state takes room.
func (s State) Placed() bool { return s >= Binding }

// Standing is all that decides which totals count a pod.
type Standing struct {
	Spec  *PodSpec
	Size  *Size
	Node  *node.Node   // nil unless placed
	App   *Application // nil for a foreign pod, and for one that waits with a Problem
	Seat  *queue.Seat  // nil while its application has no queue
	Pool  int          // its node's, or while it waits the one that it would go to first
	State State
}

// Pod is the one record of a pod, from its request to the end of its allocation.
type Pod struct {
	// Standing changes only through Ledger.move.
	Standing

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

	inAll, inApp, inNode int32
}

// Setback is what a pod remembers of failed binds.
type Setback struct {
	Failures int
	Node     string // to be tried last
	Reason   *reason.Reason
	Retry    *order.Timer // the pod is passed over until this has run
}

func placeInAll(p *Pod) *int32  { return &p.inAll }
func placeInApp(p *Pod) *int32  { return &p.inApp }
func placeInNode(p *Pod) *int32 { return &p.inNode }
