package gang

import (
	"fmt"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// betweenStages is how long a gang's holds outlast its last running member, if that has succeeded.
const betweenStages = 2 * time.Minute

// workload is what the last member to be described has said of the gang's workload.
type workload struct {
	owed, most    int
	over, inWaves bool
}

// hear takes note of what a member says of its workload.
func (s *Gangs) hear(g *Gang, said *ledger.Membership) {
	now := workload{owed: said.Owed, most: said.Most, over: said.Over, inWaves: said.InWaves}
	if now == g.workload {
		return
	}
	g.workload = now
	if g.phase != Undeclared {
		s.list(g)
	}
}

// isOver reports that no more members will start: the workload is over, or has outlived its queue's lifetime.
func (g *Gang) isOver() bool { return g.workload.over || g.app.HinderedBy(reason.LifetimeExceeded) }

// WorkloadOver tells those of an application's gangs that have no pod to hear it from.
func (s *Gangs) WorkloadOver(app *ledger.Application) {
	for _, g := range s.In(app) {
		if g.pods == 0 && g.stand == nil {
			g.workload.over = true
			s.list(g)
		}
	}
}

// Reconsider has the gangs of an application reviewed, after it has outlived its lifetime or got another seat.
func (s *Gangs) Reconsider(app *ledger.Application) {
	for _, g := range s.In(app) {
		s.list(g)
	}
}

// lowerMinimum keeps the minimum of a gang by size to the completions that its Job still owes,
// and to what a managed Job has been scaled down to.
func (g *Gang) lowerMinimum() {
	if g.spec == nil || !g.past.bySize {
		return
	}
	role, owed := g.roles[0], g.workload.owed
	if g.phase <= Forming {
		role.declared.Min = g.declaration().Minimum()
	}
	if done := role.declared.Min - owed; owed > 0 && done > 0 {
		// Each completion is that of a member which has run.
		counted := min(done, role.ran)
		role.declared.Min = owed
		role.ran -= counted
		role.taken -= counted
	}
	if g.stand != nil && g.phase >= Formed {
		role.declared.Min = min(role.declared.Min, g.stand.spec.Declaration.Minimum())
	}
}

// isScaledDown reports that the workload runs fewer pods at once than the minimum. Those that it lacks are not lost, since none will come.
func (g *Gang) isScaledDown() bool {
	most := g.workload.most
	return g.spec != nil && g.past.bySize && most > 0 && most < g.Minimum()
}

// neverComplete says why the gang's members will never all exist at once, or nothing.
func (g *Gang) neverComplete() string {
	if g.isScaledDown() {
		return fmt.Sprintf("%s asks for %d members, and its workload runs at most %d pods at once", g.declaration().Source, g.Minimum(), g.workload.most)
	}
	return ""
}

// startsShort reports that the gang starts with the members that it has: it has run, and nobody knows how many are yet to.
func (g *Gang) startsShort() bool { return g.past.ran && g.workload.owed == 0 && !g.AwaitsTurn() }

// Finished takes a pod that has gone out of its gang, if it is in one. It comes before the pod leaves the ledger.
func (s *Gangs) Finished(p *ledger.Pod, succeeded bool) {
	m := s.MemberOf(p)
	if m == nil {
		return
	}
	g := m.gang
	ran := m.counted == ledger.Running
	g.start.succeeded = g.start.succeeded || ran && succeeded
	m.recount(ledger.Gone)
	switch {
	case !ran:
	case !succeeded:
		s.lose(m, new(p.Standing()))
	case g.phase == Started && g.live == 0 && !p.Spec().Driver:
		// The members of the next stage are created only now.
		g.start.interval.Stop()
		g.start.interval = s.timers.After(betweenStages, func() { s.list(g) })
	}
	s.leave(m)
}
