package core

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Event is something that has happened. Events are facts: none is refused, and
// one about something unknown or past changes nothing.
type Event interface{ apply(*Engine) }

// PodSet says that a pod is new or has changed.
type PodSet struct{ Pod *ledger.PodSpec }

// PodGone says that a pod has finished or was deleted.
type PodGone struct{ UID string }

// NodeSet says that a node is new or has changed.
type NodeSet struct{ Node *node.Spec }

// NodeGone says that a node was deleted. Its pods stay counted until they go.
type NodeGone struct{ Name string }

// NamespaceSet gives a namespace's annotations.
type NamespaceSet struct{ Namespace *queue.Namespace }

// NamespaceGone says that a namespace was deleted.
type NamespaceGone struct{ Name string }

// Configured replaces the configuration.
type Configured struct{ Config *queue.Config }

// Outcome is the answer to one member of a Start. While the answer is unclear,
// none is given, and the pod keeps its room.
type Outcome struct {
	UID     string
	Attempt uint64
	Failure string // empty if the pod was bound
}

// GroupsFound is the answer to a Lookup.
type GroupsFound struct {
	Lookup
	Groups  []string
	Failure string // empty if the look-up worked
}

// BudgetSet says that a disruption budget is new or has changed.
type BudgetSet struct{ Budget *preempt.Budget }

// BudgetGone says that a disruption budget was deleted.
type BudgetGone struct{ Namespace, Name string }

// Spared says that a victim of an Evict for a preemption stays.
type Spared struct {
	UID string
	// Refusal is why the cluster would not let it go. It is empty if the pod
	// stays only because another victim does.
	Refusal string
	Budget  bool // the refusal is a disruption budget's
}

func (v PodSet) apply(e *Engine) { e.setPod(v.Pod) }

func (v PodGone) apply(e *Engine) {
	if p := e.ledger.Pod(v.UID); p != nil && !p.Spec.StandIn {
		e.removePod(p)
	}
}

func (v NodeSet) apply(e *Engine) {
	n := e.ledger.SetNode(v.Node)
	e.backlog.Gained(n)
	e.checkHolds(n)
	e.reserving.changes++
	e.claimsChanged(nil)
}

func (v NodeGone) apply(e *Engine) {
	if n := e.ledger.Nodes.Lookup(v.Name); n != nil {
		e.removeNode(n)
	}
}

func (v NamespaceSet) apply(e *Engine) { e.setNamespace(v.Namespace) }

func (v NamespaceGone) apply(e *Engine) { delete(e.namespaces, v.Name) }

func (v Configured) apply(e *Engine) { e.reconfigure(v.Config) }

func (v Outcome) apply(e *Engine) { e.concludeBind(v) }

func (v GroupsFound) apply(e *Engine) { e.foundGroups(v) }

func (v BudgetSet) apply(e *Engine) {
	e.preempting.facts.Budgets.Set(v.Budget)
	e.claimsChanged(nil)
}

func (v BudgetGone) apply(e *Engine) {
	e.preempting.facts.Budgets.Remove(v.Namespace, v.Name)
	e.claimsChanged(nil)
}

func (v Spared) apply(e *Engine) { e.spared(v) }
