package constraints

import (
	"encoding/binary"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/place"
)

// topology is the nodes by their value of one label.
type topology struct {
	key        string
	domain     []int32 // by the node's position; noDomain if it lacks the label
	values     map[string]int32
	about      []domain
	unlabelled int // nodes
}

type domain struct {
	value, first string // the label's value, and the name of a node
	nodes        int
}

const noDomain = -1

// eachHost is the key of a topology in which every node that has a host name is a domain, even if two have
// the same. No label has this key.
const eachHost = "each host"

func valueOf(n *v1.Node, key string) (value string, has bool) {
	if key == eachHost {
		_, has = n.Labels[v1.LabelHostname]
		return n.Name, has
	}
	value, has = n.Labels[key]
	return value, has
}

func (c *census) topologyOf(key string) *topology {
	return remember(c, &c.topologies, key, func() *topology {
		t := &topology{key: key, domain: make([]int32, len(c.snapshot.list)), values: map[string]int32{}}
		for position, info := range c.snapshot.list {
			value, has := valueOf(info.Node(), key)
			if !has {
				t.domain[position] = noDomain
				t.unlabelled++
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
		c.listedNodes()
		return t
	})
}

// alone reports whether a node is the only one in its domain.
func (t *topology) alone(position int) bool {
	number := t.domain[position]
	return number != noDomain && t.about[number].nodes == 1
}

// areasOf divides the nodes. In each of some topologies, the nodes of an area share a domain, or
// all have none, or are all alone in theirs. So zones and hosts make one area for each zone.
func (c *census) areasOf(topologies []*topology) []*place.Area {
	slices.SortFunc(topologies, func(a, b *topology) int { return strings.Compare(a.key, b.key) })
	topologies = slices.Compact(topologies)
	var name []byte
	for _, t := range topologies {
		name = append(append(name, t.key...), 0)
	}
	return remember(c, &c.areas, string(name), func() []*place.Area {
		const ownDomain = -2
		var areas []*place.Area
		byDomains := map[string]*place.Area{}
		var domains []byte
		for position, info := range c.snapshot.list {
			domains = domains[:0]
			for _, t := range topologies {
				number := t.domain[position]
				if t.alone(position) {
					number = ownDomain
				}
				domains = binary.AppendVarint(domains, int64(number))
			}
			area := byDomains[string(domains)]
			if area == nil {
				area = &place.Area{}
				byDomains[string(domains)] = area
				areas = append(areas, area)
			}
			area.Nodes = append(area.Nodes, info.Node().Name)
		}
		c.listedNodes()
		return areas
	})
}

// scope is the nodes whose pods a tally counts.
type scope struct {
	*topology
	has     []bool // by the node's position
	domains int    // that have any of those nodes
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
		c.listedNodes()
		return s
	})
}

func (c *census) wholeScope(topology string) *scope {
	return c.scopeOf(scopeKey{topology: topology}, func(*v1.Node) bool { return true })
}
