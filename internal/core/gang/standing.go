package gang

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Declare has a gang wait although it has no pods. Each of its roles must have a template.
// Once it is placed, all its room is held until its pods come or its time-out passes.
// It so starts once. A gang that pods have declared already is left as it is.
func (s *Gangs) Declare(app *ledger.Application, spec *ledger.GangSpec) {
	g := s.open(app, spec.Key)
	if g.spec != nil || g.phase > Forming {
		return
	}
	if g.phase == Undeclared {
		g.on(declared)
	}
	g.standing = true
	g.past = past{}
	g.declare(spec)
	s.keepLead(g)
	s.list(g)
}

// Withdraw undoes Declare, and ends the gang's holds. Pods that have started stay its members.
func (s *Gangs) Withdraw(app *ledger.Application, key string) {
	g := s.byApp[app][key]
	if g == nil || !g.standing {
		return
	}
	g.standing = false
	s.dropStandIns(g)
	if g.phase.awaitsMembers() {
		s.finish(g, whole)
	}
	// The declaration goes at once, since another may come before a review.
	switch {
	case g.phase == Forming:
		g.declare(nil)
	case g.phase == Formed && g.live == 0:
		s.disband(g)
	}
	s.list(g)
}

// keepLead gives a gang that stands one stand-in while it waits. That has its position in the backlog, and is told its reason.
func (s *Gangs) keepLead(g *Gang) {
	if !g.standing || g.start.unplaced > 0 {
		return
	}
	role := g.roles[slices.IndexFunc(g.roles, func(role *Role) bool { return role.declared.Min > 0 })]
	s.enlist(g, s.ledger.StandIn(g.app, g.spec, role.declared.Template), role)
}

// dropLead removes the lead of a gang that has been given room without it.
func (s *Gangs) dropLead(g *Gang) {
	if !g.standing {
		return
	}
	if at := slices.IndexFunc(g.members, func(m *Member) bool { return m.isStandIn() && m.pod.Node() == nil }); at >= 0 {
		s.drop(g.members[at])
	}
}

// awaitsPods reports that a gang keeps its holds although no member is on a node: it is between
// two stages, or it stands and none of its pods has run yet.
func (g *Gang) awaitsPods() bool {
	if g.phase != Started || g.workload.over {
		return false
	}
	if g.start.pause.Pending() {
		return len(g.members) > g.pods
	}
	return g.standing && g.start.failures == 0 && !slices.ContainsFunc(g.roles, func(role *Role) bool { return role.ran > 0 })
}
