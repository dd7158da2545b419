// Package node keeps the free room of every node, and finds the best node with
// room for a request without visiting the rest.
//
// Each pool has one tree of its nodes in the order of the node policy, whose
// subtrees know their greatest free room. A Sieve adds what depends on the
// node alone: which nodes a kind of pod may use, and which it prefers.
package node

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Spec is a node as the cluster describes it. It is not changed once given.
type Spec struct {
	Name     string
	Capacity resource.List
	Labels   map[string]string
	Cordoned bool
	// Uncounted names resources that the constraints hand out on this node,
	// such as devices behind an extended resource. They never lack room.
	Uncounted []string
	// Ref is the caller's own object, for its constraints.
	Ref any
}

// Node is a node and the room that its pods take.
type Node struct {
	rank    float64
	initial [2]uint64 // the first bytes of the name
	entry   order.Entry[*Node]

	Name string
	// Spec is nil for a node that pods are bound to and the cluster does not have.
	Spec *Spec
	// Slot is a small number that no other node has at the same time.
	Slot int
	Pool int

	Capacity, Used resource.Vector

	free      resource.Vector // less what is withheld
	withheld  *withheld
	uncounted []resource.ID
	pods      int
	last      bool        // it is tried after all others
	tiers     uint64      // the bits of the tiers that it is in
	storage   [3][4]int64 // of the vectors, while they are short

	// Fixed is the part of Used that no wait will free, and Leaving the part that is on its way out.
	Fixed, Leaving resource.Vector
}

func newNode(name string) *Node {
	var initial [16]byte
	copy(initial[:], name)
	n := &Node{Name: name, initial: [2]uint64{binary.BigEndian.Uint64(initial[:]), binary.BigEndian.Uint64(initial[8:])}}
	n.Capacity, n.Used, n.free = n.storage[0][:0], n.storage[1][:0], n.storage[2][:0]
	return n
}

// Compare is negative if n is tried before other.
func (n *Node) Compare(other *Node) int {
	switch {
	case n.rank < other.rank:
		return -1
	case n.rank > other.rank:
		return 1
	case n.initial[0] != other.initial[0]:
		return cmp.Compare(n.initial[0], other.initial[0])
	case n.initial[1] != other.initial[1]:
		return cmp.Compare(n.initial[1], other.initial[1])
	}
	return strings.Compare(n.Name, other.Name)
}

func (n *Node) lead() order.Lead {
	return order.Lead{First: order.OfFloat(n.rank), Second: n.initial[0], Third: n.initial[1]}
}

// Free is the node's free room, withheld or not. It is the node's own, to be read only.
func (n *Node) Free() resource.Vector {
	if n.withheld != nil {
		return n.withheld.free
	}
	return n.free
}

// Spare is the free room that no reservation withholds.
func (n *Node) Spare() resource.Vector { return n.free }

// Room is the sketch of Free.
func (n *Node) Room() resource.Sketch { return n.Free().Sketch() }

// Potential appends to a vector the room that the node would have with only its fixed pods.
func (n *Node) Potential(to resource.Vector) resource.Vector {
	for i, free := range n.Free() {
		id := resource.ID(i)
		to = append(to, resource.Sum(free, n.Used.At(id)-n.Fixed.At(id)))
	}
	return to
}

// Stay is what is known of how long a pod stays on its node.
type Stay struct {
	End     int64 // the time by which it has gone, in microseconds; 0 if not known
	Fixed   bool
	Leaving bool
}

// Set is a set of nodes, by slot.
type Set []uint64

// Add puts a node in.
func (s *Set) Add(n *Node) {
	for len(*s) <= n.Slot/64 {
		*s = append(*s, 0)
	}
	(*s)[n.Slot/64] |= 1 << (n.Slot % 64)
}

// Has reports whether a node is in.
func (s Set) Has(n *Node) bool { return s.HasSlot(n.Slot) }

// HasSlot reports whether the node with a slot is in.
func (s Set) HasSlot(slot int) bool { return slot/64 < len(s) && s[slot/64]&(1<<(slot%64)) != 0 }
