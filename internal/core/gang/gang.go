// Package gang looks after pods that start together, from their declaration to their end.
//
// The table in phase.go is a gang's whole life. Most of what happens to a member only lists its gang
// for Review, which takes it as far as it can go. Only the last member's going and a failed bind act at once.
//
//   - forming.go decides when a gang may be tried, and with which members;
//   - started.go has late members take over its holds;
//   - timeout.go decides when its start has failed, and what follows;
//   - broken.go mends a gang that has lost a member, or lets it go;
//   - standing.go has a gang wait without pods, and suspension.go resumes and suspends its workload;
//   - hold.go says whether the node of a hold is still good.
//
// A hold is a stand-in in the ledger: a record for a member that does not exist yet.
package gang

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Gang is pods that start together.
type Gang struct {
	app   *ledger.Application
	key   string
	phase Phase // only on changes it
	// spec is nil while nothing declares the gang soundly. Roles are those of its declaration, in order.
	spec  *ledger.GangSpec
	roles []*Role
	// stand is set if a workload declares the gang, so that it needs no pod.
	stand *stand

	members  order.Bag[*Member] // stand-ins too
	pods     int                // real members
	live     int                // real members that have room and are not leaving
	marked   int                // members that bear the mark of a formed gang, or are about to
	joined   time.Time          // when the last member came
	past     past
	workload workload

	// While it is Forming, a gang has either a roster to try or a hindrance.
	roster    *place.Roster
	hindrance *reason.Reason
	start     start
	wish      wish // for holds, within its namespace's ResourceQuota

	timer  *timer.Timer // ends its wait for members, its start, or its record
	listed bool         // for Review
	index  int32
}

// past is what a gang remembers of its last run, to know what to wait for in the next.
type past struct {
	// ran is set if it ran and ended by itself, or some member has succeeded. It then starts with the members that it has.
	ran bool
	// evicted is set if the last member to go was told to. Its successors form anew.
	evicted  bool
	bySize   bool // it was declared by size, not by roles
	rejoined bool // a member has come since
}

// start is what a gang has from when it is given room until it is emptied.
type start struct {
	began  int64        // in microseconds
	domain *node.Domain // where all members must be, if it requires one

	arrivals []*Member // that may fill a vacancy
	// recheck says that any member may fill a vacancy, and not only the arrivals.
	recheck bool
	// mending says that a member has been left behind, and that the time-out has been put off for it.
	mending  bool
	unplaced int       // stand-ins that wait
	outgrown []*Member // that keep a hold while they wait for the rest of their room
	// shielded says that it has started as a whole that cannot be evicted.
	shielded bool
	// amount is what is left of the total that it declares, while that is held in grains.
	amount resource.List
	// interval runs while it is between two stages.
	interval *timer.Timer
	// unpaused is when an operator's pause of its application last ended, if one has.
	unpaused time.Time
	// forfeited says that another gang has taken one of its holds.
	forfeited bool

	losses    []loss // that nothing is held for yet
	succeeded bool   // some member has
	failures  int    // members that it has lost
	// While it is Broken: since when, and until when room is held for members that have not come.
	broke, holdsEnd time.Time
}

// App is the application that the members are in.
func (g *Gang) App() *ledger.Application { return g.app }

// Key tells the gangs of one application apart. It is a PodGroup's name, or empty.
func (g *Gang) Key() string { return g.key }

// Phase is where the gang is in its life.
func (g *Gang) Phase() Phase { return g.phase }

// Spec is nil while nothing declares the gang soundly.
func (g *Gang) Spec() *ledger.GangSpec { return g.spec }

// Roles are those of the declaration, in its order. They are to be read only.
func (g *Gang) Roles() []*Role { return g.roles }

// Members has the stand-ins too. They are to be read only.
func (g *Gang) Members() []*Member { return g.members }

// Lost counts the members that it has lost since it started.
func (g *Gang) Lost() int { return g.start.failures }

