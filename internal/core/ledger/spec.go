package ledger

import (
	"cmp"
	"strings"
	"time"
	"unique"
	"unsafe"

	"github.com/allot-scheduler/allot/internal/resource"
)

// PodSpec is a pod as the cluster describes it. It is not changed once given.
type PodSpec struct {
	// What every decision reads comes first, within HotBytes.
	Priority int32
	Driver   bool
	Daemon   bool
	Foreign  bool // another scheduler's: it takes room and no quota
	Meek     bool // it never preempts
	// StandIn is set by the core on the records that it makes for members that do
	// not exist yet. Each has its own UID and Name, and the Ref of the spec that
	// it was copied from.
	StandIn bool
	// Enforced says that the cluster ends the pod at its Bound, which else is
	// only its owner's word.
	Enforced bool
	// Reluctant says that the pod has opted out of preemption, and goes last.
	Reluctant bool
	Created   int64 // microseconds since 1970; it never changes
	Class     Class
	// Bound is the longest that the pod runs, with the time that it takes to
	// stop; 0 if that is not known.
	Bound time.Duration
	// Deleted is set for a bound pod that is terminating: the end of its grace
	// period, in microseconds.
	Deleted int64
	// Member is nil for a pod that is in no gang but its own.
	Member *Membership

	Node                 string // where it is bound, if it is
	UID, Name, Namespace string
	Request              resource.List
	Claim                Claim
	// Selector has labels that the pod's node must have. It tells which pool the
	// pod is meant for while no node suits it; the constraints enforce it.
	Selector map[string]string

	// Near has the node labels in which the pod must agree with some others. The constraints enforce that too.
	Near []string

	// Began is when a bound pod started, in microseconds. With 0 it is when the
	// engine first saw it placed.
	Began int64
	// Grace is how long the pod may take to go once it is told to.
	Grace time.Duration

	// Problem says why the pod cannot be scheduled as it is.
	Problem string
	// Ref is the caller's own object, for its constraints and its writers.
	Ref any
}

// HotBytes is how much of a PodSpec a plain decision reads.
const HotBytes = unsafe.Offsetof(PodSpec{}.Namespace)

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

// AnyNode is the Class of a stand-in of which nothing is known but its size. The constraints are not asked about it.
var AnyNode = Class{Nodes: unique.Make("any node")}

// Fast reports whether the class takes the fast path.
func (c *Class) Fast() bool { return c.Peers == unique.Handle[string]{} }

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
