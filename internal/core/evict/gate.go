package evict

import (
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Ruling is the gate's answer about some pods that would go together.
type Ruling struct {
	// Protected is set if they may not go.
	Protected bool
	// Breaks counts those that would go against a disruption budget. Such victims are a last resort.
	Breaks int
}

// Judge is the one gate of what protects a pod. It rules on some pods as the next victims.
func (s *Selection) Judge(pods ...*ledger.Pod) Ruling {
	var ruling Ruling
	var spent spending
	for _, pod := range pods {
		refusal := s.refusals[pod]
		if !s.Evictable(pod) || refusal != nil && !refusal.byBudget {
			return Ruling{Protected: true}
		}
		if s.breaks(pod, &spent) {
			ruling.Breaks++
		}
	}
	ruling.Protected = ruling.Breaks > 0 && s.ledger.Config().Preemption.StrictBudgets
	return ruling
}

// Evictable reports whether a pod is of a kind, and in a state, to be a victim. Judge asks this first.
func (e *Evictor) Evictable(pod *ledger.Pod) bool {
	if pod.Spec().StandIn {
		m := e.gangs.MemberOf(pod)
		return pod.State() == ledger.Held && m != nil && m.Gang().Phase() >= gang.Started
	}
	return pod.State() == ledger.Running && pod.Seat() != nil && !pod.Spec().Daemon
}

// Alike reports that the gate has nothing by which to tell two running pods of one application apart.
func (e *Evictor) Alike(a, b *ledger.Pod) bool {
	return len(e.budgets)+len(e.refusals) == 0 && a.Spec().Daemon == b.Spec().Daemon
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