// Roster is set while the gang is ready to be tried.
func (g *Gang) Roster() *place.Roster { return g.roster }

// HasRun reports that the gang has run before and ended by itself, so that it starts with the members that it has.
func (g *Gang) HasRun() bool { return g.startsShort() }

// AwaitsTurn reports that a workload declares the gang, and that it is yet to be given room.
func (g *Gang) AwaitsTurn() bool { return g.stand != nil && !g.stand.spent }

// Suspended reports that a workload declares the gang, and may make no pods.
func (g *Gang) Suspended() bool { return g.stand != nil && !g.stand.resumed }

// Unmade is how many pods of the minimum do not exist yet.
func (g *Gang) Unmade() int { return max(g.Minimum()-g.pods, 0) }

// Minimum is the number of members that the gang starts with.
func (g *Gang) Minimum() int {
	sum := 0
	for _, role := range g.roles {
		sum += role.declared.Min
	}
	return sum
}

// DeclaredMinimum is the minimum before it is lowered to what the gang's Job still owes. It is zero for a nil gang.
func (g *Gang) DeclaredMinimum() int {
	if g == nil || g.spec == nil {
		return 0
	}
	return g.declaration().Minimum()
}

// Underway reports that the gang is declared and has started.
func (g *Gang) Underway() bool { return g.phase.hasStarted() && g.spec != nil }

func (g *Gang) declaration() *ledger.Declaration { return g.spec.Declaration }

// declare gives a gang a spec, which may be nil, with every role vacant.
func (g *Gang) declare(spec *ledger.GangSpec) {
	g.spec = spec
	g.roles = nil
	if spec != nil {
		for _, role := range spec.Declaration.Roles {
			g.roles = append(g.roles, &Role{declared: role})
		}
		if spec.Declaration.Total != nil {
			g.roles = append(g.roles, &Role{declared: ledger.Role{Name: amountRole}})
		}
	}
	for _, m := range g.members {
		m.part = extra
		m.served = false
		m.urgent = false
		m.leftBehind = false
		m.role = g.roleOf(m.pod.Spec())
		if m.role != nil && isBound(m.counted) {
			m.role.bound++
		}
	}
}

// roleOf returns the role that a real pod names, or nil.
func (g *Gang) roleOf(pod *ledger.PodSpec) *Role {
	for _, role := range g.roles {
		if role.declared.Name == "" || role.declared.Name == pod.Member.Role {
			return role
		}
	}
	return nil
}

// Role is how far one role's minimum is filled.
type Role struct {
	declared ledger.Role
	// taken counts the real members that count towards the minimum, and ran those of them that
	// were bound. One that ran goes on counting when it has gone.
	taken, ran int
	standIns   order.Bag[*Member] // for the rest of the minimum
	bound      int                // members that are binding or running
	// like is what its stand-ins are copied from, if it is to have any.
	like *ledger.PodSpec
	// sample is a member as it was while it waited, and lastLost the likeness of the last one that was lost.
	sample, lastLost *ledger.PodSpec
	// planned is the most that any member or stand-in has been given room for, in each resource.
	planned resource.Vector
}

// Declared is the role as the gang declares it.
func (r *Role) Declared() ledger.Role { return r.declared }

// Taken counts the real members that count towards the minimum.
func (r *Role) Taken() int { return r.taken }

// StandIns fill what real members have not. They are to be read only.
func (r *Role) StandIns() []*Member { return r.standIns }

// Surplus is by how many the members that are bound, or being bound, pass the minimum.
func (r *Role) Surplus() int { return r.bound - r.declared.Min }

// Like is what the role's missing members are taken to be like, or nil.
func (r *Role) Like() *ledger.PodSpec { return cmp.Or(r.like, r.lastLost) }

// vacancies is the part of the minimum that nothing fills.
func (r *Role) vacancies() int { return r.declared.Min - r.taken - len(r.standIns) }
