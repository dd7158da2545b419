package backlog

import (
	"iter"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// fresh is the last few nodes to have gained room. A line that needs room fits
// no node but those that gained some since it was checked.
type fresh struct {
	nodes [32]*node.Node
	count uint64 // gains ever
	// Searches have been made for so many gains, and so many are known to help no line.
	spent, useless uint64
}

// spend follows a search that has found no line. All says that it has passed over none.
func (f *fresh) spend(all bool) {
	f.spent = f.count
	if all {
		f.useless = f.count
	}
}

// Gained records that a node is new, has changed, or has more room than before.
func (b *Backlog) Gained(n *node.Node) {
	f := &b.fresh
	f.nodes[f.count%uint64(len(f.nodes))] = n
	f.count++
}

// since yields the nodes that have gained room since a count. None may have been forgotten.
func (f *fresh) since(count uint64) iter.Seq[*node.Node] {
	return func(yield func(*node.Node) bool) {
		for at := count; at < f.count; at++ {
			if !yield(f.nodes[at%uint64(len(f.nodes))]) {
				return
			}
		}
	}
}

func (f *fresh) forgotSince(count uint64) bool { return f.count-count > uint64(len(f.nodes)) }

// room covers the free room of every node that may help a line.
func (f *fresh) room(all *node.Index) resource.Sketch {
	if f.forgotSince(f.spent) {
		return all.MostRoom()
	}
	var room resource.Sketch
	for n := range f.since(f.spent) {
		room = room.Max(n.Free().Sketch())
	}
	return room
}
