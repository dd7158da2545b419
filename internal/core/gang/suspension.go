package gang

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// The workload of a gang that stands is resumed when the gang is given room, and suspended when
// it has lost all of it. The gang then waits in its old place, since its age is the workload's.

const (
	// patience is how long a workload that is found running may wait for room, before it is suspended.
	patience = 10 * time.Second
	// A workload whose pods did not come waits for firstLapse, and twice as long after each further lapse.
	firstLapse   = time.Minute
	longestLapse = time.Hour
)

var roomless = &reason.Reason{Kind: reason.Roomless}

// resume follows up a gang that has room.
func (s *Gangs) resume(g *Gang) {
	st := g.stand
	if st == nil {
		return
	}
	st.spent = true
	st.ousted = nil
	if !st.resumed {
		st.resumed = true
		s.outbox.Add(decision.Resume{Gang: st.spec, Backoff: st.backoff})
	}
}

// noteOusting is told of a gang that is being emptied. Unless its pods have ended by themselves, it is to be suspended.
func (s *Gangs) noteOusting(g *Gang) {
	st := g.stand
	switch {
	case st == nil:
	case g.phase == Overdue && (g.past.evicted || !g.anyRan()):
		wait := min(firstLapse<<min(st.backoff.Lapses, 10), longestLapse)
		st.backoff = ledger.Backoff{Lapses: st.backoff.Lapses + 1, Until: s.timers.Now().Add(wait)}
		st.ousted = g.lapsed()
	case g.past.evicted || g.start.forfeited || g.isOver():
		st.ousted = roomless
	}
}

// forgetLapses follows up a gang whose pods have all come.
func (s *Gangs) forgetLapses(g *Gang) {
	if g.stand != nil {
		g.stand.backoff = ledger.Backoff{}
	}
}

func (g *Gang) lapsed() *reason.Reason {
	return &reason.Reason{Kind: reason.PodsOverdue, Detail: g.timeout().String(), Retry: g.stand.backoff.Until}
}

// suspendIfDue reviews the workload of a gang that has not started.
//
// A suspension deletes pods with no regard for disruption budgets. So it waits until
// the cluster has accepted every eviction, and there is none if one is refused.
func (s *Gangs) suspendIfDue(g *Gang) {
	st := g.stand
	if st == nil || g.live > 0 || slices.ContainsFunc(g.members, isEvictionInDoubt) {
		return
	}
	why := st.ousted
	if why == nil && st.resumed && !st.spent {
		why = roomless
		if st.suspendAt.After(s.timers.Now()) {
			s.listAt(g, st.suspendAt, func() {})
			return
		}
	}
	if why == nil {
		return
	}
	st.ousted = nil
	st.resumed = false
	st.spent = false
	g.past = past{evicted: true}
	s.outbox.Add(decision.Suspend{Gang: st.spec, Why: why, Backoff: st.backoff})
}

func isEvictionInDoubt(m *Member) bool {
	return m.pod.State() == ledger.Leaving && m.pod.Spec().Deleted == 0
}

// standHindrance says why a gang that stands may not be tried now, or returns nil.
func (s *Gangs) standHindrance(g *Gang) *reason.Reason {
	st := g.stand
	switch {
	case st == nil:
		return nil
	case st.ousted != nil:
		return st.ousted
	case st.spec.Problem != "":
		return &reason.Reason{Kind: reason.InvalidGang, Detail: st.spec.Problem}
	case !st.resumed && st.backoff.Until.After(s.timers.Now()):
		s.listAt(g, st.backoff.Until, func() {})
		return g.lapsed()
	}
	return nil
}

// cameShort reports that an overdue gang is of no use as it is, although its workload should have made every member.
func (g *Gang) cameShort() bool {
	return g.stand != nil && g.declaration().Indivisible && !g.spec.MayComeShort && !g.start.succeeded
}
