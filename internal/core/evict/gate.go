package evict

import (
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Ruling is the gate's answer about some pods that would go together.
type Ruling struct {
	// Protected is set if they may not go. Until is when that ends by itself, in microseconds, or 0.
	Protected bool
	Until     int64
	// Breaks counts those that would go against a disruption budget. Such victims are a last resort.
	Breaks int
}

// Judge is the one gate of what protects a pod. It rules on some pods as the next victims.
func (s *Selection) Judge(pods ...*ledger.Pod) Ruling {
	var ruling Ruling
	var spent spending
	for _, pod := range pods {
		refusal := s.refusals[pod]
		if !s.Evictable(pod) || s.shields(pod) || refusal != nil && !refusal.byBudget {
			return Ruling{Protected: true}
		}
		if s.breaks(pod, &spent) {
			ruling.Breaks++
		}
	}
	if until := s.safeUntil(pods); until > s.ledger.Now() {
		return Ruling{Protected: true, Until: until}
	}
	ruling.Protected = ruling.Breaks > 0 && s.ledger.Config().Preemption.StrictBudgets
	return ruling
}

// shields reports that a pod has been promised never to be preempted.
func (s *Selection) shields(pod *ledger.Pod) bool {
	return pod.Unevictable() && s.purpose == ForPreemption
}

// safeUntil is when the minimum runtime of some pods of one queue ends, or 0. It runs from the
// start of the first, or a gang could stay safe by replacing a member now and then.
func (s *Selection) safeUntil(pods []*ledger.Pod) int64 {
	if len(pods) == 0 || s.purpose != ForPreemption {
		return 0
	}
	least := pods[0].Seat().Leaf.Settings().MinRuntime
	if least == 0 {
		return 0
	}
	began := pods[0].Began()
	for _, pod := range pods {
		began = min(began, pod.Began())
	}
	return began + least.Microseconds()
}

// Evictable reports whether a pod is of a kind, and in a state, to be a victim. Judge asks this first.
func (e *Evictor) Evictable(pod *ledger.Pod) bool {
	spec := pod.Spec()
	if spec.StandIn {
		m := e.gangs.MemberOf(pod)
		return pod.State() == ledger.Held && m != nil && m.Gang().Phase() >= gang.Started
	}
	return pod.State() == ledger.Running && pod.Seat() != nil && !spec.TrustedDaemon() && !spec.Critical
}

// Alike reports that the gate has nothing by which to tell two running pods of one application apart.
func (e *Evictor) Alike(a, b *ledger.Pod) bool {
	x, y := a.Spec(), b.Spec()
	switch {
	case len(e.budgets)+len(e.refusals) > 0, a.Unevictable() != b.Unevictable(),
		x.Daemon != y.Daemon || x.TenantDaemon != y.TenantDaemon || x.Critical != y.Critical:
		return false
	}
	return a.Seat() == nil || a.Seat().Leaf.Settings().MinRuntime == 0 || a.Began() == b.Began()
}

// Victims returns some pods as the next victims, and says which of them must be forced.
func (s *Selection) Victims(pods []*ledger.Pod) []Victim {
	var victims []Victim
	var spent spending
	for _, pod := range pods {
		victims = append(victims, Victim{Pod: pod, Force: s.breaks(pod, &spent)})
	}
	return victims
}

// spending is what some pods take of each budget.
type spending map[*DisruptionBudget]int

// breaks reports whether a pod would go against a disruption budget, after some spending. It adds the pod to that.
func (s *Selection) breaks(pod *ledger.Pod, spent *spending) bool {
	covering := s.budgets.covering(pod.Spec())
	breaks := s.refusals[pod] != nil || len(covering) > 1 // The API server evicts no pod under two.
	for _, b := range covering {
		if *spent == nil {
			*spent = spending{}
		}
		breaks = breaks || s.allowance(b) <= (*spent)[b]
		(*spent)[b]++
	}
	return breaks
}
