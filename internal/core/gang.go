package core

import (
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
)

// gangLife is what the engine keeps of a gang's course.
type gangLife struct {
	stale  bool
	joined time.Time    // when its last member came
	timer  *order.Timer // ends its wait for members, its holds, or its record

	// again is set for a gang that has run: it starts with the members that it has.
	again    bool
	bySize   bool
	rejoined bool // a member has come since
	// dismissed is set if the last member to go was told to. Its successors form anew.
	dismissed bool

	arrivals  []*ledger.Pod // members that may take a place
	reopened  bool          // a place has come free
	overdue   bool
	owing     bool // a member has been left behind
	unplaced  int  // stand-ins that wait
	witnesses int
}

func lifeOf(g *ledger.Gang) *gangLife { return g.Life.(*gangLife) }

// enrol keeps a pod in the gang that it names. Before is how the pod was described until now.
func (e *Engine) enrol(p *ledger.Pod, before *ledger.PodSpec) {
	m := p.Spec.Member
	if part := p.Part; part != nil && (m == nil || part.Gang.App != p.App || part.Gang.Name != m.Gang || m.Role != before.Member.Role) {
		e.withdraw(p)
	}
	if m == nil || p.App == nil {
		return
	}
	if p.Part != nil {
		if !alike(before, p.Spec) {
			e.unsettleGang(p.Part.Gang)
		}
		return
	}
	g := e.ledger.GangOf(p.App, m.Gang)
	if g.Life == nil {
		g.Life = &gangLife{}
	}
	life := lifeOf(g)
	g.Join(p)
	life.rejoined = true
	if p.Part.Role, life.joined = g.RoleOf(p.Spec), e.now; g.Phase >= ledger.Started {
		e.welcome(g, p)
	}
	// Pods that only name a role cost nothing while there is no declaration.
	if g.Phase != ledger.Undeclared || declares(p) {
		e.unsettleGang(g)
	}
}

func declares(p *ledger.Pod) bool {
	return p.Spec.Member.Declares != nil || p.Spec.Member.Problem != ""
}

// alike reports that a member's new description means nothing to its gang.
func alike(a, b *ledger.PodSpec) bool {
	x, y := a.Member, b.Member
	return a.Class == b.Class && a.Priority == b.Priority && a.Bound == b.Bound && a.Driver == b.Driver && x.Problem == y.Problem &&
		(x.Declares == y.Declares || x.Declares != nil && y.Declares != nil && x.Declares.Differs(y.Declares) == "")
}

// withdraw takes a pod out of its gang.
func (e *Engine) withdraw(p *ledger.Pod) {
	g := p.Part.Gang
	e.recount(p, ledger.Gone)
	vacate(p.Part)
	g.Leave(p)
	pods := len(g.Members)
	for _, role := range g.Roles {
		pods -= len(role.StandIns)
	}
	if pods == 0 && !p.Spec.StandIn && g.Phase >= ledger.Started {
		e.disband(g) // The next member may declare something else, and be bound before a review.
	}
	if g.Phase != ledger.Undeclared || len(g.Members) == 0 {
		e.unsettleGang(g)
	}
}

// vacate gives up the place of a member that has not run.
func vacate(part *ledger.Part) {
	if part.Counts && !part.Ran {
		part.Counts, part.Urgent = false, false
		part.Role.Taken--
		lifeOf(part.Gang).reopened = true
	}
}

// followMember takes note of a member's move.
func (e *Engine) followMember(change *ledger.Change) {
	p := change.Pod
	if g := p.Part.Gang; p.Part.State != p.State || change.From.Size != p.Size {
		if e.recount(p, p.State); g.Phase != ledger.Undeclared || declares(p) {
			e.unsettleGang(g)
		}
	}
}

