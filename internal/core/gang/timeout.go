package gang

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// mendingTime is the least that a gang gets to place a member which was left behind, unless its own time-out is shorter.
const mendingTime = 30 * time.Second

// timeout is the gang's declared time-out, or the most that its queue allows if that is less or none is declared.
func (g *Gang) timeout() time.Duration {
	most := g.longestTimeout()
	return min(cmp.Or(g.declaration().Timeout, most), most)
}

func (g *Gang) longestTimeout() time.Duration {
	if seat := g.app.Seat(); seat != nil {
		return cmp.Or(seat.Leaf.Settings().MaxGangTimeout, queue.DefaultMaxGangTimeout)
	}
	return queue.DefaultMaxGangTimeout
}

// setDeadline has a gang time out: at its time-out after its start, but no sooner than some least time from now.
func (s *Gangs) setDeadline(g *Gang, least time.Duration) {
	at := time.UnixMicro(g.start.began).Add(g.timeout())
	soonest := s.timers.Now().Add(min(least, g.timeout()))
	if soonest.After(at) {
		at = soonest
	}
	s.listAt(g, at, func() { g.on(timedOut) })
}

func (g *Gang) timedOutBy(now int64) bool { return g.start.began+g.timeout().Microseconds() <= now }

// findLeftBehind notes those of some members that wait, and must have been in the plan with which the gang started.
// A pod that came later, or is larger than declared, was in no plan.
func (g *Gang) findLeftBehind(members []*Member) {
	planned := g.start.began
	holdsForLateMembers := !g.past.bySize || g.declaration().Total != nil
	// A gang that goes whole is of no use without those that come at once for its holds. Any other runs on without them.
	if holdsForLateMembers && g.declaration().Indivisible && !g.workload.inWaves {
		planned += min(g.timeout(), mendingTime).Microseconds()
	}
	for _, m := range members {
		if m.pod.State() == ledger.Waiting && m.couldCount() && m.pod.Spec().Created <= planned && m.oversize() == "" {
			m.leftBehind = true
			g.start.mending = true
		}
	}
}

// BindFailed follows up a pod whose bind has failed. If its gang needs it, a stand-in keeps room for it while it backs off.
func (s *Gangs) BindFailed(p *ledger.Pod) {
	m := s.MemberOf(p)
	if m == nil || m.part == extra || !m.gang.phase.awaitsMembers() {
		return
	}
	g := m.gang
	m.leftBehind = true
	m.role.like = cmp.Or(m.role.like, p.Spec())
	m.vacate()
	if g.phase == Broken {
		s.addHold(g, m.role, m.role.likenessOf(p.Spec()), nil)
		return
	}
	if g.start.mending {
		return
	}
	g.start.mending = true
	if g.phase == Overdue {
		g.on(bindRefused)
	}
	s.setDeadline(g, mendingTime)
}

// Retry follows up a pod that has backed off for long enough.
func (s *Gangs) Retry(p *ledger.Pod) {
	if m := s.MemberOf(p); m != nil {
		m.gang.start.recheck = true
		s.list(m.gang)
	}
}

// Unpaused follows the end of an application's pause. Members that have waited through it get a new time-out.
func (s *Gangs) Unpaused(app *ledger.Application) {
	for _, g := range s.In(app) {
		if g.phase.awaitsMembers() {
			g.start.unpaused = s.timers.Now()
			s.list(g)
		}
	}
}

// excuse reports whether a pause may be why members of an overdue gang wait. If so, the gang is reviewed when that no longer holds.
func (s *Gangs) excuse(g *Gang) bool {
	waits := func(m *Member) bool { return m.pod.State() == ledger.Waiting && m.failure == nil }
	due := g.start.unpaused.Add(g.timeout())
	switch {
	case !slices.ContainsFunc(g.members, waits):
		return false
	case g.app.Paused():
		return true
	case due.After(s.timers.Now()):
		s.listAt(g, due, func() {})
		return true
	}
	return false
}

// giveUp ends the holds of a gang that is overdue, and its start once no bind is in doubt.
//
// The waiting members of a hard gang fail. If a member that was planned for has no node,
// the gang is half started and of no use, so those that run are evicted. A pause puts off both.
func (s *Gangs) giveUp(g *Gang, evict Evict) {
	s.dropStandIns(g)
	if slices.ContainsFunc(g.members, func(m *Member) bool { return m.pod.State() == ledger.Binding }) {
		return
	}
	halfStarted := slices.ContainsFunc(g.members, func(m *Member) bool { return m.leftBehind && (m.part != extra || m.couldCount()) })
	useless := halfStarted || g.cameShort()
	if (useless || g.declaration().Hard) && s.excuse(g) {
		return
	}
	why := &reason.Reason{Kind: reason.GangTimedOut, Detail: g.timeout().String()}
	var running []*ledger.Pod
	for _, m := range g.members {
		switch state := m.pod.State(); {
		case state == ledger.Running:
			running = append(running, m.pod)
		case state == ledger.Waiting && g.declaration().Hard && m.failure == nil:
			m.failure = why
			s.backlog.File(m.pod)
			s.outbox.Add(decision.Fail{Pod: m.pod.Spec(), Why: why})
		}
	}
	// A gang that is evicted is emptied at its next review, and forms again.
	evicted := useless && evict(&reason.Reason{Kind: reason.GangHalfStarted}, running...)
	if !evicted {
		s.finish(g, givenUp)
	}
}
