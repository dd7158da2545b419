package core

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Event is something that has happened. Events are facts: none is refused, and
// one about something unknown or past changes nothing.
type Event interface{ apply(*Engine) }

// PodSet says that a pod is new or has changed.
type PodSet struct{ Pod *ledger.PodSpec }

func (v PodSet) apply(e *Engine) { e.setPod(v.Pod) }

func (e *Engine) setPod(spec *ledger.PodSpec) {
	if spec.Foreign && spec.Node == "" {
		return
	}
	if spec.Foreign {
		e.nominees.Remove(spec.UID)
	}
	p := e.ledger.Pod(spec.UID)
	spec = ledger.AsGranted(p, spec)
	var before *ledger.PodSpec
	if p != nil {
		before = p.Spec()
	}
	p = e.ledger.Record(p, spec, e.applications.For(p, spec))
	e.gangs.Enrol(p, before)
	e.applications.Described(p)
}

// PodGone says that a pod has finished or was deleted.
type PodGone struct {
	UID string
	// Succeeded is set for a pod that has done its work. It is not for one that was told to stop, however that exits.
	Succeeded bool
	// Failed is set for one that has failed by itself. Only observers read it.
	Failed bool
}

func (v PodGone) apply(e *Engine) {
	e.nominees.Remove(v.UID)
	if p := e.ledger.Pod(v.UID); p != nil && !p.Spec().StandIn {
		e.gangs.Finished(p, v.Succeeded)
		e.ledger.Remove(p)
	}
}

// Nominated says that another scheduler is clearing a node for a pod of its own.
type Nominated struct {
	Pod  *ledger.PodSpec
	Node string
}

func (v Nominated) apply(e *Engine) { e.nominees.Set(v.Pod, v.Node) }

// NominationGone undoes a Nominated.
type NominationGone struct{ UID string }

func (v NominationGone) apply(e *Engine) { e.nominees.Remove(v.UID) }

// GangSet declares a gang that needs no pod to exist, or gives the latest of it. Each of its roles has a template, and some role a minimum.
type GangSet struct{ Gang *ledger.GangSpec }

func (v GangSet) apply(e *Engine) {
	if e.gangs.Redeclare(v.Gang) {
		return
	}
	first := v.Gang.StandIn("", v.Gang.Declaration.Roles[0].Template)
	e.gangs.Declare(e.applications.For(nil, first), v.Gang)
}

// GangGone undoes a GangSet.
type GangGone struct{ Gang *ledger.GangSpec }

func (v GangGone) apply(e *Engine) { e.gangs.Withdraw(v.Gang) }

// WorkloadOver says that the workload of an application has ended, is suspended or is deleted.
// Pods say so too, but a gang that is between two stages has none.
type WorkloadOver struct{ Namespace, Application string }

func (v WorkloadOver) apply(e *Engine) {
	e.gangs.WorkloadOver(e.ledger.Application(v.Namespace, v.Application))
}

// NodeSet says that a node is new or has changed.
type NodeSet struct{ Node *node.Spec }

func (v NodeSet) apply(e *Engine) {
	n := e.ledger.SetNode(v.Node)
	e.backlog.Gained(n)
	e.gangs.CheckHolds(n)
	e.reservations.Changed()
	e.reclaimer.NodeChanged(n)
}

// NodeGone says that a node was deleted. Its pods stay counted until they go.
type NodeGone struct{ Name string }

func (v NodeGone) apply(e *Engine) {
	if n := e.ledger.Nodes().Lookup(v.Name); n != nil {
		e.ledger.RemoveNode(n)
		e.gangs.CheckHolds(n)
		e.reservations.Changed()
	}
}

// NamespaceSet gives a namespace's annotations.
type NamespaceSet struct{ Namespace *queue.Namespace }

func (v NamespaceSet) apply(e *Engine) { e.applications.SetNamespace(v.Namespace) }

// NamespaceGone says that a namespace was deleted.
type NamespaceGone struct{ Name string }

func (v NamespaceGone) apply(e *Engine) { e.applications.RemoveNamespace(v.Name) }

// ResourceQuotaSet says what more a namespace's ResourceQuotas allow its pods to ask for. With nil there is no limit.
type ResourceQuotaSet struct {
	Namespace string
	Left      resource.List
}

func (v ResourceQuotaSet) apply(e *Engine) { e.gangs.SetResourceQuota(v.Namespace, v.Left) }

// Configured replaces the configuration.
type Configured struct{ Config *queue.Config }

func (v Configured) apply(e *Engine) {
	e.reservations.EndAll()
	e.ledger.Reconfigure(v.Config)
	e.placer.Reset()
	e.backlog.Reset()
	e.preempter.Reset()
	e.reclaimer.Reconfigured()
	for _, n := range slices.Collect(e.ledger.Nodes().All()) {
		e.gangs.CheckHolds(n)
	}
	e.applications.Reconfigured()
}

// Outcome is the answer to one member of a Start. While the answer is unclear,
// none is given, and the pod keeps its room.
type Outcome struct {
	UID     string
	Attempt uint64
	Failure string // empty if the pod was bound
}

func (v Outcome) apply(e *Engine) {
	p := e.binder.Awaiting(v.UID, v.Attempt)
	switch {
	case p == nil:
	case v.Failure == "":
		e.binder.Succeeded(p)
	default:
		e.binder.Failed(p, v.Failure, e.gangs.Retry)
		e.gangs.BindFailed(p)
	}
}

// GroupsFound is the answer to a Lookup.
type GroupsFound struct {
	decision.Lookup
	Groups  []string
	Failure string // empty if the look-up worked
}

func (v GroupsFound) apply(e *Engine) { e.applications.Found(v.Lookup, v.Groups, v.Failure) }

// DisruptionBudgetSet says that a disruption budget is new or has changed.
type DisruptionBudgetSet struct{ Budget *evict.DisruptionBudget }

func (v DisruptionBudgetSet) apply(e *Engine) {
	e.evictor.SetBudget(v.Budget)
	e.reclaimer.Changed()
}

// DisruptionBudgetGone says that a disruption budget was deleted.
type DisruptionBudgetGone struct{ Namespace, Name string }

func (v DisruptionBudgetGone) apply(e *Engine) {
	e.evictor.RemoveBudget(v.Namespace, v.Name)
	e.reclaimer.Changed()
}

// Spared says that a victim of an Evict for a preemption stays.
type Spared struct {
	UID string
	// Refusal is why the cluster would not let it go. It is empty if the pod
	// stays only because another victim does.
	Refusal string
	Budget  bool // the refusal is a disruption budget's
}

func (v Spared) apply(e *Engine) { e.reclaimer.Spared(v.UID, v.Refusal != "", v.Budget) }
