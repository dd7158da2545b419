// Package decision has what the engine asks its caller to do.
package decision

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Decision is something that the engine's caller must carry out. None is about a stand-in.
//
//sumtype:decl
type Decision interface{ decision() }

// Start binds the members of a gang. Each is answered with an Outcome.
type Start struct{ Members []Member }

// Member is one pod of a Start.
type Member struct {
	Pod     *ledger.PodSpec
	Node    string
	Devices node.Assignment
	Attempt uint64
	// Trial has the pod's reserved volumes and devices. It is nil on the fast path.
	Trial place.Trial

	// These are for Grant.
	Owner               *ledger.Owner
	Began               int64
	Lender              string
	Unevictable, InGang bool
	GangMinimum         int
}

// Grant is what is to be recorded on the pod as it is bound.
func (m *Member) Grant() ledger.Grant {
	return ledger.Grant{
		Application: m.Owner.Application, Queue: m.Owner.Queue, User: m.Owner.User, Group: m.Owner.Group,
		Began: m.Began, MaxRuntime: m.Pod.MaxRuntime, Lender: m.Lender, Unevictable: m.Unevictable, Driver: m.Pod.Driver,
		InGang: m.InGang, GangMinimum: m.GangMinimum,
	}
}

// Evict asks for running pods to be removed. The answer for each is PodGone.
type Evict struct {
	Victims []Victim
	Why     *reason.Reason
	// For is the first pod of the gang that the victims make way for, if there is
	// one. Then none should go unless all can, and each that stays is answered
	// with Spared. Without it, the caller keeps asking until they have gone.
	// For a gang that has no pods it is a stand-in, with the name of the workload.
	For *ledger.PodSpec
	// Observed means that nobody is to be evicted: this is only what would be done.
	Observed bool
}

// Victim is one pod of an Evict.
type Victim struct {
	Pod   *ledger.PodSpec
	Queue string
	// Force has the pod go even if a disruption budget forbids it.
	Force bool
}

// Fail asks for a waiting pod to be set to the phase Failed. The answer is PodGone.
type Fail struct {
	Pod *ledger.PodSpec
	Why *reason.Reason
}

// Warn asks for a pod's owner to be told of something that does not stop it.
type Warn struct {
	Pod *ledger.PodSpec
	Why *reason.Reason
}

// MarkFormed asks for a pod to be marked as a member of a gang that has formed. The
// mark comes back as Membership.Formed, and is all that a restart knows of it.
type MarkFormed struct{ Pod *ledger.PodSpec }

// Resume asks for the workload of a gang that stands to be resumed, since its room is held.
type Resume struct {
	Gang *ledger.GangSpec
	// Backoff is to be kept on the workload, for a restart.
	Backoff ledger.Backoff
}

// Suspend asks for the workload of a gang that stands to be suspended. None of its pods has room, and the gang waits again.
type Suspend struct {
	Gang    *ledger.GangSpec
	Why     *reason.Reason
	Backoff ledger.Backoff
}

// Lookup asks for a user's groups. Its answer is GroupsFound.
type Lookup struct {
	Resolver queue.Resolver
	User     string
}

func (*Start) decision()     {}
func (*Evict) decision()     {}
func (Fail) decision()       {}
func (Warn) decision()       {}
func (MarkFormed) decision() {}
func (Resume) decision()     {}
func (Suspend) decision()    {}
func (Lookup) decision()     {}
