// Package reserve promises future room to the gang that is first in order and has
// none, so that a stream of smaller work cannot starve it. This is EASY backfill.
//
// A Reservation names the nodes and the quota that the gang will use, and when, if
// the ends of the pods in its way are known. Those are withheld from later work, but
// lent to work that will have ended in time. Review decides when a reservation
// begins, moves and ends. WithheldFrom tells placement and the quotas of them, as a value.
package reserve

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/core/work"
)

// Reservation is future room that is promised to a waiting gang.
type Reservation struct {
	request place.Request // a copy, whose First stays as it was
	start   int64
	shares  []node.Share

	withholding *node.Withholding // while it is in force
}

// Request is the gang's, as it was when the reservation was made.
func (v *Reservation) Request() *place.Request { return &v.request }

// Start is when the gang will have room at the latest, in microseconds; 0 if no end is known for some pod in the way.
func (v *Reservation) Start() int64 { return v.start }

// Shares are what it needs of each node. They are to be read only.
func (v *Reservation) Shares() []node.Share { return v.shares }

// isFor reports whether the reservation is for a gang as it is now.
func (v *Reservation) isFor(r *place.Request) bool {
	own := &v.request
	if own.First != r.First || own.Roster != r.Roster || own.Seat != r.Seat {
		return false
	}
	return own.Cohorts[0].Size == r.Cohorts[0].Size && own.Cohorts[0].Spec.Class == r.Cohorts[0].Spec.Class
}

// same reports whether two reservations for one gang withhold the same.
func (v *Reservation) same(other *Reservation) bool {
	sameShare := func(a, b node.Share) bool { return a.Node == b.Node && a.Need.Equal(b.Need) }
	return v.start == other.start && slices.EqualFunc(v.shares, other.shares, sameShare)
}

func (v *Reservation) promise() queue.Promise {
	promise := queue.Promise{Seat: v.request.Seat, Ask: v.request.Ask}
	for _, share := range v.shares {
		promise.Pools |= 1 << share.Node.Pool
	}
	return promise
}

// Reservations are all that are in force, and what they have lent.
type Reservations struct {
	ledger  *ledger.Ledger
	placer  *place.Placer
	backlog *backlog.Backlog
	timers  *timer.Queue
	work    *work.Meter

	all      []*Reservation
	promises []queue.Promise // one for each of all
	version  uint64
	loans    map[*ledger.Pod]Lender
	pace
}

// New returns an empty list.
func New(l *ledger.Ledger, placer *place.Placer, b *backlog.Backlog, timers *timer.Queue, meter *work.Meter) *Reservations {
	return &Reservations{ledger: l, placer: placer, backlog: b, timers: timers, work: meter, loans: map[*ledger.Pod]Lender{}}
}

// All returns the reservations in force, in the order of their gangs. They are to be read only.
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

// WithheldFrom returns what the reservations mean for a gang. Behind says that it comes later in order than theirs.
func (s *Reservations) WithheldFrom(r *place.Request, behind bool) place.Withheld {
	if len(s.all) == 0 {
		return place.Withheld{}
	}
	withheld := place.Withheld{Promises: s.promises, Queue: s.all[0].request.Seat.Leaf.Path, Start: s.all[0].start}
	inTime := r.MaxRuntime > 0 && !r.Ask.Daemon
	for _, v := range s.all {
		inTime = inTime && s.ledger.Now()+r.MaxRuntime.Microseconds() <= v.start
		withheld.Exclusive = withheld.Exclusive || !v.request.Fast()
		if v.isFor(r) {
			withheld.Own = v.shares
			withheld.Start = v.start
		}
	}
	switch {
	case behind && inTime:
		withheld.Access = place.WithheldFirst
	case behind:
		withheld.Access = place.SpareOnly
	}
	return withheld
}

// begin puts a reservation in force.
func (s *Reservations) begin(v *Reservation) {
	v.withholding = s.ledger.Nodes().Withhold(v.shares, v.start)
	s.version++
	s.all = append(s.all, v)
	s.promises = append(slices.Clip(s.promises), v.promise())
}

// end gives a reservation's room and quota back to the work behind it.
func (s *Reservations) end(v *Reservation) {
	s.version++
	at := slices.Index(s.all, v)
	s.all = slices.Delete(s.all, at, at+1)
	s.promises = slices.Concat(s.promises[:at], s.promises[at+1:])
	s.ledger.Nodes().Release(v.withholding)
	v.request.Seat.Ease()
	for _, share := range v.shares {
		s.backlog.Gained(share.Node)
	}
	s.review.Stop()
}

// EndAll ends every reservation, and reports whether there was any. A reload needs it first.
func (s *Reservations) EndAll() bool {
	some := len(s.all) > 0
	for len(s.all) > 0 {
		s.end(s.all[0])
	}
	return some
}

// Redeem ends the reservation of a gang that has been given room, if it has one.
func (s *Reservations) Redeem(r *place.Request) {
	if v := s.of(r); v != nil {
		s.expiry.Stop()
		s.end(v)
	}
}

// Follow implements ledger.Follower.
func (s *Reservations) Follow(change *ledger.Change) {
	p, from := change.Pod, &change.From
	if from.Node == nil {
		s.restoreLoan(p)
		return
	}
	if from.Node != p.Node() || from.End != p.End() || from.Size != p.Size() {
		s.Changed()
	}
	if p.Node() == nil {
		delete(s.loans, p)
	}
}
