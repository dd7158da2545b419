package view

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Pool is the size of a pool.
type Pool struct {
	Name     string
	Nodes    int
	Capacity resource.List
}

// Node is a node that the cluster has.
type Node struct {
	Name, Pool         string
	Capacity, Used     resource.List
	Pods               int
	Cordoned, Reserved bool

	uncounted []string
}

func cordoned(spec *node.Spec) bool {
	object, ok := spec.Ref.(*corev1.Node)
	return ok && object.Spec.Unschedulable
}

// Nodes is all nodes, by name.
type Nodes []Node

// Lookup returns a node, or nil.
func (nodes Nodes) Lookup(name string) *Node {
	if i, found := slices.BinarySearchFunc(nodes, name, func(n Node, name string) int { return strings.Compare(n.Name, name) }); found {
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
		walk(v, func(e *core.Engine) []*node.Node { return slices.Collect(e.Books().Nodes.All()) }, func(e *core.Engine, n *node.Node) int {
			if books := e.Books(); n.Spec != nil {
				nodes = append(nodes, Node{
					n.Name, books.Tree.Pools[n.Pool], n.Spec.Capacity, books.Names.List(n.Used),
					len(books.On(n)), cordoned(n.Spec), n.Reserved(), n.Spec.Uncounted,
				})
			}
			return 2
		})
		slices.SortFunc(nodes, func(a, b Node) int { return strings.Compare(a.Name, b.Name) })
		return nodes
	})
}

// Reservation is future room that is promised to a waiting gang.
type Reservation struct {
	Head           *ledger.PodSpec
	Queue          string
	Members, Nodes int
	Start          time.Time // zero if it is not known
	Room           resource.List
}

func reservationOf(e *core.Engine) *Reservation {
	v := e.Reservation()
	if v == nil || v.Head.Seat == nil {
		return nil
	}
	var room resource.Vector
	for _, share := range v.Shares {
		room.Add(share.Need, 1)
	}
	copied := &Reservation{Head: v.Head.Spec, Queue: v.Head.Seat.Leaf.Path, Members: v.Members, Nodes: len(v.Shares), Room: e.Books().Names.List(room)}
	if v.Start != 0 {
		copied.Start = time.UnixMicro(v.Start)
	}
	return copied
}
