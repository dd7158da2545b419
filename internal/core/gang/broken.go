package gang

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// A gang that goes whole is of no use without one of its members. When it loses one, room
// is held for the replacement. If that comes and finds no room in time, the rest are let go.

const (
	// brokenTimeout is the default of how long a replacement may wait. It lets a new node arrive.
	brokenTimeout = 15 * time.Minute
	// The Job controller waits for firstBackoff before it replaces a pod, and twice as long after each further failure.
	firstBackoff   = 10 * time.Second
	longestBackoff = 10 * time.Minute
	backoffSlack   = 5 * time.Second
)

// loss is a member that has failed, was evicted or has lost its node.
type loss struct {
	role *Role
	like *ledger.PodSpec
	node *node.Node
}

// lose follows up a running member that goes without having succeeded. The gang has counted that already.
func (s *Gangs) lose(m *Member, stood *ledger.Standing) {
	g, role := m.gang, m.role
	if !g.Underway() || !g.declaration().Indivisible || role == nil || role.bound >= role.declared.Min {
		return
	}
	g.start.failures++
	g.start.losses = append(g.start.losses, loss{role, role.likenessOf(stood.Spec), stood.Node})
}

// likenessOf describes the replacement of a bound member. The nodes that suit it are known only from one that has waited.
func (r *Role) likenessOf(lost *ledger.PodSpec) *ledger.PodSpec {
	like := &ledger.PodSpec{Request: lost.Request, Class: ledger.AnyNode, Ref: lost.Ref}
	if sample := r.sample; sample != nil && slices.Equal(sample.Request, lost.Request) {
		like.Class = ledger.Class{Nodes: sample.Class.Nodes}
		like.Selector = sample.Selector
		like.Ref = sample.Ref
	}
	return like
}

// holdForLosses has room held for each member that was lost: where it ran, or else before all other work.
func (s *Gangs) holdForLosses(g *Gang) {
	st := &g.start
	if len(st.losses) == 0 {
		return
	}
	if g.phase == Formed {
		g.on(memberLost)
		st.broke = s.timers.Now()
		g.countAsWhole()
	}
	for _, l := range st.losses {
		if l.role.ran == 0 {
			continue
		}
		l.role.ran--
		l.role.taken--
		l.like.Unevictable = st.shielded
		s.addHold(g, l.role, l.like, l.node)
		l.role.lastLost = l.like
	}
	st.losses = nil
	st.recheck = true
	backoff := min(firstBackoff<<min(st.failures-1, 10), longestBackoff)
	st.holdsEnd = s.timers.Now().Add(backoff + backoffSlack + g.brokenTimeout())
}

// countAsWhole has the members that have room fill the whole minimum, and no others count.
func (g *Gang) countAsWhole() {
	for _, role := range g.roles {
		role.taken = role.declared.Min
		role.ran = role.declared.Min
	}
	for _, m := range g.members {
		m.part = extra
		if isLive(m.counted) {
			m.part = ran
		}
	}
}

func (g *Gang) brokenTimeout() time.Duration {
	return min(cmp.Or(g.declaration().BrokenTimeout, brokenTimeout), g.longestTimeout())
}

// findLosses counts the members that a gang has lost which is found running, and is known to have been whole.
// The members are given oldest first.
//
// Those that have gone may have succeeded. So they are lost only if the Job still owes
// them, or where that is not known, if replacements wait. None are if pods may wait that the gang has never had: its Job runs in
// waves, or some member has started alone though there is no surplus, which shows that the gang had formed with fewer.
func (s *Gangs) findLosses(g *Gang, members []*Member) (lost int) {
	if !g.declaration().Indivisible || g.workload.owed > g.declaration().Minimum() {
		return 0
	}
	startedAlone := func(m *Member) bool { return isLive(m.counted) && m.pod.StartedAlone() }
	grown := len(members) <= g.declaration().Minimum() && slices.ContainsFunc(members, startedAlone)
	if g.workload.inWaves || grown {
		return 0
	}
	for _, role := range g.roles {
		waiting, missing := 0, role.declared.Min-role.bound
		var running *ledger.Pod
		for _, m := range members {
			switch {
			case m.role != role:
			case m.pod.State() == ledger.Waiting:
				waiting++
			case isLive(m.counted):
				running = m.pod
			}
		}
		if g.workload.owed == 0 {
			missing = min(missing, waiting)
		}
		for range missing {
			if running == nil {
				break
			}
			g.start.losses = append(g.start.losses, loss{role: role, like: role.likenessOf(running.Spec())})
		}
	}
	lost = len(g.start.losses)
	if lost == 0 {
		return 0
	}
	g.start.failures++
	s.holdForLosses(g)
	// When it broke is not known. A replacement gets a little time now, however old it is.
	g.start.broke = s.timers.Now().Add(min(mendingTime-g.brokenTimeout(), 0))
	s.list(g)
	return lost
}

// mend reviews a gang that has lost a member.
func (s *Gangs) mend(g *Gang, evict Evict) {
	switch {
	case !s.fillVacancies(g) || !s.startOutgrown(g):
		s.list(g)
		return
	case g.hasRunWhole() || g.runsItsMinimum():
		s.finish(g, whole)
		return
	}
	now := s.timers.Now()
	next, waits := g.replacementDue()
	if waits && !next.After(now) {
		s.letGo(g, evict)
		return
	}
	if end := g.start.holdsEnd; !end.After(now) {
		s.dropRoleStandIns(g)
	} else if !waits || end.Before(next) {
		next = end
	}
	g.timer.Stop()
	if !next.IsZero() {
		s.listAt(g, next, func() {})
	}
}

// runsItsMinimum reports that each role has enough members that run, whichever of them were to fill its vacancies.
func (g *Gang) runsItsMinimum() bool {
	short := func(role *Role) bool { return role.bound < role.declared.Min }
	inDoubt := func(m *Member) bool { return m.pod.State() == ledger.Binding }
	return !slices.ContainsFunc(g.roles, short) && !slices.ContainsFunc(g.members, inDoubt)
}

// replacementDue returns the time-out of the replacement that has waited longest, if any waits.
// None runs during a pause, and each counts anew from its end.
func (g *Gang) replacementDue() (due time.Time, waits bool) {
	if g.app.Paused() {
		return time.Time{}, false
	}
	for _, m := range g.members {
		needed := m.part == counts || m.leftBehind && m.couldCount()
		if !needed || m.pod.State() != ledger.Waiting {
			continue
		}
		since := time.UnixMicro(max(m.pod.Spec().Created, g.start.broke.UnixMicro(), g.start.unpaused.UnixMicro()))
		if at := since.Add(g.brokenTimeout()); !waits || at.Before(due) {
			due = at
			waits = true
		}
	}
	return due, waits
}

// letGo evicts what is left of a gang, once no bind is in doubt. The gang is then emptied, and waits whole.
// A rollout that has stuck is left as it is, so that it can be undone while the old pods still serve.
func (s *Gangs) letGo(g *Gang, evict Evict) {
	s.dropStandIns(g)
	var running []*ledger.Pod
	for _, m := range g.members {
		switch m.pod.State() {
		case ledger.Binding:
			return
		case ledger.Running:
			running = append(running, m.pod)
		}
	}
	if g.isInRollout() || !evict(&reason.Reason{Kind: reason.GangBroken, Detail: g.brokenTimeout().String()}, running...) {
		s.finish(g, givenUp)
	}
}
