package preempt

import (
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Where few pods may be taken, most nodes have one or two of them, and that is too few. To learn that by weighing a node
// costs a look at each of its pods. So a pass that has spent enough looks in vain sums up what may be taken on each node.
const (
	leastInVain = 32
	// sumsPerLookInVain is how many looks the sums may cost for each that has been spent in vain.
	sumsPerLookInVain = 4
	// candidatesPerLook is how many can be summed up, or passed by, for the cost of one look at a pod.
	candidatesPerLook = 8
)

// shortfall is what a node would still lack for a member, without its pods of the leaves that give. The true lack is no less.
type shortfall struct {
	pass uint64
	lack resource.Vector
}

// sums are kept from one pass to the next, for their memory alone.
type sums struct {
	shortfalls []shortfall // by the slot of each node
	summed     []int       // the slots that the last pass has met
}

// ruleOutNodes marks the nodes that have a shortfall as useless, if that is worth its cost by now.
func (s *nodeSearch) ruleOutNodes() {
	lack := s.mayLack()
	leaves := s.leavesFor(s.pool, lack)
	if !s.affords(len(leaves)) {
		return
	}
	var givers []*account
	var pods int64
	for _, a := range leaves {
		if s.open(a).open && s.gives(a, lack) {
			givers = append(givers, a)
			pods += a.base.At(resource.Pods)
		}
	}
	if !s.affords(int(pods) / candidatesPerLook) {
		return
	}
	s.sumsAt = math.MaxInt
	s.summed = s.summed[:0]
	for _, a := range givers {
		s.sumUp(a)
	}
	for _, slot := range s.summed {
		if slices.ContainsFunc(s.shortfalls[slot].lack, positive) {
			s.useless.AddSlot(slot)
		}
	}
}

// affords counts some looks for the sums, unless they are too many. Then it puts the sums off, for good if the search is too quick for them.
func (s *nodeSearch) affords(looks int) bool {
	f := &s.findings
	quick := f.mostLooks > 0
	switch {
	case quick && f.looks+s.looked+looks >= f.mostLooks:
		s.sumsAt = math.MaxInt
		return false
	case looks > sumsPerLookInVain*s.inVain:
		s.sumsAt = looks/sumsPerLookInVain + 1
		return false
	case quick:
		f.mostLooks += looks // The sums may rule out nothing, and must not keep it from a node that it would have reached.
	}
	s.looked += looks
	return true
}

// sumUp takes a leaf's candidates off the shortfalls of their nodes.
func (s *nodeSearch) sumUp(a *account) {
	for _, tier := range s.rollOf(a).candidates {
		for i := range tier {
			c := &tier[i]
			if c.pod == nil || int64(c.priority) > a.ceiling {
				continue
			}
			if short := s.shortfallOf(c); short != nil {
				short.lack.Add(c.size.Request, -1)
			}
		}
	}
}

// shortfallOf returns that of a candidate's node, and begins it if the node is new to this pass. It returns nil for a
// node that has gone, whose slot another may have, and for one that is out of pod slots, where other leaves may give too.
func (s *nodeSearch) shortfallOf(c *candidate) *shortfall {
	for len(s.shortfalls) <= c.slot {
		s.shortfalls = append(s.shortfalls, shortfall{})
	}
	short := &s.shortfalls[c.slot]
	if short.pass == s.pass {
		return short
	}
	n, request := c.node, s.cohort.Size.Request
	if n.Spec == nil || n.OutOfSlots() {
		return nil
	}
	s.summed = append(s.summed, c.slot)
	short.pass = s.pass
	short.lack = n.Free().LackIn(short.lack, request)
	if gpu, _ := n.GPU(); !n.Free().HasDevices(request) {
		short.lack[gpu] = 1 // The least piece may be all that keeps a device from being whole.
	}
	short.lack.Add(n.Leaving, -1)
	return short
}
