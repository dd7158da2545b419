package preempt

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reserve"
	"github.com/allot-scheduler/allot/internal/resource"
)

// rule says who gives.
type rule interface {
	// opens reports whether any pod of a leaf may be a victim, and may lower its ceiling.
	opens(leaf *account) bool
	// yields reports whether a unit may be taken, after those so far, for one of the resources that are lacking.
	yields(u *unit, lack resource.Vector) bool
	// charge counts a unit as taken if sign is 1, and no longer if sign is -1.
	charge(u *unit, sign int64)
	// cause tells the victims why, after the claimant's queue.
	cause() string
}

// uncounted is for the rules that need no more than the accounts.
type uncounted struct{}

func (uncounted) charge(*unit, int64) {}

// byPriority takes from other applications of the leaf that have a lower priority.
type byPriority struct {
	uncounted
	app      *ledger.Application
	priority int32
}

func (r *byPriority) opens(a *account) bool {
	a.ceiling = int64(r.priority) - 1
	return a.queue == r.app.Seat().Leaf
}

func (r *byPriority) yields(u *unit, _ resource.Vector) bool { return u.pod.App() != r.app }
func (*byPriority) cause() string                            { return "which has a higher priority" }

// byUserLimit takes from a user who is left with no less of the leaf than the
// claimant's user then has, and from that user's own work of lower priority.
type byUserLimit struct {
	byPriority
	ledger *ledger.Ledger
	least  float64 // the share that a victim's user must keep
	left   map[*queue.Account]resource.Vector
}

func newByUserLimit(l *ledger.Ledger, own byPriority, ask resource.Vector) *byUserLimit {
	r := &byUserLimit{byPriority: own, ledger: l, left: map[*queue.Account]resource.Vector{}}
	seat := own.app.Seat()
	after := slices.Clone(r.usage(seat))
	after.Add(ask, 1)
	r.least = max(seat.UserShare(after), seat.Leaf.Settings().MinUserPercent/100)
	return r
}

func (r *byUserLimit) usage(seat *queue.Seat) resource.Vector {
	used, known := r.left[seat.User]
	if !known {
		used = slices.Clone(seat.UserUsage())
		for _, pod := range r.ledger.Leaving() {
			if own := pod.Seat(); own != nil && own.Leaf == seat.Leaf && own.User == seat.User {
				used.Add(pod.Size().Request, -1)
			}
		}
		r.left[seat.User] = used
	}
	return used
}

func (r *byUserLimit) opens(a *account) bool { return a.queue == r.app.Seat().Leaf }

func (r *byUserLimit) yields(u *unit, _ resource.Vector) bool {
	if u.seat.User == r.app.Seat().User {
		return u.pod.App() != r.app && u.priority < r.priority
	}
	after := slices.Clone(r.usage(u.seat))
	after.Add(u.size, -1)
	return u.seat.UserShare(after) >= r.least
}

func (r *byUserLimit) charge(u *unit, sign int64) {
	used := r.usage(u.seat)
	used.Add(u.size, -sign)
	r.left[u.seat.User] = used
}

func (*byUserLimit) cause() string {
	return "whose user has less of the queue than this pod's user, or which has a higher priority"
}

// forDaemon takes from any queue what has no higher priority.
type forDaemon struct {
	uncounted
	priority int32
}

func (r *forDaemon) opens(a *account) bool {
	a.ceiling = int64(r.priority)
	return true
}

func (*forDaemon) yields(*unit, resource.Vector) bool { return true }
func (*forDaemon) cause() string                      { return "a DaemonSet's pod that must run on this node" }

// shedding brings a queue down to its max. It takes only from leaves that are above their guarantee.
type shedding struct {
	uncounted
	queue *queue.Queue
	// exact takes no more than the excess, and no leaf below its guarantee.
	exact bool
}

func (r *shedding) opens(a *account) bool { return r.queue.Contains(a.queue) }

func (r *shedding) yields(u *unit, lack resource.Vector) bool {
	for i, lacking := range lack {
		id := resource.ID(i)
		size := u.size.At(id)
		if lacking <= 0 || size <= 0 {
			continue
		}
		above := u.account.leastAbove(id)
		if r.exact && size > min(lacking, above) {
			return false
		}
		if !r.exact && above > 0 {
			return true
		}
	}
	return r.exact
}

func (*shedding) cause() string { return "" }

// overrun takes the pods that have passed their max runtime on what a reservation has lent.
type overrun struct {
	uncounted
	reservations *reserve.Reservations
	lender       reserve.Lender
	now          int64
}

func (*overrun) opens(*account) bool { return true }

func (r *overrun) yields(u *unit, _ resource.Vector) bool { return r.overruns(u.pod) }

// overruns is false for a pod that the cluster is about to end by itself.
func (r *overrun) overruns(pod *ledger.Pod) bool {
	late := pod.State() == ledger.Running && pod.MaxRuntime() > 0 && pod.Began()+pod.MaxRuntime().Microseconds() <= r.now
	return late && !pod.Spec().Enforced && r.reservations.LenderOf(pod) == r.lender
}

func (*overrun) cause() string { return "" }
