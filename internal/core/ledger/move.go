package ledger

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// inPool returns the standing with the pool that its node or its seat implies.
func (s Standing) inPool() Standing {
	switch {
	case s.Node != nil:
		s.Pool = s.Node.Pool
	case s.Seat != nil:
		s.Pool = s.Seat.FirstPool()
	default:
		s.Pool = 0
	}
	return s
}

// time works out when a pod began and when it ends, for a standing that it is about to get.
func (l *Ledger) time(p *Pod, to *Standing) {
	spec := to.Spec
	if to.State.Placed() && p.State < Binding {
		p.Since = l.Now
	}
	switch {
	case to.State < Binding:
		to.End = 0
	case spec.Deleted != 0:
		to.End = spec.Deleted
	case to.State == Leaving && p.State != Leaving:
		to.End = l.Now + spec.Grace.Microseconds()
	case to.State == Leaving:
	case spec.Bound > 0:
		to.End = cmp.Or(spec.Began, p.Since) + spec.Bound.Microseconds()
	default:
		to.End = 0
	}
}

// move is the one way in which a pod changes.
func (l *Ledger) move(p *Pod, to Standing) {
	from := p.Standing
	l.log = append(l.log, Change{p, from})
	p.Standing = to
	if to.Node != nil && to.Node.Slot < len(l.onNode) {
		prefetch.Of(&l.onNode[to.Node.Slot])
	}
	// The new standing goes on first, so that nothing shared is let go in between.
	if from.Size != to.Size || from.Node != to.Node || to.Node != nil && from.stay() != to.stay() {
		l.bookRoom(&to, 1)
		l.bookRoom(&from, -1)
	}
	if same := from.sameInApplication(&to); !same || from.Seat != to.Seat {
		if !same {
			to.bookApplication(1)
			from.bookApplication(-1)
		}
		to.bookSeat(1)
		from.bookSeat(-1)
	}
	l.relist(p, &from)
	if from.Node != to.Node || to.Node != nil && from.Spec != to.Spec {
		l.mirror.Place(p)
	}
	if from.App != nil && from.App != to.App {
		from.App.settle()
	}
	if to.App != nil {
		to.App.Ran = to.App.Ran || to.State >= Running
		to.App.settle()
	}
}

// relist keeps the pod in the lists that its standing implies.
func (l *Ledger) relist(p *Pod, from *Standing) {
	if from.State == Gone && p.State != Gone {
		l.byUID.add(p)
		l.Pods.Add(p, placeInAll)
		l.StandIns += count(p.Spec.StandIn)
	} else if from.State != Gone && p.State == Gone {
		l.byUID.remove(p)
		l.Pods.Remove(p, placeInAll)
		l.StandIns -= count(p.Spec.StandIn)
	}
	l.Held += count(p.State == Held) - count(from.State == Held)
	if from.State != Leaving && p.State == Leaving {
		l.Leaving.Add(p, placeInLeaving)
	} else if from.State == Leaving && p.State != Leaving {
		l.Leaving.Remove(p, placeInLeaving)
	}
	if from.End != p.End {
		l.refileEnd(p)
	}
	if from.App != p.App {
		if from.App != nil {
			from.App.Pods.Remove(p, placeInApp)
		}
		if p.App != nil {
			p.App.Pods.Add(p, placeInApp)
		}
	}
	if from.Node != p.Node {
		if from.Node != nil {
			l.onNode[from.Node.Slot].Remove(p, placeInNode)
		}
		if p.Node != nil {
			for len(l.onNode) <= p.Node.Slot {
				l.onNode = append(l.onNode, nil)
			}
			l.onNode[p.Node.Slot].Add(p, placeInNode)
		}
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (l *Ledger) refileEnd(p *Pod) {
	if p.End == 0 {
		l.Ends.Remove(&p.ending)
	} else {
		l.Ends.Put(&p.ending, p, order.Lead{First: order.OfInt(p.End)}, &order.Summary{})
	}
}

func (l *Ledger) bookRoom(s *Standing, sign int64) {
	if s.Size != nil {
		l.countSize(s.Size, sign)
	}
	if s.Node != nil {
		l.Placed += int(sign)
		l.Nodes.Book(s.Node, s.Size.Request, s.stay(), sign)
	}
}

// SameUsage reports whether two standings count the same in applications and queues.
func (s *Standing) SameUsage(other *Standing) bool {
	return s.Seat == other.Seat && s.sameInApplication(other)
}

func (s *Standing) sameInApplication(other *Standing) bool {
	return s.App == other.App && s.Size == other.Size && s.Pool == other.Pool &&
		s.State.countsAs() == other.State.countsAs() &&
		(s.App == nil || s.Spec == other.Spec || s.Spec.Priority == other.Spec.Priority && s.Spec.Driver == other.Spec.Driver)
}

// countsAs makes no difference between the states that no total tells apart.
func (s State) countsAs() State {
	if s == Binding {
		return Running
	}
	return s
}

// note returns the part of the usage that a pod in this state is in, if any.
func (s State) note() (queue.Kind, bool) {
	if s == Held {
		return queue.Held, true
	}
	return queue.Leaving, s == Leaving
}

func (s *Standing) bookApplication(sign int64) {
	switch a := s.App; {
	case a == nil || s.State == Away:
	case s.State.Placed():
		a.Placed += int(sign)
		a.Usage.Book(queue.Used, s.Pool, s.Size.Request, sign)
		if kind, noted := s.State.note(); noted {
			a.Usage.Book(kind, s.Pool, s.Size.Request, sign)
		}
	default:
		a.Priorities.Add(s.Spec.Priority, sign)
		a.Usage.Book(queue.Pending, s.Pool, s.Size.Request, sign)
	}
}

func (s *Standing) bookSeat(sign int64) {
	switch {
	case s.Seat == nil || s.State == Away:
	case s.State.Placed():
		s.Seat.Use(s.Pool, s.Size.Request, s.Spec.Driver, sign)
		if kind, noted := s.State.note(); noted {
			s.Seat.Note(kind, s.Pool, s.Size.Request, sign)
		}
	default:
		s.Seat.Wait(s.Pool, s.Size.Request, s.Spec.Priority, sign)
	}
}
