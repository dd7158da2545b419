package gang

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// mostUnplaced is the most stand-ins of one gang that wait at a time.
const mostUnplaced = 256

// Of returns the gang that waits with a request, or nil for a lone pod.
func (s *Gangs) Of(r *place.Request) *Gang {
	if r.Roster == nil {
		return nil
	}
	return s.members.Get(r.First).gang
}

// Start starts a gang whose plan has been kept.
func (s *Gangs) Start(g *Gang, plan place.Plan) {
	g.on(placed)
	s.dropLead(g)
	s.wishFor(g, nil)
	g.roster = nil
	g.hindrance = nil
	g.past.evicted = false
	g.start.began = s.ledger.Now()
	g.start.domain = nil
	g.settleDomain(plan[0].Pod.Node())
	for _, placement := range plan {
		m := s.members.Get(placement.Pod)
		if m != nil && !m.isStandIn() {
			m.served = true
		}
		switch {
		case m == nil:
			s.enlist(g, placement.Pod, g.roles[placement.Role])
		case m.couldCount():
			m.role.planned.Raise(m.pod.Size().Request)
			s.admit(m)
		case m.isStandIn() && !m.charged:
			m.recount(m.pod.State())
			s.countStandIn(m, 1)
		default:
			m.recount(m.pod.State())
		}
	}
	// A gang that has run may start with fewer than its minimum. Nothing is then held for the rest.
	g.past.ran = g.startsShort() && len(plan) < g.Minimum()
	s.resume(g)
	if g.past.ran {
		s.finish(g, whole)
		return
	}
	g.start.recheck = true // Members may have come while it waited for victims.
	s.setDeadline(g, 0)
	s.refile(g)
	s.list(g)
}

// AwaitVictims has a gang wait for a reason, while the room of a plan is held for it.
func (s *Gangs) AwaitVictims(g *Gang, held place.Plan, why *reason.Reason) {
	g.on(preempted)
	s.dropLead(g)
	s.wishFor(g, nil)
	for _, placement := range held {
		if s.members.Get(placement.Pod) == nil {
			s.enlist(g, placement.Pod, g.roles[placement.Role])
		}
	}
	g.roster = nil
	g.hindrance = why
	g.settleDomain(held[0].Pod.Node())
	s.refile(g)
}

// Abandon has a gang form again, after the room that was held for it has been given back.
func (s *Gangs) Abandon(g *Gang) {
	g.on(planFailed)
	g.start.domain = nil
	s.list(g)
}

// adopt takes over a gang that is found with bound members, as after a restart. The members are given oldest first.
func (s *Gangs) adopt(g *Gang, members []*Member, evict Evict) {
	g.on(foundRunning)
	s.dropLead(g)
	s.resume(g)
	g.past.evicted = false
	g.start.began = s.ledger.Now()
	g.start.amount = nil // It is of a roster that was never placed.
	// A declaration that comes after its pods have started one by one has had no turn, and so gets no holds. Nor does one with a problem.
	startedTogether := func(m *Member) bool { return isLive(m.counted) && !m.pod.StartedAlone() }
	if g.spec == nil || g.spec.Problem != "" || !slices.ContainsFunc(members, startedTogether) {
		s.finish(g, whole)
		return
	}
	byRole := map[*Role][]*Member{}
	for _, m := range members {
		if isLive(m.counted) || m.role == nil || m.oversize() == "" {
			byRole[m.role] = append(byRole[m.role], m)
		}
		if !isLive(m.counted) {
			continue
		}
		g.start.began = min(g.start.began, m.pod.Began())
		g.settleDomain(m.pod.Node())
		m.served = true
		if m.couldCount() {
			m.role.planned.Raise(m.pod.Size().Request)
			m.count()
		}
	}
	// A gang that has grown since it started has never had the members that it lacks.
	if slices.ContainsFunc(members, (*Member).startedInSmallerGang) {
		s.finish(g, whole)
		return
	}
	g.findLeftBehind(members)
	if g.past.ran || !g.start.mending && g.timedOutBy(s.ledger.Now()) {
		s.finish(g, whole)
		lost := s.findLosses(g, members)
		g.start.succeeded = g.past.ran && g.live+lost < g.Minimum()
		return
	}
	for _, role := range g.roles {
		if template := role.declared.Template; template != nil {
			role.planned.Raise(s.ledger.Measure(template.Request).Request)
		}
		if present := byRole[role]; len(present) < role.declared.Min {
			role.like = g.likeness(role, present)
		}
	}
	if amount := g.amountOf(); amount != nil && g.roles[0].like == nil {
		running := slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return !m.served })
		amount.like = running[0].pod.Spec()
		g.start.amount = remainder(g.declaration().Total, running...)
		s.regrain(g, nil)
	}
	g.start.recheck = true
	if g.start.mending {
		s.setDeadline(g, mendingTime)
	} else {
		s.setDeadline(g, 0)
	}
	s.complete(g, evict)
}

// settleDomain keeps a gang that requires one domain to that of a member's node, unless it has one.
func (g *Gang) settleDomain(n *node.Node) {
	label := g.declaration().Require
	if label == "" || g.start.domain != nil || n.Spec == nil {
		return
	}
	if value, has := n.Spec.Labels[label]; has {
		g.start.domain = &node.Domain{Label: label, Value: value}
	}
}

