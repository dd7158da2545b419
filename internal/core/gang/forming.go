package gang

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

const (
	// gathering is how long a gang waits after a member has come, while more of
	// that role are missing. Pods that are being created together are so planned as
	// they are, and not as they were declared.
	gathering = 2 * time.Second
	// regathering is the same for pods that come after their gang has run. They may
	// be the last few of a Job, or the first of all its replacements.
	regathering = 15 * time.Second
	// remembering is how long a gang that has run is kept without members. A Job may create its last few pods only then.
	remembering = 30 * time.Second
	// While a gang of more than manyMembers is being created, it is not gone through for each.
	manyMembers = 256
)

// form reviews a gang that has not started, as far as the engine has seen.
func (s *Gangs) form(g *Gang, evict Evict) {
	g.timer.Stop()
	s.suspendIfDue(g)
	s.keepLead(g)
	switch {
	case len(g.members) == 0:
		s.retire(g)
		return
	case s.beingCreated(g):
		s.listAt(g, g.gathered(), func() {})
		return
	}
	members := slices.DeleteFunc(slices.Clone(g.members), func(m *Member) bool {
		return m.isStandIn() || m.pod.State() == ledger.Leaving || m.failure != nil
	})
	slices.SortFunc(members, byAge)
	problem := g.agree(members)
	g.past.ran = g.past.ran || g.provedToHaveRun() || g.replacesPlainPods(members)
	isDeclared := g.spec != nil || problem != ""
	switch {
	case isDeclared && g.phase == Undeclared:
		g.on(declared)
	case !isDeclared && g.phase == Forming:
		g.on(declarationLost)
	}

	last := g.roster
	g.roster = nil
	g.hindrance = nil
	s.wishFor(g, nil)
	s.shield(g, members)
	hindrance := s.standHindrance(g)
	switch {
	case !isDeclared:
	case g.live > 0:
		s.adopt(g, members, evict)
	case problem != "":
		g.hindrance = &reason.Reason{Kind: reason.InvalidGang, Detail: problem}
	case hindrance != nil:
		g.hindrance = hindrance
	case len(members) == 0 && !g.AwaitsTurn():
		// Its workload runs, and has no pod that waits.
	default:
		g.roster, g.hindrance = s.chooseRoster(g, members)
	}
	if sameRoster(last, g.roster) {
		g.roster = last // It keeps its line, and what that has learnt.
	}
	s.refile(g)
}

func (s *Gangs) beingCreated(g *Gang) bool {
	why := g.hindrance
	if why == nil || why.Kind != reason.GangIncomplete || g.live > 0 {
		return false
	}
	return len(g.members) > manyMembers && len(g.members) < why.Members && g.gathered().After(s.timers.Now())
}

// provedToHaveRun reports whether a member bears the mark of a formed gang, and the gang has not been evicted since.
func (g *Gang) provedToHaveRun() bool {
	return !g.past.evicted && slices.ContainsFunc(g.members, func(m *Member) bool {
		return m.bearsMark() && (g.live > 0 || m.pod.State() != ledger.Leaving)
	})
}

// gathered is when a gang that lacks members has waited long enough for them.
func (g *Gang) gathered() time.Time {
	if g.startsShort() && g.past.bySize && g.past.rejoined {
		return g.joined.Add(regathering)
	}
	return g.joined.Add(gathering)
}

// retire ends a gang that has no members, at once or after a while.
func (s *Gangs) retire(g *Gang) {
	g.roster = nil
	g.hindrance = nil
	s.wishFor(g, nil)
	if g.past.ran && g.past.bySize && !g.app.Closed() {
		s.listAt(g, s.timers.Now().Add(remembering), func() { g.past.ran = false })
	} else {
		s.close(g)
	}
}

// chooseRoster chooses among some members, oldest first, those with which a gang starts. Or it says why the gang cannot be tried yet.
func (s *Gangs) chooseRoster(g *Gang, members []*Member) (*place.Roster, *reason.Reason) {
	if len(members) > g.Minimum() && g.areReplicas(members) {
		members = mostAlikeFirst(members)
	}
	byRole := map[*Role][]*Member{}
	backingOff := map[*Role]*reason.Reason{}
	for _, m := range members {
		if why := s.binder.BackingOff(m.pod); why != nil {
			backingOff[m.role] = why
		} else if m.role != nil && len(byRole[m.role]) < m.role.declared.Min {
			byRole[m.role] = append(byRole[m.role], m)
		}
	}

	roster := newRosterBuilder(g.spec)
	incomplete := &reason.Reason{Kind: reason.GangIncomplete, Members: g.Minimum()}
	var partial, unknown bool
	g.start.amount = nil
	for index, role := range g.roles {
		present := byRole[role]
		role.like = nil
		roster.addPods(present)
		missing := role.declared.Min - len(present)
		if missing == 0 {
			continue
		}
		if why := backingOff[role]; why != nil {
			return nil, why
		}
		incomplete.Missing += missing
		partial = partial || len(present) > 0
		if g.startsShort() {
			continue
		}
		role.like = g.likeness(role, present)
		if role.like == nil {
			unknown = true
			continue
		}
		roster.addLead(role.standIns)
		roster.addMissing(role.like, s.ledger.Measure(role.like.Request), index, missing-len(role.standIns))
	}

	if amount := g.amountOf(); amount != nil && g.roles[0].like == nil && !g.startsShort() && len(members) > 0 {
		present := byRole[g.roles[0]]
		g.start.amount = remainder(g.declaration().Total, present...)
		if g.start.amount != nil {
			var grains int
			amount.like, grains = s.cut(g, g.start.amount, members[len(members)-1].pod.Spec())
			roster.addGrains(amount.like, s.ledger.Measure(amount.like.Request), len(g.roles)-1, grains)
		}
		unknown = false
	}
	if unknown {
		return nil, incomplete
	}
	if partial && g.gathered().After(s.timers.Now()) {
		s.listAt(g, g.gathered(), func() {})
		return nil, incomplete
	}
	// The pod that declares the gang may be in no role's minimum. The holds are for its sake, so it starts with them.
	if roster.empty() {
		if why := s.binder.BackingOff(members[0].pod); why != nil {
			return nil, why
		}
		roster.addPods(members[:1])
	}
	if refusal := s.wishFor(g, roster.missing); refusal != nil {
		return nil, refusal
	}
	return roster.build(), nil
}

// disband has a gang with no member left on a node form again.
func (s *Gangs) disband(g *Gang) {
	hasRun := g.past.ran || g.phase >= Formed || g.anyRan()
	s.noteOusting(g)
	s.dropStandIns(g)
	g.timer.Stop()
	g.start.interval.Stop()
	g.on(emptied)
	g.past.ran = hasRun && !g.past.evicted || g.start.succeeded
	g.past.rejoined = false
	g.start = start{}
	g.declare(nil)
}
