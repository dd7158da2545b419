package ledger

import (
	"cmp"
	"strings"
	"unique"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// PodSpec is a pod as the cluster describes it. It is not changed once given.
type PodSpec struct {
	// What every decision reads comes first, to share a cache line.
	Priority int32
	Driver   bool
	Daemon   bool
	Foreign  bool  // another scheduler's: it takes room and no quota
	Created  int64 // microseconds since 1970; it never changes
	Class    Class

	Name, UID, Namespace string
	Request              resource.List
	Node                 string // where it is bound, if it is
	Claim                Claim
	// Selector has labels that the pod's node must have. It tells which pool the
	// pod is meant for while no node suits it; the constraints enforce it.
	Selector map[string]string
	// Problem says why the pod cannot be scheduled as it is.
	Problem string
	// Ref is the caller's own object, for its constraints and its writers.
	Ref any
}

// Claim is what a pod says of its application. The oldest pod's claim holds.
type Claim struct {
	ID, Queue, User string
	Groups          []string // none means that they are to be resolved
}

// Class is what makes pods alike to the constraints. With its Size it is a
// pod's shape. The zero Class may run anywhere.
type Class struct {
	// Nodes stands for the constraints and preferences that depend on the node alone.
	Nodes unique.Handle[string]
	// Pinned names the only node that the pod may use, if there is one.
	Pinned string
	// Peers stands for those that depend on other pods, volumes or devices.
	// While it is zero, the pod takes the fast path.
	Peers unique.Handle[string]
}

// Fast reports whether the class takes the fast path.
func (c *Class) Fast() bool { return c.Peers == unique.Handle[string]{} }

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

// CompareAge is negative if s is older than other. The order is total.
func (s *PodSpec) CompareAge(other *PodSpec) int {
	if s.Created != other.Created {
		return cmp.Compare(s.Created, other.Created)
	}
	if c := strings.Compare(s.Name, other.Name); c != 0 {
		return c
	}
	return cmp.Or(strings.Compare(s.Namespace, other.Namespace), strings.Compare(s.UID, other.UID))
}

func placeInAll(p *Pod) *int32  { return &p.inAll }
func placeInApp(p *Pod) *int32  { return &p.inApp }
func placeInNode(p *Pod) *int32 { return &p.inNode }
