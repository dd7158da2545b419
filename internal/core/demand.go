package core

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Demands returns all demand as of the last Explain.
func (e *Engine) Demands() []Demand {
	if e.ledger.Tree.Config.NoDemandPods {
		return nil
	}
	var demands []Demand
	add := func(g *ledger.Gang, role *ledger.Places, missing int, told *reason.Reason) {
		if told != nil && told.Kind != reason.NoRoom {
			told = nil
		}
		if missing > 0 && role.Like != nil {
			demands = append(demands, Demand{First: g.First, Template: role.Like, Role: role.Name, Missing: missing, Why: told})
		}
	}
	for _, g := range e.ledger.Gangs {
		if g.Roster != nil {
			cohorts := g.Roster.Cohorts
			told := cohorts[slices.IndexFunc(cohorts, func(c ledger.Cohort) bool { return len(c.Pods) > 0 })].Pods[0].Told
			for _, c := range cohorts {
				if c.Missing > 0 && (told == nil || told.Kind == reason.NoRoom || told.Kind == reason.RoomReserved) {
					add(g, c.Role, c.Missing, told)
				}
			}
		}
		for _, role := range g.Roles {
			if g.Phase.Holds() && role.Template != nil || len(role.StandIns) > 0 && g.Declaration.Total != nil {
				var told *reason.Reason
				if at := slices.IndexFunc(role.StandIns, func(s *ledger.Pod) bool { return s.State == ledger.Waiting }); at >= 0 {
					told = role.StandIns[at].Told
				}
				add(g, role, len(role.StandIns), told)
			}
		}
	}
	return demands
}
