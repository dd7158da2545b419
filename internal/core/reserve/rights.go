package reserve

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A gang's claim on other leaves grows with its wait.
const (
	// insistsAfter is when one within its queue's share keeps off smaller work that is earlier in order too.
	insistsAfter = 10 * time.Minute
	// overdueAfter is when one keeps more than its queue's share.
	overdueAfter = 12 * time.Hour
)

// rights say how far a reservation holds against other leaves.
type rights struct {
	// small says that the gang fits in its queue's share, and fair that it does not pass that with what its queue runs.
	small, fair bool
	// guaranteed says that it fits in what is left of its queue's guarantee.
	guaranteed       bool
	insists, overdue bool
}

// age brings up to date what follows from a gang's wait. One that is overdue becomes senior to all that are not.
func (s *Reservations) age(v *Reservation) {
	waited := s.timers.Now().Sub(v.since)
	v.insists = waited >= insistsAfter
	if v.overdue || waited < overdueAfter {
		return
	}
	v.overdue = true
	s.version++
	slices.SortStableFunc(s.all, func(a, b *Reservation) int { return oneIf(b.overdue) - oneIf(a.overdue) })
	for _, other := range s.all {
		other.due = true
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// weigh brings a reservation's rights up to date, and what it counts for in the order of its queues.
// It reports whether the order has changed.
//
// What is withheld and idle counts as usage. Once a gang that fits in its queue's share insists, all that it
// needs does. Else the later work of its leaf would keep the queue at its share, and leave none for the gang.
func (s *Reservations) weigh(v *Reservation) bool {
	r, leaf := &v.request, v.leaf()
	v.small = true
	v.fair = true
	for i, need := range r.Ask.Request {
		if need <= 0 {
			continue
		}
		id := resource.ID(i)
		share, used := s.shareOf(v, id)
		v.small = v.small && need <= share
		idle := s.idleIn(leaf, id)
		v.fair = v.fair && need <= share && (idle == 0 || used+idle <= share)
	}
	v.guaranteed = r.Seat.Guaranteed(r.Ask.Request, v.pools)
	switch {
	case v.quota != nil && v.quota.Queue() == leaf:
		return s.count(v, nil) // No other leaf could use it.
	case v.quota == nil && r.Ask.Request.FitsIn(v.Idle()), v.quota != nil && !v.quota.Lacking(r.Ask.Request):
		return s.count(v, nil) // It has all that it needs, and must not stand in its own way.
	case v.small && v.insists:
		return s.count(v, r.Ask.Request)
	}
	return s.count(v, v.Idle())
}

// idleIn is how much of a resource the reservations of a leaf have gathered.
func (s *Reservations) idleIn(leaf *queue.Queue, id resource.ID) (idle int64) {
	for _, v := range s.all {
		if v.leaf() == leaf && v.withholding != nil {
			idle += v.Idle().At(id)
		}
	}
	return idle
}

// shareOf returns the guarantee or the equal share that a reservation's leaf has of what is contested, and what it uses of that.
func (s *Reservations) shareOf(v *Reservation, id resource.ID) (share, used int64) {
	leaf, of := v.leaf(), s.ledger.Tree().Root
	if v.quota != nil {
		of = v.quota.Queue()
	}
	for pool := range leaf.InPool {
		if v.pools&(1<<pool) != 0 {
			share = resource.Sum(share, leaf.EqualShare(of, pool, id))
			used += leaf.Usage.In(queue.Used, pool).At(id)
		}
	}
	return share, used
}

// count has a reservation count for some room in the order of its queues, and reports whether that is a change.
func (s *Reservations) count(v *Reservation, room resource.Vector) bool {
	if v.counted.Equal(room) {
		return false
	}
	seat := v.request.Seat
	seat.Withhold(v.counted, -1)
	v.counted = append(v.counted[:0], room...)
	seat.Withhold(v.counted, 1)
	s.backlog.Touch(seat)
	return true
}
