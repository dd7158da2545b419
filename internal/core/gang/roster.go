package gang

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/resource"
)

// rosterBuilder sorts members into cohorts.
type rosterBuilder struct {
	roster     place.Roster
	cohorts    map[cohortKey]int
	untimed    bool          // some member's max runtime is not known
	unbudgeted bool          // some member that exists has no run time for budgets
	missing    resource.List // what the members that do not exist ask for together
}

type cohortKey struct {
	size                *ledger.Size
	class               ledger.Class
	driver, unevictable bool
}

func newRosterBuilder(spec *ledger.GangSpec) *rosterBuilder {
	return &rosterBuilder{roster: place.Roster{Gang: spec}, cohorts: map[cohortKey]int{}}
}

// empty reports that no pod has been added.
func (b *rosterBuilder) empty() bool { return len(b.cohorts) == 0 }

func (b *rosterBuilder) addPods(members []*Member) {
	r := &b.roster
	for _, m := range members {
		spec := m.pod.Spec()
		if b.empty() || spec.Priority > r.Priority {
			r.Priority = spec.Priority
		}
		r.MaxRuntime = max(r.MaxRuntime, m.pod.MaxRuntime())
		r.NeverPreempts = r.NeverPreempts || spec.NeverPreempts
		b.untimed = b.untimed || m.pod.MaxRuntime() == 0
		r.BudgetRuntime = max(r.BudgetRuntime, m.pod.BudgetRuntime())
		b.unbudgeted = b.unbudgeted || m.pod.BudgetRuntime() == 0

		key := cohortKey{m.pod.Size(), spec.Class, spec.Driver, m.pod.Unevictable()}
		at, known := b.cohorts[key]
		if !known {
			at = len(r.Cohorts)
			b.cohorts[key] = at
			r.Cohorts = append(r.Cohorts, place.Cohort{Spec: spec, Size: m.pod.Size(), Unevictable: key.unevictable})
		}
		r.Cohorts[at].Pods = append(r.Cohorts[at].Pods, m.pod)
	}
}

// addLead adds the stand-in of a gang that waits without pods, if a role has it.
func (b *rosterBuilder) addLead(standIns []*Member) {
	b.addPods(standIns)
	for _, m := range standIns {
		b.missing.Add(m.pod.Spec().Request, 1)
	}
}

func (b *rosterBuilder) addMissing(like *ledger.PodSpec, size *ledger.Size, role, missing int) {
	if missing <= 0 {
		return
	}
	b.untimed = true
	b.missing.Add(like.Request, int64(missing))
	// A lead is one of the missing, and is counted with them.
	for i := range b.roster.Cohorts {
		c := &b.roster.Cohorts[i]
		if c.Spec.StandIn && c.Missing == 0 && c.Spec.Class == like.Class && c.Unevictable == like.Unevictable && slices.Equal(c.Size.List, size.List) {
			c.Missing = missing
			c.Role = role
			return
		}
	}
	b.roster.Cohorts = append(b.roster.Cohorts, place.Cohort{Spec: like, Size: size, Missing: missing, Role: role, Unevictable: like.Unevictable})
}

// addGrains is addMissing for an amount of unknown shape.
func (b *rosterBuilder) addGrains(grain *ledger.PodSpec, size *ledger.Size, role, count int) {
	b.addMissing(grain, size, role, count)
	b.roster.Cohorts[len(b.roster.Cohorts)-1].Packed = true
}

func (b *rosterBuilder) build() *place.Roster {
	if b.untimed {
		b.roster.MaxRuntime = 0
	}
	if b.unbudgeted {
		b.roster.BudgetRuntime = 0
	}
	return &b.roster
}

// sameRoster is false if either is nil.
func sameRoster(a, b *place.Roster) bool {
	if a == nil || b == nil || a.Gang.UID != b.Gang.UID || !sameDeclaration(a.Gang.Declaration, b.Gang.Declaration) {
		return false
	}
	return a.Priority == b.Priority && a.MaxRuntime == b.MaxRuntime && a.BudgetRuntime == b.BudgetRuntime && a.NeverPreempts == b.NeverPreempts &&
		slices.EqualFunc(a.Cohorts, b.Cohorts, sameCohort)
}

func sameCohort(a, b place.Cohort) bool {
	return a.Missing == b.Missing && a.Role == b.Role && a.Spec.Class == b.Spec.Class && a.Spec.Driver == b.Spec.Driver && a.Unevictable == b.Unevictable &&
		a.Size.Unknown == b.Size.Unknown && a.Size.Request.Equal(b.Size.Request) && slices.Equal(a.Pods, b.Pods)
}
