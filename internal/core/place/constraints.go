package place

import (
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
