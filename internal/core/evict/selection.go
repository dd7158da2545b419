package evict

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Selection is the victims that one plan has chosen so far. What goes with a further
// pod, and what protects it, depends on them.
type Selection struct {
	*Evictor
	purpose Purpose
	lost    map[*gang.Role]int
	// left is what each budget that has been asked about still allows.
	left map[*DisruptionBudget]int
	// underway are evictions that no budget has counted yet.
	underway []*ledger.Pod
}

// Purpose is what victims are chosen for.
type Purpose uint8

// The purposes.
const (
	ForPreemption Purpose = iota
	// ForOverrun takes lent room back from pods that have broken their word. What a tenant asks for does not protect those.
	ForOverrun
	// ForWindow clears nodes that are set aside. Nor does what a tenant asks for protect a pod from that.
	ForWindow
)

// Select returns a selection of no victims.
func (e *Evictor) Select(purpose Purpose) *Selection {
	s := &Selection{Evictor: e, purpose: purpose, lost: map[*gang.Role]int{}, left: map[*DisruptionBudget]int{}}
	if len(e.budgets) > 0 {
		s.underway = slices.DeleteFunc(slices.Clone(e.ledger.Leaving()), func(pod *ledger.Pod) bool { return pod.Spec().Deleted != 0 })
	}
	return s
}

// Count counts a pod among the victims if sign is 1, and no longer if sign is -1.
// It reports whether that bears on pods outside its gang, through a disruption budget.
func (s *Selection) Count(pod *ledger.Pod, sign int) bool {
	if m := s.gangs.MemberOf(pod); m != nil && !pod.Spec().StandIn {
		s.lost[m.Role()] += sign
	}
	covering := s.budgets.covering(pod.Spec())
	for _, b := range covering {
		s.left[b] = s.allowance(b) - sign
	}
	return len(covering) > 0
}

func (s *Selection) allowance(b *DisruptionBudget) int {
	left, known := s.left[b]
	if known {
		return left
	}
	left = b.Allowed
	for _, pod := range s.underway {
		if pod.Spec().Namespace == b.Namespace && b.Covers(pod.Spec()) {
			left--
		}
	}
	s.left[b] = left
	return left
}
