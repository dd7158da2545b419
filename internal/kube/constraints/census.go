package constraints

import (
	"iter"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// census counts placed pods by node and by topology domain, and keeps the counts current as
// pods move. For each pod with a spread or a pod affinity, kube-scheduler's plugins would
// count the whole cluster again; their AddPod and RemovePod are exact only on one node.
//
// All of it is made when it is first asked for, and can be dropped between two decisions.
type census struct {
	snapshot *snapshot
	// cost estimates the time and memory spent on the census since it was last retired.
	cost int
	// looked counts the nodes and pods that were read to make something, since the last TakeWork.
	looked int

	// To make these takes a look at pods.
	byLabel   labelIndex[*mirrored]
	subsets   map[string]*subset
	selecting index[*subset]

	layout
}

// layout is the part of the census that depends on the nodes. It is made again without a look at any pod.
type layout struct {
	topologies map[string]*topology
	areas      map[string][]*place.Area
	scopes     map[scopeKey]*scope
	tallies    map[tallyKey]*tally
	rules      map[ledger.Class]*rules
}

// A pod's move costs one unit. These say how much of other work or memory costs about the same.
const (
	nodesPerCost   = 64 // in a list of all nodes
	entriesPerCost = 16 // of a map, made or visited
)

func newCensus(s *snapshot) census {
	return census{snapshot: s, byLabel: labelIndex[*mirrored]{}, subsets: map[string]*subset{}, selecting: index[*subset]{}}
}

// TakeWork implements place.Constraints.
func (c *Constraints) TakeWork() int {
	looked := c.census.looked
	c.census.looked = 0
	return looked
}

func (c *census) listedNodes() {
	c.looked += len(c.snapshot.list)
	c.cost += len(c.snapshot.list) / nodesPerCost
}

// forgetLayout follows a change of a node.
func (c *census) forgetLayout() {
	for key := range c.tallies {
		key.tallies = nil
	}
	c.layout = layout{}
}

// forgetSubsets drops those that pass a test, and with them the layout.
func (c *census) forgetSubsets(test func(*subset) bool) {
	c.forgetLayout()
	for key, s := range c.subsets {
		if test(s) {
			delete(c.subsets, key)
			c.selecting.remove(s.anchors, s)
		}
	}
}

// relabelNamespace drops what a change of a namespace's labels may have made wrong.
func (c *census) relabelNamespace(was, now labels.Set) {
	c.forgetSubsets(func(s *subset) bool {
		return slices.ContainsFunc(s.namespaces, func(selector labels.Selector) bool { return selector.Matches(was) != selector.Matches(now) })
	})
}

// retire drops what nobody has read since the last time, once the census has cost more than making it again would.
func (c *census) retire() {
	if c.cost <= 4*(len(c.snapshot.placed)+len(c.snapshot.list))+1024 {
		return
	}
	c.cost = 0
	c.forgetSubsets(func(s *subset) bool { return !s.read })
	inUse := map[string]bool{}
	for _, s := range c.subsets {
		s.read = false
		requirements, _ := s.selector.Requirements()
		for _, r := range requirements {
			inUse[r.Key()] = true
		}
	}
	maps.DeleteFunc(c.byLabel, func(key string, _ byValue[*mirrored]) bool { return !inUse[key] })
}

// count adds a placed pod if sign is 1, and takes it away if sign is -1.
func (c *census) count(m *mirrored, sign int32) {
	if m.node == "" || len(m.terms)+len(c.subsets)+len(c.byLabel) == 0 {
		return
	}
	on := c.snapshot.nodes[m.node]
	for _, own := range m.terms {
		own.owners.add(m.node, on, sign)
	}
	if sign > 0 {
		c.byLabel.add(m, m.pod)
	} else {
		c.byLabel.remove(m, m.pod)
	}
	visited := len(c.byLabel)
	for s := range c.selecting.near(m.pod) {
		visited++
		if s.selects(m.pod) {
			s.add(m.node, on, sign)
			visited += len(s.tallies)
		}
	}
	c.cost += 1 + visited/entriesPerCost
}

// remember returns what a map of the census has for a key, and makes it if need be.
func remember[K comparable, V any](c *census, known *map[K]V, key K, create func() V) V {
	value, ok := (*known)[key]
	if !ok {
		value = create()
		if *known == nil {
			*known = map[K]V{}
		}
		(*known)[key] = value
		c.cost++
	}
	return value
}

// placed yields every placed pod.
func (c *census) placed() iter.Seq2[*mirrored, *v1.Pod] {
	return func(yield func(*mirrored, *v1.Pod) bool) {
		c.looked += len(c.snapshot.placed)
		for _, m := range c.snapshot.placed {
			if !yield(m, m.pod) {
				return
			}
		}
	}
}

// subsetOf counts the pods that pass a test. The result is cached by the key, so equal
// keys must come with equal tests. The selector narrows the search, and must select all those pods.
func (c *census) subsetOf(key string, selector labels.Selector, selects func(*v1.Pod) bool) *subset {
	s := remember(c, &c.subsets, key, func() *subset {
		s := &subset{selects: selects, selector: selector, anchors: anchorsOf(selector, c.selecting.crowd)}
		for m := range c.byLabel.candidates(selector, c.placed(), len(c.snapshot.placed)) {
			c.looked++
			if selects(m.pod) {
				s.add(m.node, nil, 1)
			}
		}
		c.selecting.add(s.anchors, s)
		c.cost += len(s.byNode) / entriesPerCost
		return s
	})
	s.read = true
	return s
}
