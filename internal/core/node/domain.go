package node

// Domain is the nodes that agree in a label, such as those of one rack.
type Domain struct {
	Value string
	Nodes []*Node
}

type domainKey struct{ label, within string }

// Domains groups the nodes that have a label by its value. If within is another
// label, no domain spans two of its values. The result lasts until a node changes.
func (x *Index) Domains(label, within string) []*Domain {
	const mostKept = 32 // Tenants choose the labels.
	key := domainKey{label, within}
	if domains, ok := x.domains[key]; ok {
		return domains
	}
	var domains []*Domain
	byValue := map[[2]string]*Domain{}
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
			d = &Domain{Value: value}
			byValue[[2]string{value, outer}], domains = d, append(domains, d)
		}
		d.Nodes = append(d.Nodes, n)
	}
	if x.domains == nil || len(x.domains) >= mostKept {
		x.domains = map[domainKey][]*Domain{}
	}
	x.domains[key] = domains
	return domains
}
