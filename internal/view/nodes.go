package view

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Node is a node, with the sums over its pods.
type Node struct {
	*inspect.Node
	Figures
	pods []*inspect.Pod
}

// Trouble is Unreachable or NotReady while Kubernetes has tainted the node so, and else empty.
func (n *Node) Trouble() string {
	object, ok := n.Spec.Ref.(*corev1.Node)
	has := func(key string) bool {
		return ok && slices.ContainsFunc(object.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
	}
	switch {
	case has(corev1.TaintNodeUnreachable):
		return "Unreachable"
	case has(corev1.TaintNodeNotReady):
		return "NotReady"
	}
	return ""
}

// Free is the room that nothing takes. A node that is cordoned or in trouble has none.
func (n *Node) Free() (free resource.List) {
	if n.Cordoned || n.Trouble() != "" {
		return nil
	}
	for _, capacity := range n.Capacity {
		if used, _ := n.Used.Get(capacity.Name); used < capacity.Value {
			free = append(free, resource.Amount{Name: capacity.Name, Value: capacity.Value - used})
		}
	}
	return free
}

// Nodes is all nodes that the cluster has, by name.
type Nodes []*Node

func newNodes(m *Moment) (nodes Nodes) {
	byName := make(map[string]*Node, len(m.Copy.Nodes))
	for at := range m.Copy.Nodes {
		if n := &m.Copy.Nodes[at]; !n.Deleted {
			byName[n.Name] = &Node{Node: n}
			nodes = append(nodes, byName[n.Name])
		}
	}
	add := func(p *inspect.Pod) {
		if n := byName[p.Node]; n != nil {
			n.pods = append(n.pods, p)
			n.count(p)
		}
	}
	for _, app := range m.Applications.All {
		for at := range app.Pods {
			add(&app.Pods[at])
		}
	}
	for _, p := range m.Foreign {
		add(p)
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes
}

// Lookup returns a node, or nil.
func (nodes Nodes) Lookup(name string) *Node {
	if i, found := slices.BinarySearchFunc(nodes, name, func(n *Node, name string) int { return strings.Compare(n.Name, name) }); found {
		return nodes[i]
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
