package place

import (
	"cmp"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/work"
)

// arrange tries the ways of placing a gang that has room, the best first.
func (t *try) arrange() bool {
	declared := t.Roster.Gang.Declaration
	labels := slices.Clone(declared.Prefer)
	// Members that must be near each other get a whole domain at once, or the first one's choice would confine the rest.
	for i := range min(len(t.Cohorts), mostOrders) {
		labels = append(labels, t.Cohorts[i].Spec.Near...)
	}
	for _, label := range labels {
		if t.inTightest(label, declared.Require) {
			return true
		}
	}
	if t.asRequired(declared.Require) {
		return true
	}
	// Where it was promised room it fits for certain, which the ways above may miss.
	return t.Stop == nil && t.Own != nil && t.book(t.promisedSites())
}

// asRequired books the gang with no regard for what it only prefers.
func (t *try) asRequired(label string) bool {
	if label != "" {
		return t.inTightest(label, "")
	}
	if t.inAnyOrder(func() []*Site { return nil }) {
		return true
	}
	return len(t.Cohorts) > 1 && t.Stop == nil && t.inAnyOrder(t.tightestNodes)
}

// inAnyOrder books the gang, in a few orders of its cohorts. Each try gets fresh sites.
func (t *try) inAnyOrder(sites func() []*Site) bool {
	booked := false
	t.InOrders(func(first int) (int, bool) {
		t.first = first
		booked = t.book(sites())
		return t.Cohort, booked || t.Stop != nil
	})
	t.first = 0
	return booked
}

// inTightest books the gang in the domain of a label that has the least room to spare.
func (t *try) inTightest(label, within string) bool {
	if t.Stop != nil {
		return false
	}
	type choice struct {
		*node.Group
		slots int
	}
	t.Cohort = t.largestCohort()
	largest := &t.Cohorts[t.Cohort]
	var choices []choice
	most := 0
	for _, group := range t.ledger.Nodes().Domains(label, within) {
		slots := 0
		for _, n := range group.Nodes {
			slots += t.slots(largest, n, plenty)
		}
		most = max(most, slots)
		if slots >= largest.Count() {
			choices = append(choices, choice{group, slots})
		}
		t.work.Add(len(group.Nodes) / (16 * work.NodesPerUnit))
	}
	t.Fitted = min(most, largest.Count())
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Or(a.slots-b.slots, strings.Compare(a.Value, b.Value)) })
	for _, c := range choices {
		if t.inAnyOrder(func() []*Site { return t.sitesOf(largest, c.Nodes) }) {
			return true
		}
		if t.Stop != nil {
			break
		}
	}
	return false
}

// largestCohort returns the index of the first of those with the most members.
func (r *Request) largestCohort() int {
	largest := 0
	for i := range r.Cohorts {
		if r.Cohorts[i].Count() > r.Cohorts[largest].Count() {
			largest = i
		}
	}
	return largest
}

// sitesOf orders some nodes as a cohort would choose them.
func (t *try) sitesOf(c *Cohort, nodes []*node.Node) []*Site {
	sites := []*Site{}
	for _, n := range nodes {
		if room := t.room(n); t.Pools&(1<<n.Pool) != 0 && room.Fits(t.Ask.Parts.Smallest) {
			sites = append(sites, &Site{node: n, room: room.Clone()})
		}
	}
	score := func(*Site) int64 { return 0 }
	if c.Spec.Class.Pinned == "" {
		ratings := t.ratingsOf(c)
		score = func(s *Site) int64 { return ratings.Score(s.node) }
	}
	slices.SortFunc(sites, func(a, b *Site) int { return cmp.Or(cmp.Compare(score(b), score(a)), a.node.Compare(b.node)) })
	return sites
}

// tightestNodes are some nodes with room, the least first. Members of unlike
// sizes may fit that way when they do not if they are spread out.
func (t *try) tightestNodes() []*Site {
	sites := []*Site{}
	var seen node.Set
	t.nearby(func(n *node.Node) {
		if !seen.Has(n) {
			seen.Add(n)
			sites = append(sites, &Site{node: n, room: t.room(n).Clone()})
		}
	})
	slots := func(s *Site) int { return s.room.Times(t.Ask.Parts.Smallest, plenty) }
	slices.SortStableFunc(sites, func(a, b *Site) int { return slots(a) - slots(b) })
	return sites
}

// roomiestNodes are all nodes with room for a cohort, the most first.
func (t *try) roomiestNodes(c *Cohort) []*Site {
	sites := []*Site{}
	t.candidates(c, t.Pools, func(n *node.Node) bool {
		sites = append(sites, &Site{node: n, room: t.room(n).Clone()})
		return false
	}, never)
	t.work.Add(len(sites) / work.NodesPerUnit)
	slots := func(s *Site) int { return s.room.Times(c.Size.Request, c.Count()) }
	slices.SortStableFunc(sites, func(a, b *Site) int { return slots(b) - slots(a) })
	return sites
}

// promisedSites are the nodes of the gang's reservation, with as much of the promised room as is free for it.
func (t *try) promisedSites() []*Site {
	sites := []*Site{}
	for _, share := range t.Own {
		if share.Node.Reserved() {
			sites = append(sites, &Site{node: share.Node, room: t.room(share.Node).Within(share.Need)})
		}
	}
	// A node may have changed its domain since, and be reserved for another gang.
	if label := t.Require(); label != "" && len(sites) > 0 {
		domain := &node.Domain{Label: label, Value: sites[0].node.Spec.Labels[label]}
		sites = slices.DeleteFunc(sites, func(s *Site) bool { return !domain.Has(s.node) })
	}
	return sites
}
