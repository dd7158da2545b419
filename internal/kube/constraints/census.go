package constraints

import (
	"iter"
	"maps"
	"sort"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// census counts placed pods by topology domain, and keeps the counts current as
// pods move. For each pod with a hard spread or a required pod affinity,
// kube-scheduler's plugins would count the whole cluster again; their AddPod and
// RemovePod are exact only on one node.
//
// All of it is made when it is first asked for, and can be dropped between two decisions.
type census struct {
	snapshot *snapshot
	// byLabel has the placed pods by their labels, for the keys that selectors have asked about.
	byLabel map[string]map[string]sets.Set[*mirrored]
	// cost estimates the time and memory spent on the census since it was last dropped.
	cost int

	// The rest depends on the nodes and on the namespaces.
	topologies map[string]*topology
	scopes     map[scopeKey]*scope
	tallies    map[tallyKey]*tally
	selecting  index[*tally]
	byTerm     map[*term]*tally
	rules      map[ledger.Class]*rules
}

// A pod's move costs one unit. These say how much of other work or memory costs about the same.
const (
	nodesPerCost   = 64 // in a list of all nodes
	entriesPerCost = 16 // of a map, made or visited
)

// topology is the nodes by their value of one label.
type topology struct {
	key    string
	domain []int32 // by the node's position; noDomain if it lacks the label
	values map[string]int32
	about  []domain
}

type domain struct {
	value, first string // the label's value, and the name of a node
	nodes        int
}

const noDomain = -1

// scope is the nodes whose pods a tally counts.
type scope struct {
	*topology
	has     []bool // by the node's position
	domains int    // that have any of those nodes
}

// tally is how many of some placed pods each domain has.
type tally struct {
	*scope
	selects func(*v1.Pod) bool
	counts  map[int32]int32 // without zeros
	above   []int           // how many domains have more than 0, 1, 2... pods
}

type tallyKey struct {
	*scope
	pods string
}

// forgetNodes drops what depends on the nodes or the namespaces.
func (c *census) forgetNodes() {
	*c = census{snapshot: c.snapshot, byLabel: c.byLabel, cost: c.cost}
}

// retire drops the census once it has cost more than making it again would, so
// that counts which nobody reads do not last.
func (c *census) retire() {
	if s := c.snapshot; c.cost > 4*(len(s.seen)+len(s.unseen)+len(s.list))+1024 {
		*c = census{snapshot: s}
	}
}

// count adds a placed pod if sign is 1, and takes it away if sign is -1.
func (c *census) count(m *mirrored, sign int32) {
	if m.node == "" {
		return
	}
	for _, own := range m.terms {
		file(own.owners, m, sign)
		if t := c.byTerm[own]; t != nil {
			t.add(c.snapshot.nodes[m.node], sign)
		}
	}
	if c.cost == 0 { // Nothing has been asked for.
		return
	}
	visited := len(c.byLabel)
	for key, byValue := range c.byLabel {
		fileByValue(byValue, key, m, sign)
	}
	for t := range c.selecting.near(m.pod) {
		visited++
		if t.selects(m.pod) {
			t.add(c.snapshot.nodes[m.node], sign)
		}
	}
	c.cost += 1 + visited/entriesPerCost
}

func file(pods sets.Set[*mirrored], m *mirrored, sign int32) {
	if sign > 0 {
		pods.Insert(m)
	} else {
		pods.Delete(m)
	}
}

func fileByValue(byValue map[string]sets.Set[*mirrored], key string, m *mirrored, sign int32) {
	value, has := m.pod.Labels[key]
	if !has {
		return
	}
	pods := byValue[value]
	if pods == nil {
		pods = sets.Set[*mirrored]{}
		byValue[value] = pods
	}
	file(pods, m, sign)
	if len(pods) == 0 {
		delete(byValue, value)
	}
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

func (c *census) labelled(anchor label) sets.Set[*mirrored] {
	return remember(c, &c.byLabel, anchor.key, func() map[string]sets.Set[*mirrored] {
		byValue := map[string]sets.Set[*mirrored]{}
		for m := range c.snapshot.placed() {
			fileByValue(byValue, anchor.key, m, 1)
		}
		return byValue
	})[anchor.value]
}

// candidates yields the placed pods that a selector selects, and perhaps others.
func (c *census) candidates(selector labels.Selector) iter.Seq[*mirrored] {
	return func(yield func(*mirrored) bool) {
		for _, anchor := range anchorsOf(selector, func(anchor label) int { return len(c.labelled(anchor)) }) {
			pods := c.snapshot.placed()
			if anchor != (label{}) {
				pods = maps.Keys(c.labelled(anchor))
			}
			for m := range pods {
				if !yield(m) {
					return
				}
			}
		}
	}
}

func (c *census) topologyOf(key string) *topology {
	return remember(c, &c.topologies, key, func() *topology {
		t := &topology{key: key, domain: make([]int32, len(c.snapshot.list)), values: map[string]int32{}}
		for position, info := range c.snapshot.list {
			value, has := info.Node().Labels[key]
			t.domain[position] = noDomain
			if !has {
				continue
			}
			number, known := t.values[value]
			if !known {
				number = int32(len(t.about)) //nolint:gosec // There are fewer nodes than that.
				t.values[value] = number
				t.about = append(t.about, domain{value: value, first: info.Node().Name})
			}
			t.domain[position] = number
			t.about[number].nodes++
		}
		c.cost += len(t.domain) / nodesPerCost
		return t
	})
}

// scopeKey names a scope. With only a topology it is all the nodes that have the label.
type scopeKey struct {
	topology string
	spreadScope
}

// scopeOf returns the nodes that have the label and pass a test. The result is cached
// by the key, so equal keys must come with equal tests.
func (c *census) scopeOf(key scopeKey, includes func(*v1.Node) bool) *scope {
	return remember(c, &c.scopes, key, func() *scope {
		s := &scope{topology: c.topologyOf(key.topology), has: make([]bool, len(c.snapshot.list))}
		met := make([]bool, len(s.values))
		for position, domain := range s.domain {
			s.has[position] = domain != noDomain && includes(c.snapshot.list[position].Node())
			if s.has[position] && !met[domain] {
				met[domain] = true
				s.domains++
			}
		}
		c.cost += len(s.has) / nodesPerCost
		return s
	})
}

func (c *census) wholeScope(topology string) *scope {
	return c.scopeOf(scopeKey{topology: topology}, func(*v1.Node) bool { return true })
}

// tallyOf counts the pods that pass a test. The result is cached by the key, so equal
// keys must come with equal tests. The selector narrows the search, and must select all those pods.
func (c *census) tallyOf(key tallyKey, selector labels.Selector, selects func(*v1.Pod) bool) *tally {
	return remember(c, &c.tallies, key, func() *tally {
		t := &tally{scope: key.scope, selects: selects, counts: map[int32]int32{}}
		for m := range c.candidates(selector) {
			if selects(m.pod) {
				t.add(c.snapshot.nodes[m.node], 1)
			}
		}
		if c.selecting == nil {
			c.selecting = index[*tally]{}
		}
		c.selecting.add(anchorsOf(selector, c.selecting.crowd), t)
		c.cost += len(t.counts) / entriesPerCost
		return t
	})
}

// ownersOf counts the pods that have a term.
func (c *census) ownersOf(of *term) *tally {
	return remember(c, &c.byTerm, of, func() *tally {
		t := &tally{scope: c.wholeScope(of.TopologyKey), counts: map[int32]int32{}}
		for m := range of.owners {
			t.add(c.snapshot.nodes[m.node], 1)
		}
		return t
	})
}

// add counts a pod on a node, which the cluster need not have.
func (t *tally) add(on *nodeInfo, sign int32) {
	if on == nil || on.Node() == nil || !t.has[on.position] {
		return
	}
	domain := t.domain[on.position]
	was := t.counts[domain]
	t.counts[domain] = was + sign
	if was+sign == 0 {
		delete(t.counts, domain)
	}
	level := int(min(was, was+sign))
	if level == len(t.above) {
		t.above = append(t.above, 0)
	}
	t.above[level] += int(sign)
}

// beside is the count in a node's domain.
func (t *tally) beside(n *nodeInfo) int { return int(t.counts[t.domain[n.position]]) }

// least is the lowest count of any domain in the scope.
func (t *tally) least() int {
	return sort.Search(len(t.above), func(level int) bool { return t.above[level] < t.domains })
}
