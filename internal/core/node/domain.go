package node

import "github.com/allot-scheduler/allot/internal/resource"

// Domain is the nodes that have one value of a label, such as those of one rack.
type Domain struct{ Label, Value string }

// Has reports whether a node that the cluster has is in the domain. All are in a nil one.
func (d *Domain) Has(n *Node) bool {
	if d == nil {
		return true
	}
	value, has := n.Spec.Labels[d.Label]
	return has && value == d.Value
}

// Group is a domain with its nodes.
type Group struct {
	Domain
	Nodes    []*Node
	Capacity resource.Vector // of all of them
}

type domainKey struct{ label, within string }

// Domains groups the nodes that have a label by its value. If within is another
// label, no domain spans two of its values. The result lasts until a node changes.
func (x *Index) Domains(label, within string) []*Group {
	const mostKept = 32 // Tenants choose the labels.
	key := domainKey{label, within}
	if domains, ok := x.domains[key]; ok {
		return domains
	}
	var domains []*Group
	byValue := map[[2]string]*Group{}
	for n := range x.All() {
		if n.Spec == nil {
			continue
		}
		value, has := n.Spec.Labels[label]
		outer, hasOuter := n.Spec.Labels[within]
		if !has || within != "" && !hasOuter {
			continue
		}
		d := byValue[[2]string{value, outer}]
		if d == nil {
			d = &Group{Domain: Domain{label, value}}
			byValue[[2]string{value, outer}] = d
			domains = append(domains, d)
		}
		d.Nodes = append(d.Nodes, n)
		d.Capacity.Add(n.Capacity, 1)
	}
	if x.domains == nil || len(x.domains) >= mostKept {
		x.domains = map[domainKey][]*Group{}
	}
	x.domains[key] = domains
	return domains
}
