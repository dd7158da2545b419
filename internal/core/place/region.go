package place

import (
	"slices"
	"strings"
	"unique"

	"github.com/allot-scheduler/allot/internal/core/node"
)

// Region is one node, or the nodes that have one of some values of a label. The zero Region is all nodes.
type Region struct {
	Node   string
	Label  string
	Values []string
}

const (
	// patience is how many nodes a trial may refuse before the search asks for its region.
	patience = 8
	// A region gets a sieve once searches have wasted this many times the number of nodes.
	sieveCost = 2
)

// searchAll looks among all nodes. It keeps to the trial's region only to save
// time, and if that has no node it goes on outside, to count the refusals.
func (t *try) searchAll(c *Cohort, pools uint64) {
	s, impatient := &t.search, false
	t.candidates(c, pools, func(n *node.Node) bool {
		over := s.consider(n)
		impatient = !over && s.filtered == patience && !s.hasFound()
		return over || impatient
	}, s.hasFound)
	if !impatient {
		return
	}
	if within := t.confine(c, s.trial.Region()); within != nil {
		t.candidates(within, pools, s.consider, s.hasFound)
		t.release(&within.Memory)
	}
	if !s.hasFound() && s.memory.Stop == nil {
		t.candidates(c, pools, s.consider, s.hasFound)
		t.wasted += s.filtered
	}
}

// confine returns a cohort like another that may use only a region, or nil if that would not pay.
func (p *Placer) confine(c *Cohort, r Region) *Cohort {
	pod, within := c.Spec, &Cohort{Cohort: c.Cohort}
	switch {
	case r.Node != "":
		within.Spec = new(*pod)
		within.Spec.Class.Pinned = r.Node
		return within
	case r.Label == "":
		return nil
	}
	key := sieveKey{pod.Class.Nodes, unique.Make(r.Label + "=" + strings.Join(r.Values, ","))}
	if p.sieves[key] == nil {
		if p.wasted < sieveCost*p.ledger.Nodes.Len() {
			return nil
		}
		p.wasted = 0
	}
	within.sieve = p.useSieve(key, func(n *node.Node) node.Rating {
		if value, has := n.Spec.Labels[r.Label]; !has || !slices.Contains(r.Values, value) {
			return node.Rating{Refusal: "outside the region"}
		}
		return p.rate(pod, n)
	})
	return within
}
