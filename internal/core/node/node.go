// Package node keeps the free room of every node, and finds the best node with
// room for a request without visiting the rest.
//
// Each pool has one tree of its nodes in the order of the node policy, whose
// subtrees know their greatest free room. Ratings add what depends on the node
// alone: which nodes a class of pods may use, and which it prefers. A Withholding
// takes room out of that tree, for a reservation.
//
// A node with Devices also has room on each of them. Where GPUs are packed, nodes
// are ranked for each request by what it would leave usable for the Mix.
package node

import (
	"cmp"
	"slices"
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
	Devices  Devices
	// Uncounted names resources that the constraints hand out on this node,
	// such as devices that many nodes can reach. They never lack room.
	Uncounted []string
	// Ref is the caller's own object, for its constraints.
	Ref any
}

func (s *Spec) sameRoom(other *Spec) bool {
	return slices.Equal(s.Capacity, other.Capacity) && slices.Equal(s.Uncounted, other.Uncounted) &&
		s.Devices.Resource == other.Devices.Resource && slices.Equal(s.Devices.Names, other.Devices.Names)
}

// Node is a node and the room that its pods take. Only its Index changes it.
type Node struct {
	Name string
	// Spec is nil for a node that pods are bound to and the cluster does not have.
	Spec *Spec
	// Slot is a small number that no other node has at the same time.
	Slot int
	Pool int

	Capacity, Used resource.Vector
	// Fixed is the part of Used that no wait will free, and Leaving the part that is on its way out.
	Fixed, Leaving resource.Vector

	lasting   resource.Vector // the part of Used that only an eviction will free
	free      resource.Vector
	withheld  *withheld // nil unless it keeps room for a reservation
	uncounted []resource.ID
	pods      int

	rank  float64
	last  bool   // it is tried after all others
	tiers uint64 // the bits of the tiers that it is in
	entry order.Entry[*Node]

	gpu                   resource.ID // VCore if it has no GPUs
	devices, spareDevices *deviceRoom // nil if it has no Devices
	loads                 []Load
	// These are for packing.
	profile    *profile // nil until it is needed
	worth      float64
	worthKnown bool
	changed    int // the number of its last change
}

// Compare is negative if n is tried before other.
func (n *Node) Compare(other *Node) int {
	if n.rank != other.rank {
		return cmp.Compare(n.rank, other.rank)
	}
	return strings.Compare(n.Name, other.Name)
}

// lead abbreviates the node's key to its rank and the start of its name.
func (n *Node) lead() order.Lead { return order.Named(order.OfFloat(n.rank), n.Name) }

func (n *Node) summary() order.Summary {
	return order.Summary{Mask: n.tiers, Sketch: n.Spare().Sketch()}
}

// Free is the room that no pod takes, whether or not it is withheld.
func (n *Node) Free() Room { return Room{n.free, n.devices} }

// OutOfSlots reports whether the node has as many pods as it may.
func (n *Node) OutOfSlots() bool {
	return len(n.free) > int(resource.Pods) && n.free[resource.Pods] <= 0
}

// Spare is the free room that no reservation withholds.
func (n *Node) Spare() Room {
	if n.withheld != nil {
		return Room{n.withheld.spare, n.spareDevices}
	}
	return n.Free()
}

// Soon is the room that the node will have when its leaving pods have gone.
func (n *Node) Soon() Room {
	room := Room{slices.Clone(n.free), n.devicesWithout(func(l *Load) int64 { return l.Leaving })}
	room.amounts.Add(n.Leaving, 1)
	return room
}

// Potential is the room that the node would have with only its fixed pods.
func (n *Node) Potential() Room {
	amounts := make(resource.Vector, len(n.free))
	for i, free := range n.free {
		id := resource.ID(i)
		amounts[id] = resource.Sum(free, n.Used.At(id)-n.Fixed.At(id))
	}
	return Room{amounts, n.devicesWithout(func(l *Load) int64 { return l.Used - l.Fixed })}
}

// CouldFit reports whether a request fits in the node's Potential room. It is quick for a node that is too small.
func (n *Node) CouldFit(request resource.Vector) bool {
	for i, asked := range request {
		if id := resource.ID(i); asked > 0 && asked > resource.Sum(n.free.At(id), n.Used.At(id)-n.Fixed.At(id)) {
			return false
		}
	}
	return n.devices.asked(request) == 0 || n.Potential().HasDevices(request)
}

// HasLasting reports whether its Eventual room is less than its Potential room.
func (n *Node) HasLasting() bool { return !n.lasting.Equal(nil) }

// Eventual is the room that the node would have if all pods ended that do so by themselves.
func (n *Node) Eventual() Room {
	room := n.Potential()
	room.amounts.Add(n.lasting, -1)
	return room
}

// Stay is what is known of how long a pod stays on its node.
type Stay struct {
	End     int64 // when it is likely to have gone, in microseconds; 0 if not known
	Fixed   bool
	Lasting bool // it does not end by itself, but may be evicted
	Leaving bool
}

// Set is a set of nodes, by slot.
type Set []uint64

// Add puts a node in.
func (s *Set) Add(n *Node) { s.AddSlot(n.Slot) }

// AddSlot puts the node with a slot in.
func (s *Set) AddSlot(slot int) {
	for len(*s) <= slot/64 {
		*s = append(*s, 0)
	}
	(*s)[slot/64] |= 1 << (slot % 64)
}

// Has reports whether a node is in.
func (s Set) Has(n *Node) bool { return s.HasSlot(n.Slot) }

// HasSlot reports whether the node with a slot is in.
func (s Set) HasSlot(slot int) bool { return slot/64 < len(s) && s[slot/64]&(1<<(slot%64)) != 0 }
