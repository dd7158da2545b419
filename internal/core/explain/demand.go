package explain

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Demand is like pods that autoscalers cannot see: the members of one role that do not exist yet, or pods that a closed pool hides.
type Demand struct {
	Gang *ledger.GangSpec
	// Template is what each missing member is like.
	Template *ledger.PodSpec
	Role     string
	Missing  int
	// Why is set while the gang lacks only nodes, and then there should be Missing
	// demand pods. Else none is to be created, and up to Missing that exist are kept.
	Why *reason.Reason
	// Hidden says that the pods exist. They have no Role then, and Gang only names their application and the oldest of them.
	Hidden bool
	// Closed has a bit for each pool that they may not use. Bit 0 is the default pool, and Pools are the others.
	Closed uint64
	Pools  []queue.PoolSpec
}

// Demands returns all demand as of the last Explain.
func (e *Explainer) Demands() []Demand {
	if e.ledger.Config().NoDemandPods {
		return nil
	}
	var demands []Demand
	for _, g := range e.shownGangs() {
		for i, role := range g.Roles() {
			missing, told := e.missing(g, i)
			if missing == 0 || role.Like() == nil {
				continue
			}
			d := Demand{Gang: g.Spec(), Template: role.Like(), Role: role.Declared().Name, Missing: missing}
			d.Closed = e.closedTo(g.App().Seat())
			d.Pools = e.ledger.Config().Pools
			if told != nil && told.Kind == reason.NoRoom {
				d.Why = told
			}
			demands = append(demands, d)
		}
	}
	return append(demands, e.hidden...)
}

// missing returns how many members of a role autoscalers should know of, and what those wait for.
func (e *Explainer) missing(g *gang.Gang, role int) (int, *reason.Reason) {
	standIns := g.Roles()[role].StandIns()
	roster := g.Roster()
	if roster == nil {
		at := slices.IndexFunc(standIns, func(m *gang.Member) bool { return m.Pod().State() == ledger.Waiting })
		if at < 0 {
			return len(standIns), nil
		}
		return len(standIns), e.told[standIns[at].Pod()]
	}
	present := slices.IndexFunc(roster.Cohorts, func(c place.Cohort) bool { return len(c.Pods) > 0 })
	told := e.told[roster.Cohorts[present].Pods[0]]
	if told != nil && told.Kind != reason.NoRoom && told.Kind != reason.RoomReserved {
		return 0, nil
	}
	missing := len(standIns)
	for _, c := range roster.Cohorts {
		if c.Role == role {
			missing += c.Missing
		}
	}
	return missing, told
}
