package evict

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Company is the one rule of what a gang loses with a pod. It returns the gang that goes
// whole if the pod goes, or nil if the pod goes alone.
//
// A gang of equals goes whole rather than below its minimum. Any other gang
// goes whole with the pod that leads it, and else loses one pod at a time.
func (s *Selection) Company(pod *ledger.Pod) *gang.Gang {
	m := s.MemberOf(pod)
	if m == nil || s.shields(pod) {
		return nil
	}
	g := m.Gang()
	equals := g.Spec().Declaration.Indivisible
	if equals && s.Needed(pod) || !equals && s.Leads(pod) {
		return g
	}
	return nil
}

// Needed reports whether a pod's gang would be below its minimum without it and the victims so far.
func (s *Selection) Needed(pod *ledger.Pod) bool {
	m := s.MemberOf(pod)
	return m != nil && needed(m, s.lost[m.Role()])
}

// Indivisible reports whether a pod is in a gang of equals that would go whole with it, if it were the first victim.
func (e *Evictor) Indivisible(pod *ledger.Pod) bool {
	m := e.MemberOf(pod)
	return m != nil && m.Gang().Spec().Declaration.Indivisible && needed(m, 0)
}

func needed(m *gang.Member, lost int) bool {
	return m.Pod().Spec().StandIn || m.Role() != nil && m.Role().Surplus() <= lost
}

// MemberOf returns nil for a pod that is in no gang, or in one that has not started.
func (e *Evictor) MemberOf(pod *ledger.Pod) *gang.Member {
	if m := e.gangs.MemberOf(pod); m != nil && m.Gang().Underway() {
		return m
	}
	return nil
}

// Leads reports whether others depend on a pod: it is a driver, or the first of a gang that has none.
func (e *Evictor) Leads(pod *ledger.Pod) bool {
	if pod.Spec().Driver {
		return true
	}
	m := e.MemberOf(pod)
	if m == nil || m.Gang().Spec().UID != pod.Spec().UID {
		return false
	}
	return !slices.ContainsFunc(m.Gang().Members(), func(m *gang.Member) bool { return m.Pod().Spec().Driver })
}

// Rest returns the pods and holds that go when a gang goes whole with one of them. A member that
// cannot be evicted stays, since it would else shield more than its queue's guarantee has been charged for.
func (s *Selection) Rest(g *gang.Gang) []*ledger.Pod {
	var rest []*ledger.Pod
	for _, m := range g.Members() {
		p := m.Pod()
		if p.State().Placed() && p.State() != ledger.Leaving && !s.shields(p) {
			rest = append(rest, p)
		}
	}
	return rest
}

// ClaimsChargedTo returns the shared claims that a pod is charged for, among those that have any of some resources.
func (e *Evictor) ClaimsChargedTo(pod *ledger.Pod, of resource.Vector) []*ledger.SharedClaim {
	sharing := pod.Spec().Sharing
	if sharing == nil {
		return nil
	}
	matters := func(amount resource.Amount) bool {
		id, known := e.ledger.Names().Lookup(amount.Name)
		return known && of.At(id) > 0
	}
	return slices.DeleteFunc(slices.Clone(sharing.Borne), func(claim *ledger.SharedClaim) bool { return !slices.ContainsFunc(claim.Charge, matters) })
}

// SharersWith returns what else must go for some claims of some pods to come free: their users, the Company of those,
// and so on. It leaves out pods that are going anyway, and returns apart those that a plan has chosen or lifted already.
func (s *Selection) SharersWith(pods []*ledger.Pod, claimsOf func(*ledger.Pod) []*ledger.SharedClaim, chosen map[*ledger.Pod]bool) (more, taken []*ledger.Pod) {
	var all []*ledger.Pod
	seen := map[*ledger.Pod]bool{}
	add := func(pod *ledger.Pod) {
		switch {
		case seen[pod] || Going(pod, s.ledger.Now()):
		case chosen[pod] || pod.Lifted():
			taken = append(taken, pod)
		default:
			all = append(all, pod)
			s.Count(pod, 1) // The next member of its gang may be one too many.
		}
		seen[pod] = true
	}
	for _, pod := range pods {
		add(pod)
	}
	own := len(all)
	for i := 0; i < len(all); i++ { //nolint:intrange // The list grows meanwhile.
		var sharers []*ledger.Pod
		for _, claim := range claimsOf(all[i]) {
			sharers = append(sharers, s.ledger.UsersOf(claim)...)
		}
		for _, sharer := range sharers {
			if seen[sharer] {
				continue
			}
			if g := s.Company(sharer); g != nil && !chosen[sharer] && !sharer.ToldToGo() {
				for _, member := range s.Rest(g) {
					add(member)
				}
			}
			add(sharer)
		}
	}
	for _, pod := range all {
		s.Count(pod, -1)
	}
	return all[own:], taken
}
