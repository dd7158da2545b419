package ledger

import (
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Listener hears the stream of what has happened to allot's own pods and their
// applications. It hears of no trial and no stand-in. Entries point only at what
// never changes, so they may be kept, and read on any goroutine.
type Listener interface {
	Pod(PodEntry)
	Application(ApplicationEntry)
}

// PodKind says what has happened to a pod.
type PodKind uint8

// The kinds. The first entry of a pod is Requested or Allocated, and the last Withdrawn or Released.
const (
	Requested  PodKind = iota + 1 // it waits for a node
	Allocated                     // it is bound
	Resized                       // its request has changed
	Reassigned                    // it counts in another seat or pool
	Released                      // it has left its node
	Withdrawn                     // it has gone, or left its application, without having been bound
)

// PodEntry is one thing that has happened to a pod.
type PodEntry struct {
	Kind PodKind
	Time int64
	Pod  *PodSpec
	// Application is a serial. Its first entry has come before, and its last comes after.
	Application uint64
	// Before is how the pod counted until now, and After how it does from now on.
	// Each is zero if it did not count, or does not.
	Before, After Charge
	// Cause is set for a pod that is released after allot has evicted it.
	Cause *reason.Reason
}

// Charge is what a pod counts for, and against whom.
type Charge struct {
	Request resource.List
	// Node and Began are zero for a pod that is not bound.
	Node      string
	Began     int64
	Pool      string
	Namespace string
	Account
}

// Account is whom an application counts against. It is zero while that has no queue.
type Account struct {
	Queue *queue.Identity
	User  string
	Group string // that limits count it under, if any
}

// ApplicationEntry says that an application is new, or has changed its phase or its account, or has ended.
type ApplicationEntry struct {
	Time      int64
	Serial    uint64
	First     *PodSpec
	Submitted int64
	Groups    []string
	Phase     Phase
	Hindrance *reason.Reason
	Account
	// Closed is set in its last entry, which has its final phase and the account that it had.
	Closed bool
}

func accountOf(seat *queue.Seat) Account {
	if seat == nil {
		return Account{}
	}
	return Account{Queue: seat.Leaf.Identity(), User: seat.User.Name, Group: seat.Group}
}

func entryOf(a *Application) ApplicationEntry {
	return ApplicationEntry{
		Serial: a.serial, First: a.first, Submitted: a.submitted, Groups: a.groups,
		Phase: a.Phase(), Hindrance: a.hindrance, Account: accountOf(a.seat),
	}
}
