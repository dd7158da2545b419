package place

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/work"
)

// search is the look for one pod's node.
type search struct {
	placer      *Placer
	pod         *ledger.Pod
	memory      memory
	stop        *reason.Reason
	trial       Trial
	preferences Preferences // the trial's
	begun       bool
	filtered    int
	glancing    bool // it ends at a few nodes if the pod has preferences

	found   []*node.Node // more than one only if the trial has preferences
	ideal   bool         // the one node found cannot be beaten
	specs   []*node.Spec
	avoided *node.Node // would do, but refused the pod's last bind
}

// find returns the best node for a member of a cohort, with its volumes and devices reserved.
func (t *try) find(cohort int, pod *ledger.Pod, among *rota) (*node.Node, Trial) {
	c := &t.Cohorts[cohort]
	fast := pod.Spec().Class.Fast()
	s := &t.search
	*s = search{placer: t.Placer, pod: pod, begun: fast, found: s.found[:0], specs: s.specs[:0]}
	if t.memories != nil {
		s.memory = t.memories[cohort]
	}
	// A pod whose volume is missing must say so even when no node has room. Once
	// that is ruled out, the trial can wait until there is a node to ask about.
	if !s.memory.cleared {
		s.begin()
	}
	pools := t.open(c)
	t.choosing = true
	switch {
	case s.stop != nil:
	case among.sites != nil:
		among.each(c.Size.Request, func(n *node.Node) bool {
			// A site only estimates which devices its members have taken.
			return pools&(1<<n.Pool) != 0 && n.Free().HasDevices(c.Size.Request) && !t.shuns(c, n) && t.Admits(t.Request, c, n) && s.consider(n)
		})
	case fast:
		t.candidates(c, pools, s.consider, s.hasFound)
	default:
		t.searchPreferred(c, pools)
	}
	t.choosing = false
	n := s.choose()
	t.Stop = s.stop
	if t.memories != nil {
		t.memories[cohort] = s.memory
	}
	if s.trial != nil {
		t.endTrial(n != nil)
	}
	return n, s.trial
}

func (t *try) endTrial(found bool) {
	s := &t.search
	t.work.Add(work.Trial + (s.filtered+t.constraints.TakeWork())/work.NodesPerUnit)
	switch {
	case found:
	case s.stop != nil:
		t.work.Add(work.Error)
	default:
		t.refusal = s.trial
	}
}

func (s *search) hasFound() bool { return len(s.found) > 0 }

// begin starts the trial, if there is to be one and it has not begun.
func (s *search) begin() {
	if s.begun {
		return
	}
	s.begun = true
	s.trial, s.stop = s.placer.beginTrial(s.pod.Spec())
	s.memory.cleared = s.stop == nil
	if s.trial != nil {
		s.preferences = s.trial.Preferences()
	}
}

// consider tries one node that has room, and reports whether the search is over.
func (s *search) consider(n *node.Node) bool {
	if s.memory.refused.Has(n) {
		return false
	}
	s.begin()
	if s.stop != nil {
		return true
	}
	if s.trial != nil && !s.passes(n) {
		return s.stop != nil
	}
	if s.pod.RefusedBy() == n.Name {
		s.avoided = n
		return false
	}
	s.ideal = s.preferences != nil && s.preferences.Ideal(n.Spec)
	if s.ideal {
		s.found = s.found[:0]
	}
	s.found = append(s.found, n)
	return s.trial == nil || s.ideal || s.hasEnough()
}

func (s *search) hasEnough() bool {
	return len(s.found) >= s.trial.Choices() || s.glancing && s.preferences != nil && len(s.found) >= glance
}

// passes asks the trial about a node, and remembers a refusal.
func (s *search) passes(n *node.Node) bool {
	s.filtered++
	cause, err := s.trial.Filter(n.Spec)
	if err != nil {
		s.fail(err)
		return false
	}
	if cause != "" {
		s.memory.refused.Add(n)
		s.memory.causes = reason.Count(s.memory.causes, cause, 1)
	}
	return cause == ""
}

// choose reserves the best of the nodes found.
func (s *search) choose() *node.Node {
	if len(s.found) == 0 && s.avoided != nil {
		s.found = append(s.found, s.avoided)
	}
	if len(s.found) == 0 || s.stop != nil {
		return nil
	}
	if s.trial == nil {
		return s.found[0]
	}
	best, err := s.best()
	if err == nil {
		err = s.trial.Reserve(s.found[best].Spec)
	}
	if err != nil {
		s.fail(err)
		return nil
	}
	return s.found[best]
}

func (s *search) best() (int, error) {
	if len(s.found) == 1 {
		return 0, nil
	}
	for _, n := range s.found {
		s.specs = append(s.specs, n.Spec)
	}
	return s.trial.Best(s.specs)
}

func (s *search) fail(err error) {
	s.stop = &reason.Reason{Kind: reason.ConstraintError, Detail: err.Error()}
}
