package place

import (
	"iter"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Constraints answers what the core cannot know: where a pod may run, apart
// from room and quota. Pods of one class must get the same answers. All calls
// come from the engine's goroutine.
type Constraints interface {
	ledger.Mirror

	// Rate says what a pod makes of a node, whatever runs there. The answer is
	// cached for the pod's Class.Nodes until the node is set again.
	Rate(pod *ledger.PodSpec, n *node.Spec) node.Rating

	// Begin starts a trial for a pod whose Class.Peers is set. If it gives a
	// reason instead, no node will do until the class is woken.
	Begin(pod *ledger.PodSpec) (Trial, *reason.Reason)

	// TakeWoken returns the classes whose refusals may have been lifted since
	// the last call, in any order. Moves that were undone in between lift none.
	TakeWoken() []ledger.Class

	// TakeWork returns how many nodes and pods trials have read since the last call, beyond the nodes that they were asked about.
	TakeWork() int
}

// Trial is one pod's try against other pods, volumes and devices. It ends with
// Reserve, with Refused, or with an error.
type Trial interface {
	// Filter returns why the pod may not use a node, or nothing. An error
	// means that it could not be told.
	Filter(n *node.Spec) (string, error)
	// Region has every node that passes Filter, and as few others as can easily be told.
	Region() Region
	// Choices is how many nodes that pass Filter are worth giving to Best. It
	// is 1 if Best cannot tell them apart.
	Choices() int
	// Preferences is nil unless other pods may make one node better than another.
	Preferences() Preferences
	// Best returns the index of the first of the best among nodes that passed Filter.
	Best(nodes []*node.Spec) (int, error)
	// Reserve takes the pod's volumes and devices on a node that passed Filter.
	Reserve(n *node.Spec) error
	// Devices returns what Reserve took of the node's Devices. With nil the node chooses.
	Devices() node.Assignment
	// Undo gives back what Reserve took.
	Undo()
	// Refused says that no node was found. The class is woken when a refusal
	// that Filter gave may have been lifted.
	Refused()
}

// Preferences lead the search to the nodes that Trial.Best may favour, so that it need not be given them all.
type Preferences interface {
	// Ideal is true only of a node that no other can beat. The node has passed Filter.
	Ideal(n *node.Spec) bool
	// Weighed reports whether Best weighs unlike things against each other. Its choice then depends on the worse nodes that it is given too.
	Weighed() bool
	// Areas yields parts of the cluster, which between them have each node that passes Filter once.
	Areas() iter.Seq[*Area]
	// Liking tells the nodes of one area apart: higher is better. It depends only on the class, and on the
	// node's own pods, for as long as the area lasts. It is 0 for a node with no pods.
	Liking(n *node.Spec) int64
	// DrawnTo yields the name of every node whose Liking is above 0, and perhaps of others that the cluster has.
	DrawnTo() iter.Seq[string]
}

// Area is nodes that only their own pods make better or worse than each other, such as those of one zone.
// It is known by its address. It never changes, and is not yielded again once any node has been set or removed.
type Area struct{ Nodes []string }

// Anywhere is the Constraints under which every pod may run on every node.
type Anywhere struct{}

// Moved implements Constraints.
func (Anywhere) Moved(*ledger.PodSpec, string) {}

// Assigned implements Constraints.
func (Anywhere) Assigned(*ledger.PodSpec, node.Assignment) {}

// Rate implements Constraints.
func (Anywhere) Rate(*ledger.PodSpec, *node.Spec) node.Rating { return node.Rating{} }

// Begin implements Constraints.
func (Anywhere) Begin(*ledger.PodSpec) (Trial, *reason.Reason) { return nil, nil }

// TakeWoken implements Constraints.
func (Anywhere) TakeWoken() []ledger.Class { return nil }

// TakeWork implements Constraints.
func (Anywhere) TakeWork() int { return 0 }
