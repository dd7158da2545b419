package place

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// search is the look for one pod's node.
type search struct {
	constraints Constraints
	pod         *ledger.Pod
	memory      *Memory
	trial       Trial
	begun       bool
	filtered    int

	found   []*node.Node // more than one only if the trial has preferences
	specs   []*node.Spec
	avoided *node.Node // would do, but refused the pod's last bind
}

// find returns the best node for a member, with its volumes and devices reserved.
func (t *try) find(c *Cohort, pod *ledger.Pod, among *rota) (*node.Node, Trial) {
	s, m := &t.search, &c.Memory
	*s = search{constraints: t.constraints, pod: pod, memory: m, found: s.found[:0], specs: s.specs[:0]}
	s.begun = pod.Spec.Class.Fast()
	m.Stop = nil
	// A pod whose claim is missing must say so even when no node has room. Once
	// that is ruled out, the trial can wait until there is a node to ask about.
	switch pools := t.open(c); {
	case !m.cleared && !s.begin():
	case among.sites == nil && pod.Spec.Class.Fast():
		t.candidates(c, pools, s.consider, s.hasFound)
	case among.sites == nil:
		t.searchAll(c, pools)
	default:
		among.each(c.Size.Request, func(n *node.Node) bool {
			return pools&(1<<n.Pool) != 0 && !t.shuns(c, n) && t.Admits(t.Request, c, n) && s.consider(n)
		})
	}
	n := s.choose()
	if s.trial != nil {
		t.work += trialWork + s.filtered/nodesPerUnit
	}
	switch {
	case n != nil:
	case s.trial != nil && m.Stop != nil:
		t.work += errorWork
	case s.trial != nil:
		t.refusal = s.trial
	}
	return n, s.trial
}

func (s *search) hasFound() bool { return len(s.found) > 0 }

// begin starts the trial if there is to be one, and reports whether to go on.
func (s *search) begin() bool {
	if !s.begun {
		s.begun = true
		s.trial, s.memory.Stop = s.constraints.Begin(s.pod.Spec)
		s.memory.cleared = s.memory.Stop == nil
	}
	return s.memory.Stop == nil
}

// consider tries one node that has room, and reports whether the search is over.
func (s *search) consider(n *node.Node) bool {
	m := s.memory
	if m.refused.Has(n) {
		return false
	}
	if !s.begin() {
		return true
	}
	if s.trial != nil {
		s.filtered++
		cause, err := s.trial.Filter(n.Spec)
		if s.failed(err) {
			return true
		}
		if cause != "" {
			m.refused.Add(n)
			m.causes = reason.Count(m.causes, cause, 1)
			return false
		}
	}
	if setback := s.pod.Setback; setback != nil && setback.Node == n.Name {
		s.avoided = n
		return false
	}
	s.found = append(s.found, n)
	return s.trial == nil || len(s.found) >= s.trial.Choices()
}

// choose reserves the best of the nodes found.
func (s *search) choose() *node.Node {
	if len(s.found) == 0 && s.avoided != nil {
		s.found = append(s.found, s.avoided)
	}
	if len(s.found) == 0 || s.memory.Stop != nil {
		return nil
	}
	best := 0
	if len(s.found) > 1 {
		for _, n := range s.found {
			s.specs = append(s.specs, n.Spec)
		}
		var err error
		if best, err = s.trial.Best(s.specs); s.failed(err) {
			return nil
		}
	}
	if s.trial != nil && s.failed(s.trial.Reserve(s.found[best].Spec)) {
		return nil
	}
	return s.found[best]
}

func (s *search) failed(err error) bool {
	if err != nil {
		s.memory.Stop = &reason.Reason{Kind: reason.ConstraintError, Detail: err.Error()}
	}
	return err != nil
}
