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
	// fewRefusals is how many nodes a trial may refuse before the search asks for its region.
	fewRefusals = 8
	// A region gets ratings of its own once searches have wasted this many times the number of nodes.
	ratingsCost = 2
)

// searchAll looks among all nodes. It keeps to the trial's region only to save
// time, and if that has no node it goes on outside, to count the refusals.
func (t *try) searchAll(c *Cohort, pools uint64) {
	s := &t.search
	impatient := false
	before := s.filtered
	t.candidates(c, pools, func(n *node.Node) bool {
		over := s.consider(n)
		impatient = !over && s.filtered-before-len(s.found) == fewRefusals
		return over || impatient
	}, s.hasFound)
	if !impatient {
		return
	}
	s.found = s.found[:0] // They are met again below.
	if within := t.confine(c, s.trial.Region()); within != nil {
		t.candidates(within, pools, s.consider, s.hasFound)
		t.ratings.release(within.rated, t.ledger.Nodes())
	}
	if !s.hasFound() && s.stop == nil {
		t.candidates(c, pools, s.consider, s.hasFound)
		t.wasted += s.filtered
	}
}

// confine returns a cohort like another that may use only a region, or nil if that would not pay.
func (p *Placer) confine(c *Cohort, region Region) *Cohort {
	pod, bars := c.Spec, c.bars
	within := &Cohort{Spec: pod, Size: c.Size, bars: bars}
	switch {
	case region.Node != "":
		within.Spec = new(*pod)
		within.Spec.Class.Pinned = region.Node
		return within
	case region.Label == "":
		return nil
	}
	key := ratingsKey{pod.Class.Nodes, unique.Make(region.Label + "=" + strings.Join(region.Values, ",")), bars}
	if p.ratings.byKey[key] == nil && p.wasted < ratingsCost*p.ledger.Nodes().Len() {
		return nil
	}
	within.rated = p.ratings.acquire(key)
	if within.rated.ratings == nil {
		p.wasted = 0
		p.rateAll(within.rated, func(n *node.Node) node.Rating {
			if value, has := n.Spec.Labels[region.Label]; !has || !slices.Contains(region.Values, value) {
				return node.Rating{Refusal: "outside the region"}
			}
			return p.rateUnder(bars, pod, n)
		})
	}
	return within
}