// recount has a gang count a member in a new state.
func (e *Engine) recount(p *ledger.Pod, state ledger.State) {
	part := p.Part
	g, life, was := part.Gang, lifeOf(part.Gang), *part
	if part.State = state; p.Spec.StandIn {
		life.unplaced += oneIf(state == ledger.Waiting) - oneIf(was.State == ledger.Waiting)
		return
	}
	live := oneIf(part.Live()) - oneIf(was.Live())
	if g.Live += live; part.Role != nil {
		part.Role.Bound += oneIf(part.Bound()) - oneIf(was.Bound())
	}
	if live < 0 && was.State == ledger.Running {
		life.dismissed = state == ledger.Leaving
	}
	if part.Witness && (state == ledger.Gone || state == ledger.Leaving) {
		part.Witness = false
		life.witnesses--
	}
	if part.Counts && !part.Ran && state >= ledger.Running {
		part.Ran, part.Owed = true, false
		part.Role.Ran++
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// unsettleGang lists a gang for review before the next decision.
func (e *Engine) unsettleGang(g *ledger.Gang) {
	if life := lifeOf(g); !life.stale {
		life.stale, e.staleGangs = true, append(e.staleGangs, g)
	}
}

// reviewAt has a gang reviewed at a time, after something is done.
func (e *Engine) reviewAt(g *ledger.Gang, at time.Time, do func()) {
	life := lifeOf(g)
	e.timers.Cancel(life.timer)
	life.timer = e.timers.At(at, func() {
		do()
		e.unsettleGang(g)
	})
}

// reviewGangs takes each gang whose members have changed as far on its way as it can go.
func (e *Engine) reviewGangs() {
	for len(e.staleGangs) > 0 && e.window > 0 {
		g := e.staleGangs[0]
		e.staleGangs, lifeOf(g).stale = e.staleGangs[1:], false
		if g.Phase >= ledger.Started && g.Live == 0 {
			e.disband(g)
		}
		switch g.Phase {
		case ledger.Undeclared, ledger.Forming:
			e.form(g)
		case ledger.Claiming:
		case ledger.Started:
			e.complete(g)
		case ledger.Formed:
			e.witness(g)
		}
		e.followChanges()
	}
}

// disband has a gang with no member left on a node form again.
func (e *Engine) disband(g *ledger.Gang) {
	life, ran := lifeOf(g), g.Phase == ledger.Formed
	for _, role := range g.Roles {
		ran = ran || role.Ran > 0
	}
	e.dropStandIns(g)
	e.timers.Cancel(life.timer)
	*life = gangLife{
		stale: life.stale, joined: life.joined, bySize: life.bySize, witnesses: life.witnesses,
		dismissed: life.dismissed, again: (ran || life.again) && !life.dismissed,
	}
	g.Phase, g.Domain, g.Began = ledger.Forming, nil, 0
	e.declare(g, nil, nil)
}

// declare gives a gang a declaration with all places open.
func (e *Engine) declare(g *ledger.Gang, first *ledger.PodSpec, declared *ledger.Declaration) {
	g.First, g.Declaration, g.Roles = first, declared, nil
	if declared != nil {
		for _, role := range declared.Roles {
			g.Roles = append(g.Roles, &ledger.Places{Role: role})
		}
	}
	for _, p := range g.Members {
		part := p.Part
		part.Counts, part.Ran, part.Urgent, part.Owed = false, false, false, false
		if part.Role = g.RoleOf(p.Spec); part.Role != nil {
			part.Role.Bound += oneIf(part.Bound())
		}
	}
}

// refile puts a gang's waiting members where its phase says.
func (e *Engine) refile(g *ledger.Gang) {
	for _, p := range g.Members {
		if p.State == ledger.Waiting {
			e.backlog.File(p)
		}
	}
}

func (e *Engine) dropStandIns(g *ledger.Gang) {
	for _, role := range g.Roles {
		for len(role.StandIns) > 0 {
			e.removePod(role.StandIns[len(role.StandIns)-1])
		}
	}
}

// witness keeps the mark on some members of a gang that has formed, so that a
// restart does not take it for half started. The first pod outlives the others,
// unless all are equals.
func (e *Engine) witness(g *ledger.Gang) {
	life := lifeOf(g)
	if life.witnesses > 0 || g.Declaration == nil || g.Declaration.Minimum() < 2 {
		return
	}
	wanted := 1
	if g.Declaration.Indivisible {
		wanted = 3
	}
	choose := func(p *ledger.Pod) {
		if p != nil && p.Part != nil && p.Part.Gang == g && !p.Part.Witness && p.State != ledger.Leaving {
			if p.Part.Witness, life.witnesses = true, life.witnesses+1; !p.Spec.Member.Formed {
				e.decisions = append(e.decisions, Witness{p.Spec})
			}
		}
	}
	choose(e.ledger.Pod(g.First.UID))
	for i := len(g.Members) - 1; i >= 0 && life.witnesses < wanted; i-- {
		choose(g.Members[i])
	}
}

// closeGangs ends the gangs of an application that ends.
func (e *Engine) closeGangs(app *ledger.Application) {
	for _, name := range slices.Sorted(maps.Keys(app.Gangs)) {
		e.timers.Cancel(lifeOf(app.Gangs[name]).timer)
		e.ledger.CloseGang(app.Gangs[name])
	}
}
