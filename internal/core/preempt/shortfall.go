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

// shortfall is what a node would still lack for a member, without all its pods that may be taken.
type shortfall struct {
	pass    uint64
	lacking resources // with those pods
	lack    resource.Vector
}

// sums are kept from one pass to the next, for their memory alone.
type sums struct {
	shortfalls []shortfall // by the slot of each node
	summed     []int       // the slots that the last pass has met
}

// resources is a set of them. Beyond 64 they share bits, which only makes a shortfall seem smaller.
type resources uint64

func (r resources) with(id int) resources { return r | 1<<(id%64) }

// giver is a leaf, and the resources that its pods may be taken for.
type giver struct {
	*account
	gives resources
}

// ruleOutNodes marks the nodes that have a shortfall as useless, if that is worth its cost
// by now. It reports whether that leaves no node with a candidate.
func (s *nodeSearch) ruleOutNodes() (noneLeft bool) {
	lack := s.mayLack()
	leaves := s.leavesFor(s.pool, lack)
	if !s.affords(len(leaves)) {
		return false
	}
	givers, pods := s.giversAmong(leaves, lack)
	if !s.affords(pods / candidatesPerLook) {
		return false
	}
	s.sumsAt = math.MaxInt
	s.summed = s.summed[:0]
	for _, g := range givers {
		s.sumUp(g)
	}
	noneLeft = true
	for _, slot := range s.summed {
		if slices.ContainsFunc(s.shortfalls[slot].lack, positive) {
			s.useless.AddSlot(slot)
		}
		noneLeft = noneLeft && s.useless.HasSlot(slot)
	}
	return noneLeft
}

// affords counts some looks for the sums, unless they are too many. Then it puts the sums off, for good if the search is too quick for them.
func (s *nodeSearch) affords(looks int) bool {
	switch f := &s.findings; {
	case f.mostLooks > 0 && f.looks+s.looked+looks >= f.mostLooks:
		s.sumsAt = math.MaxInt
	case looks > sumsPerLookInVain*s.inVain:
		s.sumsAt = looks/sumsPerLookInVain + 1
	default:
		s.looked += looks
		return true
	}
	return false
}

// giversAmong returns the leaves that give for a lack, and how many pods they run.
func (s *nodeSearch) giversAmong(leaves []*account, lack resource.Vector) (givers []giver, pods int) {
	for _, a := range leaves {
		g := giver{account: s.open(a)}
		for id, lacking := range lack {
			if lacking > 0 && a.open && s.givesOf(a, resource.ID(id)) {
				g.gives = g.gives.with(id)
			}
		}
		if g.gives != 0 {
			givers = append(givers, g)
			pods += int(a.base.At(resource.Pods))
		}
	}
	return givers, pods
}

// sumUp takes a leaf's candidates off the shortfalls of their nodes.
func (s *nodeSearch) sumUp(g giver) {
	for _, tier := range s.rollOf(g.account).candidates {
		for i := range tier {
			c := &tier[i]
			if c.pod == nil || int64(c.priority) > g.ceiling {
				continue
			}
			if short := s.shortfallOf(c); short.lacking&g.gives != 0 {
				short.lack.Add(c.size.Request, -1)
			}
		}
	}
}

// shortfallOf returns that of a candidate's node, and begins it if the node is new to this pass.
func (s *nodeSearch) shortfallOf(c *candidate) *shortfall {
	for len(s.shortfalls) <= c.slot {
		s.shortfalls = append(s.shortfalls, shortfall{})
	}
	short := &s.shortfalls[c.slot]
	if short.pass == s.pass {
		return short
	}
	s.summed = append(s.summed, c.slot)
	n, request := c.node, s.cohort.Size.Request
	*short = shortfall{pass: s.pass, lack: n.Free().LackIn(short.lack, request)}
	for id, lacking := range short.lack {
		if lacking > 0 {
			short.lacking = short.lacking.with(id)
		}
	}
	if gpu, _ := n.GPU(); !n.Free().HasDevices(request) {
		short.lack[gpu] = 1 // The least piece may be all that keeps a device from being whole.
	}
	short.lack.Add(n.Leaving, -1)
	return short
}
