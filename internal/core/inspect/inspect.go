// Package inspect copies the engine's state for those outside the core.
//
// An Inspector and its cursors are used on the engine's goroutine, between two calls of the
// engine. What they return is values, which may be kept and read on any goroutine.
// The capacities of queues are as of the last step.
package inspect

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/nominee"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/reclaim"
	"github.com/allot-scheduler/allot/internal/core/reserve"
)

// Inspector reads one engine.
type Inspector struct {
	ledger       *ledger.Ledger
	placer       *place.Placer
	backlog      *backlog.Backlog
	reservations *reserve.Reservations
	gangs        *gang.Gangs
	reclaimer    *reclaim.Reclaimer
	explainer    *explain.Explainer
	nominees     *nominee.Nominees
}

// New returns an inspector.
func New(
	l *ledger.Ledger, placer *place.Placer, b *backlog.Backlog, reservations *reserve.Reservations,
	gangs *gang.Gangs, reclaimer *reclaim.Reclaimer, explainer *explain.Explainer, nominees *nominee.Nominees,
) Inspector {
	return Inspector{l, placer, b, reservations, gangs, reclaimer, explainer, nominees}
}

// Config is the configuration in force.
func (i Inspector) Config() *queue.Config { return i.ledger.Config() }

// Counts are the sizes of the engine's state.
type Counts struct {
	Nodes, Applications int
	Waiting, Placed     int   // pods and stand-ins
	Started             int64 // applications
	// Resizes counts the times that the capacities of all queues have been worked out.
	Resizes uint64
	// NodesVisited counts the nodes that searches for room have looked at.
	NodesVisited int64
	// Work counts all that the engine has done, in looks at a node, a pod, a line or a queue.
	Work int64
}

// Counts returns the sizes of the engine's state, at no cost.
func (i Inspector) Counts() Counts {
	l := i.ledger
	placed := l.Counts().Placed
	return Counts{
		Nodes: l.Nodes().Len(), Applications: len(l.Applications()), Waiting: len(l.Pods()) - placed, Placed: placed,
		Started: l.Tree().Root.Started, Resizes: l.Tree().Resizes, NodesVisited: l.Nodes().Visited, Work: l.Work().Total() + l.Nodes().Visited,
	}
}

// Decayed returns the decayed usage of queues and users.
func (i Inspector) Decayed() []queue.Decayed { return i.ledger.Tree().Decayed() }

// Balances returns how each budget stands.
func (i Inspector) Balances() []reason.Balance { return i.ledger.Tree().Balances() }

// AwaitsBudget reports whether any pod waits for a budget.
func (i Inspector) AwaitsBudget() bool { return i.ledger.Tree().AwaitsBudget() }

// Now is the latest time that the engine has been given.
func (i Inspector) Now() time.Time { return time.UnixMicro(i.ledger.Now()) }

// AwaitsWindow reports whether a window's start or end may let waiting work start.
func (i Inspector) AwaitsWindow() bool { return i.reclaimer.AwaitsWindow() }
