package constraints

import (
	"sort"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// headcount is how many of some placed pods each node has. It does not depend on the nodes, so it outlasts their changes.
type headcount struct {
	byNode  map[string]int32 // without zeros
	tallies []*tally         // that are made of it
}

// add counts a pod on a node, whose info is nil if the cluster does not have it.
func (h *headcount) add(name string, on *nodeInfo, sign int32) {
	if h.byNode == nil {
		h.byNode = map[string]int32{}
	}
	h.byNode[name] += sign
	if sign < 0 && h.byNode[name] == 0 {
		delete(h.byNode, name)
	}
	for _, t := range h.tallies {
		t.add(on, sign)
	}
}

// subset is the headcount of the pods that pass a test.
type subset struct {
	headcount
	selects    func(*v1.Pod) bool
	selector   labels.Selector   // selects them all, and perhaps others
	namespaces []labels.Selector // that the test applies to a pod's namespace
	anchors    []label
	read       bool // since the census was last retired
}

// tally is a headcount by the domains of a scope.
type tally struct {
	*scope
	counts map[int32]int32 // without zeros
	above  []int           // how many domains have more than 0, 1, 2... pods
}

type tallyKey struct {
	*scope
	*headcount
}

func (c *census) tallyOf(over *scope, heads *headcount) *tally {
	return remember(c, &c.tallies, tallyKey{over, heads}, func() *tally {
		t := &tally{scope: over, counts: map[int32]int32{}}
		for name, pods := range heads.byNode {
			t.add(c.snapshot.nodes[name], pods)
		}
		heads.tallies = append(heads.tallies, t)
		c.looked += len(heads.byNode)
		c.cost += len(heads.byNode) / entriesPerCost
		return t
	})
}

// ownersOf counts the pods that have a term.
func (c *census) ownersOf(of *term) *tally {
	return c.tallyOf(c.wholeScope(of.TopologyKey), &of.owners)
}

// add counts some pods on a node, which the cluster need not have. A negative number takes them away.
func (t *tally) add(on *nodeInfo, pods int32) {
	if on == nil || on.Node() == nil || !t.has[on.position] {
		return
	}
	domain := t.domain[on.position]
	was := int(t.counts[domain])
	now := was + int(pods)
	t.counts[domain] += pods
	if now == 0 {
		delete(t.counts, domain)
	}
	for len(t.above) < now {
		t.above = append(t.above, 0)
	}
	for level := was; level < now; level++ {
		t.above[level]++
	}
	for level := now; level < was; level++ {
		t.above[level]--
	}
}

// beside is the count in a node's domain.
func (t *tally) beside(n *nodeInfo) int { return int(t.counts[t.domain[n.position]]) }

// least is the lowest count of any domain in the scope.
func (t *tally) least() int {
	return sort.Search(len(t.above), func(level int) bool { return t.above[level] < t.domains })
}

// greatest is the highest count of any domain in the scope.
func (t *tally) greatest() int {
	return sort.Search(len(t.above), func(level int) bool { return t.above[level] == 0 })
}
