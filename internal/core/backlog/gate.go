package backlog

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A limit or a share that eases wakes this many of its lines. The rest are a crowd.
const fewLines = 2

// Crowds take turns at the bits that the queues' depths leave.
const (
	crowdShift = quotaShift + queue.MaxDepth + 1
	crowdBits  = 64 - crowdShift
)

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
func (b *Backlog) enter(l *Line) {
	gate := l.verdict.Gate
	if gate.Watched = true; len(b.gates[gate]) < fewLines {
		b.gates.add(gate, l, placeInLot)
		return
	}
	c := b.crowds[gate]
	if c == nil {
		c = &crowd{gate: gate, bit: 1 << (crowdShift + b.crowdsMade%crowdBits)}
		b.crowds[gate], b.crowdsMade = c, b.crowdsMade+1
	}
	l.crowd, l.mask = c, l.mask|c.bit
	c.lines, c.least = c.lines+1, c.least.Max(l.need())
}

// leave undoes enter.
func (b *Backlog) leave(l *Line) {
	gate := l.verdict.Gate
	if l.crowd == nil {
		b.gates.remove(gate, l, placeInLot)
	} else if l.crowd.lines--; l.crowd.lines == 0 {
		delete(b.crowds, gate)
	}
	gate.Watched = len(b.gates[gate]) > 0 || b.crowds[gate] != nil
}

// eased looks at what is parked on a gate that may have opened.
func (b *Backlog) eased(gate *queue.Gate) {
	if gate.Queue != nil {
		br := b.branchOf(gate.Queue)
		br.eased = true
		b.staleBranch(br)
		return
	}
	b.gates.each(gate, func(l *Line) {
		if l.request.Ask.Brief = b.placer.EndsInTime(&l.request); len(l.batches) > 0 && l.Admit() != l.verdict {
			b.Wake(l)
		}
	})
	if c := b.crowds[gate]; c != nil && !c.eased {
		c.eased, b.easedCrowds = true, append(b.easedCrowds, c)
	}
}

// boundCrowds has the search look for what the eased gates have room for, and forgets those that have none.
func (b *Backlog) boundCrowds() {
	b.easedCrowds = slices.DeleteFunc(b.easedCrowds, func(c *crowd) bool {
		most := c.gate.Headroom().Flip()
		if c.eased = c.lines > 0 && c.least.Covers(most); c.eased {
			b.bounds = append(b.bounds, bound{c.bit, most})
		}
		return !c.eased
	})
}

// closeCrowds follows a search that has found nothing.
func (b *Backlog) closeCrowds() {
	drain(&b.easedCrowds, func(c *crowd) { c.eased = false })
}
