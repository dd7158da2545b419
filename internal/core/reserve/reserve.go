// Package reserve promises future room to waiting gangs, so that a stream of smaller
// work cannot starve them.
//
// The head of each contest in the backlog may have a Reservation. That names the nodes or
// the quota that the gang will use, and when, if the ends of the pods in its way can be told.
// Those are withheld from other work, but lent to work that will have ended in time.
//
//   - review.go decides when a reservation begins, moves and ends;
//   - pace.go says how often one is worked out again, and passed.go when a gang that had no use for one is;
//   - round.go does, a moment later, what need not come before a decision;
//   - foresee.go finds its nodes and its time;
//   - rights.go says how far it holds against other leaves, and what it counts for in their order;
//   - binds.go says whom it keeps off, and to whom it lends;
//   - aside.go keeps what one has gathered from a search for victims;
//   - contest.go gives up one that makes no progress;
//   - restore.go brings them back after a start or a reload.
package reserve

import (
	"math/bits"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/core/work"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The most reservations in the cluster, and in one leaf. Past these, the gangs that have waited longest have them.
const (
	mostReservations = node.MaxWithholdings
	mostInLeaf       = 8
)

// Reservation is future room that is promised to a waiting gang.
type Reservation struct {
	request place.Request // a copy, whose First stays as it was
	line    *backlog.Line
	stake   backlog.Stake
	contest *contest
	number  int
	// since is from when the gang's wait counts: its creation, or the last start in its contest.
	since time.Time
	began int64
	// gathered are the quotas that the gang has had reservations for, before it came to lack something else.
	gathered []queue.QuotaKey

	plan
	withholding *node.Withholding // nil until it has a plan
	rights
	counted resource.Vector // in the order of its queues
	// guessed says that it has lent on an estimate, and overlent that it has then made no progress.
	guessed, overlent bool
	progress
	pace
}

// Request is the gang's, as it was when the reservation was made.
func (v *Reservation) Request() *place.Request { return &v.request }

// Start is when the max runtimes of the pods in the gang's way let it start, in microseconds; 0 if some pod has none.
func (v *Reservation) Start() int64 { return v.start }

// Until is when the gang is likely to have its room, in microseconds; 0 if there is no telling.
func (v *Reservation) Until() int64 { return v.until }

// Shares are what it needs of each node. They are to be read only.
func (v *Reservation) Shares() []node.Share { return v.shares }

// Quota is the quota that the gang lacks, or nil if it lacks nodes.
func (v *Reservation) Quota() *queue.Shortage { return v.quota }

// Overdue reports that the gang has waited long enough to keep more than its queue's share.
func (v *Reservation) Overdue() bool { return v.overdue }

// Idle is the room or the quota that the gang has gathered. It is to be read only.
func (v *Reservation) Idle() resource.Vector {
	if v.quota != nil {
		return v.quota.Left(v.request.Ask.Request)
	}
	return v.withholding.Idle()
}

func (v *Reservation) bit() node.Withholdings { return 1 << v.number }

func (v *Reservation) leaf() *queue.Queue { return v.request.Seat.Leaf }

// isFor reports whether the reservation is for a gang as it is now.
func (v *Reservation) isFor(r *place.Request) bool {
	own := &v.request
	if own.First != r.First || own.Roster != r.Roster || own.Seat != r.Seat {
		return false
	}
	return own.Roster != nil || own.Cohorts[0].Size == r.Cohorts[0].Size && own.Cohorts[0].Spec.Class == r.Cohorts[0].Spec.Class
}

// Reservations are all that are in force, and what they have lent.
type Reservations struct {
	ledger  *ledger.Ledger
	placer  *place.Placer
	backlog *backlog.Backlog
	timers  *timer.Queue
	work    *work.Meter

	all      []*Reservation // the senior first
	walked   []*Reservation
	numbers  node.Withholdings
	promises [mostReservations]queue.Promise // by number
	version  uint64
	aside    []node.Share // while a search for victims lasts
	contests queue.Table[map[backlog.Stake]*contest]
	// longestRun is that of the pods that have ended by themselves.
	longestRun time.Duration
	loans
	reviews
	rounds
	restoration
}

// New returns an empty list.
func New(l *ledger.Ledger, placer *place.Placer, b *backlog.Backlog, timers *timer.Queue, meter *work.Meter) *Reservations {
	return &Reservations{ledger: l, placer: placer, backlog: b, timers: timers, work: meter, loans: newLoans(), restoration: restoration{wanted: true}}
}

// All returns the reservations in force, the senior first. They are to be read only.
func (s *Reservations) All() []*Reservation { return s.all }

// Version changes whenever All does.
func (s *Reservations) Version() uint64 { return s.version }

// of returns the reservation of a gang, or nil.
func (s *Reservations) of(r *place.Request) *Reservation {
	for _, v := range s.all {
		if v.isFor(r) {
			return v
		}
	}
	return nil
}

// add lists a reservation for a head. It has no plan yet.
func (s *Reservations) add(head *backlog.Line, stake backlog.Stake, c *contest) *Reservation {
	r := head.Request()
	v := &Reservation{request: *r, line: head, stake: stake, contest: c, number: bits.TrailingZeros32(^uint32(s.numbers)), since: c.since(r), began: s.ledger.Now()}
	if s.timers.Now().Sub(c.lastEnd) >= s.ledger.Config().Reservation.Timeout {
		c.unknownSince = time.Time{} // The room has been free for as long as a time-out would have made it.
	}
	if c.interrupted == r.First {
		v.progress = c.progress
	}
	c.interrupted = nil
	v.gathered = s.had[r.First]
	s.numbers |= v.bit()
	s.all = append(s.all, v)
	s.noteLender(v)
	s.age(v)
	return v
}

// follow puts a plan in force, in place of the reservation's last.
func (s *Reservations) follow(v *Reservation, p *plan) {
	s.release(v)
	v.plan = *p
	v.withholding = s.ledger.Nodes().Withhold(v.number, p.shares, p.until)
	s.promises[v.number] = queue.Promise{Seat: v.request.Seat, Ask: v.request.Ask, Pools: p.pools, Lacks: p.quota, Gathered: v.gathered}
	s.version++
}

// release gives a reservation's room and quota back to other work.
func (s *Reservations) release(v *Reservation) {
	if v.withholding == nil {
		return
	}
	s.ledger.Nodes().Release(v.withholding)
	v.request.Seat.Ease()
	for _, share := range v.shares {
		s.backlog.Gained(share.Node)
	}
	s.version++
}

// end removes a reservation, and lets the contests that have yielded try again.
func (s *Reservations) end(v *Reservation) {
	if v.withholding != nil {
		s.ended++
	}
	s.remove(v)
}

func (s *Reservations) remove(v *Reservation) {
	v.contest.lastEnd = s.timers.Now()
	s.release(v)
	s.count(v, nil)
	s.all = slices.DeleteFunc(s.all, func(other *Reservation) bool { return other == v })
	s.numbers &^= v.bit()
	s.promises[v.number] = queue.Promise{}
	s.noteLender(v)
	v.review.Stop()
}

// Redeem ends the reservation of a gang that has been given room, if it has one.
func (s *Reservations) Redeem(r *place.Request) {
	if v := s.of(r); v != nil {
		v.contest.started(s.sizeOf(r), s.timers.Now())
		s.end(v)
	}
}

// Follow implements ledger.Follower.
func (s *Reservations) Follow(change *ledger.Change) {
	p, from := change.Pod, &change.From
	s.stirred = true
	if from.Node == nil {
		s.restoreLoan(p)
		return
	}
	if from.Node != p.Node() || from.Likely != p.Likely() || from.End != p.End() || from.Size != p.Size() {
		s.Changed()
	}
	if p.Node() == nil {
		s.Forgive(p)
	}
	if p.State() == ledger.Gone && from.State == ledger.Running && !from.Spec.Endless {
		s.longestRun = max(s.longestRun, time.Duration(s.ledger.Now()-p.Began())*time.Microsecond)
	}
}
