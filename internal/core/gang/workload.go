package gang

import (
	"fmt"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// betweenStages is how long a gang's holds outlast its last running member, if that has succeeded.
const betweenStages = 2 * time.Minute

// workload is what the last member to be described has said of the gang's workload.
type workload struct {
	owed, most int
	over       bool
}

// hear takes note of what a member says of its workload.
func (s *Gangs) hear(g *Gang, said *ledger.Membership) {
	now := workload{owed: said.Owed, most: said.Most, over: said.Over}
	if now == g.workload {
		return
	}
	g.workload = now
	if g.phase != Undeclared {
		s.list(g)
	}
}

// lowerMinimum keeps the minimum of a gang by size to the completions that its Job still owes.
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
}

// minimum is the number of members that the gang starts with.
func (g *Gang) minimum() int {
	sum := 0
	for _, role := range g.roles {
		sum += role.declared.Min
	}
	return sum
}

// neverComplete says why the gang's members will never all exist at once, or nothing.
func (g *Gang) neverComplete() string {
	if most := g.workload.most; g.spec != nil && g.past.bySize && most > 0 && most < g.minimum() {
		return fmt.Sprintf("%s asks for %d members, and its workload runs at most %d pods at once", g.declaration().Source, g.minimum(), most)
	}
	return ""
}

// startsShort reports that the gang starts with the members that it has: it has run, and nobody knows how many are yet to.
func (g *Gang) startsShort() bool { return g.past.ran && g.workload.owed == 0 }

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
		g.start.pause.Stop()
		g.start.pause = s.timers.After(betweenStages, func() { s.list(g) })
	}
	s.leave(m)
}
