package place

import (
	"math/bits"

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

// find returns the best node for a pod, with its volumes and devices reserved.
func (p *Placer) find(pod *ledger.Pod, pools uint64, m *Memory) (*node.Node, Trial) {
	s := &p.search
	*s = search{constraints: p.constraints, pod: pod, memory: m, found: s.found[:0], specs: s.specs[:0]}
	s.begun = pod.Spec.Class.Fast()
	m.Stop = nil
	// A pod whose claim is missing must say so even when no node has room. Once
	// that is ruled out, the trial can wait until there is a node to ask about.
	if m.cleared || s.begin() {
		p.candidates(pod, pools, m, s.consider, func() bool { return len(s.found) > 0 })
	}
	n := s.choose()
	if s.trial != nil {
		p.work += trialWork + s.filtered/nodesPerUnit
	}
	switch {
	case n != nil:
	case s.trial != nil && m.Stop != nil:
		p.work += errorWork
	case s.trial != nil:
		s.trial.Refused()
	}
	return n, s.trial
}

// candidates visits the nodes that have room for a pod and that its sieve
// admits: guaranteed pools before others, then by preference, then by the node
// policy. It stops when visit returns true, or after a tier when enough does.
func (p *Placer) candidates(pod *ledger.Pod, pools uint64, m *Memory, visit func(*node.Node) bool, enough func() bool) {
	nodes, size := p.ledger.Nodes, pod.Size
	if size.Unknown {
		return
	}
	if pinned := pod.Spec.Class.Pinned; pinned != "" {
		if n := nodes.Lookup(pinned); n != nil && p.Suits(pod, pools, m, n) {
			visit(n)
		}
		return
	}
	tiers := p.sieveOf(pod.Spec, m).Tiers
	for _, group := range [...]uint64{pools & pod.Seat.Preferred, pools &^ pod.Seat.Preferred} {
		for _, tier := range tiers {
			for rest := group; rest != 0 && tier.Refusal == ""; rest &= rest - 1 {
				if nodes.Search(tier, bits.TrailingZeros64(rest), size.Request, &size.Sketch, visit) {
					return
				}
			}
			if enough() {
				return
			}
		}
	}
}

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
