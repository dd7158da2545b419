package reclaim

import (
	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reserve"
)

// mustLeave returns the reservations whose room and quota a line may not have by preempting. A guarantee passes those
// of other leaves, but for the devices that it does not name. It never takes what its own leaf has gathered for earlier work.
func (c *Reclaimer) mustLeave(line *backlog.Line) reserve.Kept {
	r, withheld := line.Request(), c.parts.Backlog.WithheldFrom(line)
	switch cover := r.Seat.Cover(r.Ask.Request); {
	case cover == queue.Covered || r.First.Spec().Daemon:
		return reserve.Kept{All: withheld.OfLeaf}
	case cover == queue.CoveredButDevices:
		return reserve.Kept{All: withheld.OfLeaf, Devices: withheld.Binding}
	}
	return reserve.Kept{All: withheld.Binding}
}

// verdictAfter admits a line, as if only the reservations that it must leave whole were to bind it.
func (c *Reclaimer) verdictAfter(line *backlog.Line) queue.Verdict {
	withheld := c.parts.Backlog.WithheldFrom(line)
	withheld.Binding = c.mustLeave(line).All
	return withheld.Admit(line.Request(), nil)
}

// takesPromised reports that a line lacks no quota but what is promised to those reservations.
func (c *Reclaimer) takesPromised(line *backlog.Line) bool {
	verdict := c.verdictAfter(line)
	return verdict.Promised && verdict.Pools == 0
}

// lacksOwnPromised is takesPromised, where no other leaf's pods count against that quota.
func (c *Reclaimer) lacksOwnPromised(line *backlog.Line) bool {
	leaf := line.Request().Seat.Leaf
	above := uint64(1)<<leaf.Depth - 1
	return leaf.Settings().Intraqueue == queue.NoIntraqueue && c.takesPromised(line) && c.verdictAfter(line).Depths&above == 0
}

// WatchReservations has failed searches made again once the reservations have changed, since those set room aside.
func (c *Reclaimer) WatchReservations() {
	if version := c.parts.Reservations.Version(); version != c.reserved {
		c.reserved = version
		c.Changed()
	}
}
