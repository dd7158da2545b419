package backlog

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A limit or a share that eases has this many of its lines checked one by one. The rest are a crowd.
const fewLines = 2

// A crowd is found by a bit in its lines' masks. It gets one of those that the depths of
// queues do not use. Two crowds may have the same, which only makes a search look at more lines.
const (
	crowdShift = quotaShift + queue.MaxDepth + 1
	crowdBits  = 64 - crowdShift
)

// gates has the lines that are parked on a limit or a share.
type gates struct {
	few    order.Bags[*queue.Gate, *Line]
	crowds map[*queue.Gate]*crowd
	eased  []*crowd
	made   uint
}

func newGates() gates {
	return gates{few: order.Bags[*queue.Gate, *Line]{}, crowds: map[*queue.Gate]*crowd{}}
}

// crowd is the lines on one gate that a search finds by their bit, as it does
// those under a queue's max. So one pod's end does not wake a user's thousand jobs.
type crowd struct {
	gate  *queue.Gate
	bit   uint64
	lines int
	least resource.Sketch // flipped; no line that has been in it needs less
	// eased is set from when the gate may admit a line until it is known to admit none.
	eased bool
}

// enter parks a line on the gate of its verdict.
func (s *gates) enter(l *Line) {
	gate := l.verdict.Gate
	gate.Watch(&l.request.Ask)
	if len(s.few[gate]) < fewLines {
		s.few.Add(gate, l, indexInBags)
		return
	}
	c := s.crowds[gate]
	if c == nil {
		c = &crowd{gate: gate, bit: 1 << (crowdShift + s.made%crowdBits)}
		s.crowds[gate] = c
		s.made++
	}
	l.crowd = c
	l.mask |= c.bit
	c.lines++
	c.least = c.least.Max(l.need)
}

// leave undoes enter.
func (s *gates) leave(l *Line) {
	gate := l.verdict.Gate
	if l.crowd == nil {
		s.few.Remove(gate, l, indexInBags)
	} else {
		l.crowd.lines--
		if l.crowd.lines == 0 {
			delete(s.crowds, gate)
		}
	}
	if len(s.few[gate]) == 0 && s.crowds[gate] == nil {
		gate.Unwatch()
	}
}

// eased looks at what is parked on a gate that may have opened.
func (b *Backlog) eased(gate *queue.Gate) {
	if gate.Queue != nil {
		br := b.branchOf(gate.Queue)
		br.eased = true
		b.staleBranch(br)
		return
	}
	b.gates.few.Each(gate, func(l *Line) {
		b.ledger.Work().Look(1)
		// The order is being settled, so the line is taken to be where it was.
		withheld := b.WithheldFrom(l)
		if len(l.batches) > 0 && withheld.Admit(l.request, nil) != l.verdict {
			b.Wake(l)
		}
	})
	if c := b.gates.crowds[gate]; c != nil && !c.eased {
		c.eased = true
		b.gates.eased = append(b.gates.eased, c)
	}
}

// openings adds what the eased gates have room for to a search's, and forgets the gates that have none.
func (s *gates) openings(openings []opening) []opening {
	s.eased = slices.DeleteFunc(s.eased, func(c *crowd) bool {
		most := c.gate.Headroom().Flip()
		c.eased = c.lines > 0 && c.least.Covers(most)
		if c.eased {
			openings = append(openings, opening{c.bit, most})
		}
		return !c.eased
	})
	return openings
}

// close follows a search that has found nothing.
func (s *gates) close() {
	drain(&s.eased, func(c *crowd) { c.eased = false })
}
