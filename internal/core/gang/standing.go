package gang

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// A gang stands if a workload declares it, so that it needs no pod. While it waits, one
// stand-in, its lead, has its place in the backlog and is told its reason.

// stand is a workload's declaration. It lasts until it is withdrawn, and so may outlive its gang.
type stand struct {
	spec *ledger.GangSpec
	// resumed is whether the workload may make pods, by the last decision or the last word of it.
	resumed bool
	// spent is set once the gang has been given room, until it is suspended. It has no lead meanwhile.
	spent bool
	// ousted is why the gang has lost its room, until its workload has been suspended for that.
	ousted *reason.Reason
	// suspendAt is when a workload that runs without having been given room is suspended.
	suspendAt time.Time
	backoff   ledger.Backoff
}

type standKey struct{ namespace, application, gang string }

func keyOf(spec *ledger.GangSpec) standKey {
	return standKey{spec.Namespace, spec.Submission.ID, spec.Key}
}

// gangOf returns the gang that a workload declares, or nil if that has no members.
func (s *Gangs) gangOf(spec *ledger.GangSpec) *Gang {
	return s.byApp[s.ledger.Application(spec.Namespace, spec.Submission.ID)][spec.Key]
}

// Declare has a gang wait although it has no pods. Each of its roles must have a template.
// Once it is placed, all its room is held until its pods come or its time-out passes.
// A gang that pods have declared already is left as it is.
func (s *Gangs) Declare(app *ledger.Application, spec *ledger.GangSpec) {
	g := s.open(app, spec.Key)
	// Withdraw leaves the declaration of a gang that awaits its victims.
	again := g.phase == Claiming && g.stand == nil && g.spec.Name == spec.Name
	if g.spec != nil && !again {
		return
	}
	g.workload.over = false
	g.stand = &stand{spec: spec, spent: g.phase.hasStarted(), backoff: spec.Backoff}
	s.stands[keyOf(spec)] = g.stand
	if g.phase == Undeclared {
		g.on(declared)
	}
	if g.phase == Forming {
		g.past = past{}
	}
	s.restate(g)
}

// Redeclare takes in the latest of a declaration, and reports whether it has. If not, it is to be declared.
// A gang that has started keeps the roles that it started with.
func (s *Gangs) Redeclare(spec *ledger.GangSpec) bool {
	st := s.stands[keyOf(spec)]
	g := s.gangOf(spec)
	switch {
	case st == nil:
		return false
	case st.spec.UID != spec.UID:
		return true
	case g == nil && !spec.Resumed:
		delete(s.stands, keyOf(spec))
		return false
	}
	st.spec = spec
	if g != nil {
		s.restate(g)
	}
	return true
}

// restate brings a gang into line with its stand's spec.
func (s *Gangs) restate(g *Gang) {
	st := g.stand
	if st.spec.Resumed && !st.resumed {
		st.suspendAt = s.timers.Now().Add(patience)
	}
	st.resumed = st.spec.Resumed
	switch {
	case g.phase.hasStarted():
		s.resume(g)
	case g.phase == Forming:
		st.spent = st.spent && st.resumed
		s.keepLead(g)
	}
	s.list(g)
}

// inherit gives a new gang the stand that an earlier one has left, if there is one.
func (s *Gangs) inherit(g *Gang) {
	g.stand = s.stands[standKey{g.app.Namespace(), g.app.ID(), g.key}]
	if g.stand != nil {
		g.on(declared)
		g.past.ran = true
	}
}

// Withdraw undoes Declare, and ends the gang's holds. Its pods are ordinary from then on.
func (s *Gangs) Withdraw(spec *ledger.GangSpec) {
	delete(s.stands, keyOf(spec))
	g := s.gangOf(spec)
	if g == nil || g.stand == nil {
		return
	}
	g.stand = nil
	g.start.losses = nil
	s.dropStandIns(g)
	if g.phase.awaitsMembers() {
		s.finish(g, whole)
	}
	// The declaration goes at once, since another may come before a review.
	switch {
	case g.phase == Claiming:
	case g.phase == Formed && g.live == 0:
		s.disband(g)
	default:
		g.declare(nil)
	}
	s.list(g)
}

// Standing returns the declarations of all gangs that stand, with what has been decided taken as done.
func (s *Gangs) Standing() []*ledger.GangSpec {
	var specs []*ledger.GangSpec
	for st := range maps.Values(s.stands) {
		spec := *st.spec
		spec.Resumed = st.resumed
		spec.Backoff = st.backoff
		specs = append(specs, &spec)
	}
	slices.SortFunc(specs, func(a, b *ledger.GangSpec) int { return cmp.Compare(a.UID, b.UID) })
	return specs
}

// keepLead gives a gang that stands and has not started its latest declaration, and a lead if it waits for its turn.
func (s *Gangs) keepLead(g *Gang) {
	if g.stand == nil {
		return
	}
	if g.spec != g.stand.spec {
		s.dropRoleStandIns(g)
		g.declare(g.stand.spec)
	}
	g.past.bySize = len(g.roles) == 1
	if !g.AwaitsTurn() || g.start.unplaced > 0 {
		return
	}
	role := g.roles[slices.IndexFunc(g.roles, func(role *Role) bool { return role.declared.Min > 0 })]
	s.enlist(g, s.ledger.Lead(g.app, g.spec, role.declared.Template), role)
}

// dropLead removes the lead of a gang that has been given room without it.
func (s *Gangs) dropLead(g *Gang) {
	if g.stand == nil {
		return
	}
	if at := slices.IndexFunc(g.members, func(m *Member) bool { return m.isStandIn() && m.pod.Node() == nil }); at >= 0 {
		s.drop(g.members[at])
	}
}

// LedBy returns the gang that waits without pods and that a stand-in speaks for, or nil.
func (s *Gangs) LedBy(p *ledger.Pod) *Gang {
	if !p.Spec().StandIn {
		return nil
	}
	m := s.members.Get(p)
	if m == nil || !m.gang.AwaitsTurn() {
		return nil
	}
	for _, role := range m.gang.roles {
		switch {
		case len(role.standIns) == 0:
		case role.standIns[0] == m:
			return m.gang
		default:
			return nil
		}
	}
	return nil
}

// awaitsPods reports that a gang keeps its holds although no member is on a node: it is between
// two stages, or it stands and none of its pods has run yet.
func (g *Gang) awaitsPods() bool {
	if g.phase != Started || g.isOver() || g.start.forfeited {
		return false
	}
	if g.start.interval.Pending() {
		return len(g.members) > g.pods && !slices.ContainsFunc(g.members, (*Member).declaresAnother)
	}
	return g.stand != nil && g.start.failures == 0 && !g.anyRan()
}

func (g *Gang) anyRan() bool {
	return slices.ContainsFunc(g.roles, func(role *Role) bool { return role.ran > 0 })
}
