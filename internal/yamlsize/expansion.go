package yamlsize

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Fault is why some nodes are not safe to walk.
type Fault struct {
	Line    int
	Message string
}

// Expansion counts the values of documents as if their aliases were expanded, without
// expanding them. A long value counts once more for every 32 bytes.
type Expansion struct {
	// Most is for all the documents that are measured.
	Most int
	// MostKeys is for one map; 0 is no limit.
	MostKeys int

	anchors map[*yaml.Node]int // the size of each that has ended
	total   int
}

// Measure adds a node and all below it. It returns nil if they are safe to walk with aliases followed.
func (e *Expansion) Measure(n *yaml.Node) *Fault {
	before := e.total
	if n.Kind == yaml.AliasNode {
		size, ended := e.anchors[n.Alias]
		if !ended {
			return &Fault{n.Line, fmt.Sprintf("the alias *%s is inside its own anchor", n.Value)}
		}
		e.total += size
	} else {
		e.total += 1 + len(n.Value)/32
	}
	if e.total > e.Most {
		return &Fault{n.Line, fmt.Sprintf("with aliases expanded, the text has more than the limit of %d values", e.Most)}
	}
	if n.Kind == yaml.MappingNode && e.MostKeys > 0 && len(n.Content)/2 > e.MostKeys {
		return &Fault{n.Line, fmt.Sprintf("a map has more than the limit of %d keys", e.MostKeys)}
	}
	for _, child := range n.Content {
		if fault := e.Measure(child); fault != nil {
			return fault
		}
	}
	if n.Anchor != "" {
		if e.anchors == nil {
			e.anchors = map[*yaml.Node]int{}
		}
		e.anchors[n] = e.total - before
	}
	return nil
}