// admit has a member count towards the minimum, and warns if it is larger than declared.
func (s *Gangs) admit(m *Member) {
	m.count()
	if m.pod.Spec().Node == "" {
		m.role.sample = m.pod.Spec()
	}
	s.ledger.Shield(m.pod, m.gang.start.shielded)
	name := m.oversize()
	if name == "" {
		return
	}
	asked, _ := m.pod.Spec().Request.Get(name)
	declared, _ := m.role.declared.Template.Request.Get(name)
	s.warn(m, fmt.Sprintf("it asks for %s %s, where minResource has %s, and waits its turn for the rest",
		resource.Round(name, asked), name, resource.Round(name, declared)))
}

func (s *Gangs) warn(m *Member, detail string) {
	if !m.warned {
		m.warned = true
		s.outbox.Add(decision.Warn{Pod: m.pod.Spec(), Why: &reason.Reason{Kind: reason.MemberMismatch, Detail: detail}})
	}
}

// welcome takes in a member that comes after its gang has started, and before it has formed.
func (s *Gangs) welcome(m *Member) {
	if problem := m.mismatch(); problem != "" {
		s.warn(m, problem)
	}
	m.gang.start.arrivals = append(m.gang.start.arrivals, m)
}

// complete reviews a gang that has started and is not yet whole.
func (s *Gangs) complete(g *Gang, evict Evict) {
	switch {
	case !s.fillVacancies(g) || !s.startOutgrown(g):
		s.list(g)
	case g.hasRunWhole():
		s.forgetLapses(g)
		s.finish(g, whole)
	case g.phase == Overdue:
		s.giveUp(g, evict)
	default:
		s.addStandIns(g)
	}
}

// hasRunWhole reports that the gang waits for no more members.
func (g *Gang) hasRunWhole() bool {
	short := func(role *Role) bool { return role.ran < role.declared.Min }
	return g.start.amount == nil && len(g.start.outgrown) == 0 && !slices.ContainsFunc(g.roles, short)
}

// fillVacancies has new members take over from stand-ins. It returns false if the window has filled before it was done.
func (s *Gangs) fillVacancies(g *Gang) bool {
	st := &g.start
	if st.recheck {
		st.recheck = false
		st.arrivals = slices.DeleteFunc(slices.Clone(g.members), func(m *Member) bool { return !m.couldCount() && !m.wantsAmount() })
		slices.SortFunc(st.arrivals, func(a, b *Member) int {
			return cmp.Or(oneIf(b.pod.State().Placed())-oneIf(a.pod.State().Placed()), byAge(a, b))
		})
	}
	for ; len(st.arrivals) > 0; st.arrivals = st.arrivals[1:] {
		if s.outbox.Full() {
			return false
		}
		m := st.arrivals[0]
		if s.members.Get(m.pod) == m && s.binder.BackingOff(m.pod) == nil {
			s.takeIn(m)
		}
	}
	return true
}

func (s *Gangs) takeIn(m *Member) {
	fills := m.couldCount()
	if fills {
		s.admit(m)
	}
	switch {
	case m.wantsAmount():
		s.serve(m)
	case fills:
		s.relieve(m)
	}
}

// addStandIns has room sought for the part of the minimum that neither a member nor a hold fills.
func (s *Gangs) addStandIns(g *Gang) {
	for _, role := range g.roles {
		for role.like != nil && role.vacancies() > 0 && g.start.unplaced < mostUnplaced {
			if s.wishFor(g, role.like.Request) != nil {
				return
			}
			s.enlist(g, s.ledger.StandIn(g.app, g.spec, role.like), role)
		}
	}
	s.wishFor(g, nil)
}

// finish ends a gang's start. Its members are scheduled one by one from then on.
func (s *Gangs) finish(g *Gang, why event) {
	s.dropStandIns(g)
	g.timer.Stop()
	g.on(why)
	g.start.arrivals = nil
	g.start.losses = nil
	for _, m := range g.members {
		m.urgent = false
		m.leftBehind = false
		if m.bearsMark() && !m.marked && m.pod.State() != ledger.Leaving {
			m.marked = true
			g.marked++
		}
	}
	s.refile(g)
	s.mark(g)
}

// mark keeps the mark on some members of a gang that has formed, so that a
// restart does not take it for half started. One is enough where the first pod
// outlives the others. Where all are equals, it marks a few.
func (s *Gangs) mark(g *Gang) {
	if g.marked > 0 || g.spec == nil || g.Minimum() < 2 {
		return
	}
	wanted := 1
	if g.declaration().Indivisible {
		wanted = 3
	}
	if first := s.members.Get(s.ledger.Pod(g.spec.UID)); first != nil && first.gang == g {
		s.markMember(first)
	}
	for i := len(g.members) - 1; i >= 0 && g.marked < wanted; i-- {
		s.markMember(g.members[i])
	}
}

func (s *Gangs) markMember(m *Member) {
	if m.marked || m.failure != nil || m.pod.State() == ledger.Leaving {
		return
	}
	m.marked = true
	m.gang.marked++
	if !m.bearsMark() {
		s.outbox.Add(decision.MarkFormed{Pod: m.pod.Spec()})
	}
}
