package node

import (
	"strings"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// FilingsKept is how many filings a Lineup may lag behind before it has to look at all its nodes again.
const FilingsKept = 4096

// filings logs the nodes whose pods or room have changed.
type filings struct {
	slots [FilingsKept]int // of the latest
	count int
}

func (f *filings) add(n *Node) {
	f.slots[f.count%FilingsKept] = n.Slot
	f.count++
}

// Touch has lineups score a node again, because one of its pods has changed in something other than room.
func (x *Index) Touch(n *Node) { x.filings.add(n) }

// Filings counts the changes of nodes' pods and room so far.
func (x *Index) Filings() int { return x.filings.count }

// Lineup is some nodes in the order of a score, the highest first, and then of their usage as the node
// policy has it. It catches up with their pods when it is searched. It is void once any of them is set or removed.
type Lineup struct {
	tree  order.Tree[*spot]
	spots map[int]*spot // by slot
	read  int           // filings that it has taken in
}

// spot is a node's place in a lineup.
type spot struct {
	node  *Node
	entry order.Entry[*spot]
}

// Compare breaks the ties of leads.
func (s *spot) Compare(other *spot) int { return strings.Compare(s.node.Name, other.node.Name) }

// NewLineup returns a lineup of some nodes that the cluster has.
func NewLineup(nodes []*Node) *Lineup {
	l := &Lineup{spots: make(map[int]*spot, len(nodes)), read: -FilingsKept - 1}
	spots := make([]spot, len(nodes))
	for i, n := range nodes {
		spots[i].node = n
		l.spots[n.Slot] = &spots[i]
	}
	return l
}

// SearchLineup visits in order the nodes that may have some room free, until visit returns true. Every search of one
// lineup must bring the same score, which may depend only on the node and its own pods. Visit must book nothing.
func (x *Index) SearchLineup(l *Lineup, score func(*Node) int64, need resource.Sketch, visit func(*Node) bool) {
	if x.filings.count-l.read > min(FilingsKept, len(l.spots)) {
		for _, s := range l.spots {
			x.lineUp(l, s, score)
		}
		l.read = x.filings.count
	}
	for ; l.read < x.filings.count; l.read++ {
		if s := l.spots[x.filings.slots[l.read%FilingsKept]]; s != nil {
			x.lineUp(l, s, score)
		}
	}
	l.tree.Search(
		func(s *order.Summary) bool { return s.Sketch.Covers(need) },
		func(s *spot) bool {
			x.Visited++
			return visit(s.node)
		})
}

func (x *Index) lineUp(l *Lineup, s *spot, score func(*Node) int64) {
	x.Visited++
	lead := order.Lead{First: order.OfInt(-score(s.node)), Second: order.OfFloat(s.node.rank)}
	l.tree.Put(&s.entry, s, lead, &order.Summary{Sketch: s.node.Free().Sketch()})
}
