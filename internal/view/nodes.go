package view

import (
	"context"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/inspect"
)

// Nodes is all nodes, by name.
type Nodes []inspect.Node

// Lookup returns a node, or nil.
func (nodes Nodes) Lookup(name string) *inspect.Node {
	if i, found := slices.BinarySearchFunc(nodes, name, func(n inspect.Node, name string) int { return strings.Compare(n.Name, name) }); found {
		return &nodes[i]
	}
	return nil
}

// Tenths sorts the nodes that offer each resource into ten buckets by how full they are. Each bucket includes its upper limit.
func (nodes Nodes) Tenths() map[string]*[10][]string {
	tenths := map[string]*[10][]string{}
	for _, n := range nodes {
		for _, capacity := range n.Capacity {
			if capacity.Value <= 0 {
				continue
			}
			if tenths[capacity.Name] == nil {
				tenths[capacity.Name] = new([10][]string)
			}
			used, _ := n.Used.Get(capacity.Name)
			bucket := &tenths[capacity.Name][min(max(10*used-1, 0)/capacity.Value, 9)]
			*bucket = append(*bucket, n.Name)
		}
	}
	return tenths
}

// Nodes returns all nodes, without their pods.
func (r *Reader) Nodes(ctx context.Context) (Nodes, error) {
	return share(ctx, r, "nodes", func(v *visit) (nodes Nodes) {
		read(v, inspect.Inspector.Nodes, func(n inspect.Node) {
			if !n.Deleted {
				nodes = append(nodes, n)
			}
		})
		slices.SortFunc(nodes, func(a, b inspect.Node) int { return strings.Compare(a.Name, b.Name) })
		return nodes
	})
}
