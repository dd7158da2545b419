package gang

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Member is a pod in its gang.
type Member struct {
	pod  *ledger.Pod
	gang *Gang
	role *Role // nil if the pod names none that is declared
	part part
	// counted is the pod's state when the gang last counted it.
	counted ledger.State

	urgent     bool           // a gang that has started waits for it
	leftBehind bool           // by a crash or a refused bind, while others run
	failure    *reason.Reason // set once it has been told to fail
	marked     bool           // it bears the mark of a formed gang, or is about to
	warned     bool
	served     bool // it has had its part of the gang's amount
	charged    bool // a stand-in that counts against its namespace's ResourceQuota

	// A member that has outgrown its role keeps a stand-in for the rest, and then its holds. It is their keeper.
	kept   []*Member
	keeper *Member

	inGang, inRole int32
}

// part is what a real member does for its role's minimum.
type part uint8

const (
	extra  part = iota // nothing
	counts             // it counts towards it, and has not been bound yet
	ran                // it counts towards it for good
)

func indexInGang(m *Member) *int32 { return &m.inGang }
func indexInRole(m *Member) *int32 { return &m.inRole }

// Pod is the member's record.
func (m *Member) Pod() *ledger.Pod { return m.pod }

// Gang is the gang that it is in.
func (m *Member) Gang() *Gang { return m.gang }

// Role is nil if the pod names none that is declared.
func (m *Member) Role() *Role { return m.role }

func (m *Member) isStandIn() bool { return m.pod.Spec().StandIn }

func (m *Member) declares() bool {
	said := m.pod.Spec().Member
	return said != nil && (said.Declares != nil || said.Problem != "")
}

func (m *Member) startedInSmallerGang() bool {
	then := m.pod.GangMinimum()
	return isLive(m.counted) && then > 0 && then < m.gang.DeclaredMinimum()
}

func (m *Member) bearsMark() bool { return !m.isStandIn() && m.pod.Spec().Member.Formed }

func byAge(a, b *Member) int { return ledger.ByAge(a.pod, b.pod) }

// MemberOf returns nil for a pod that is in no gang.
func (s *Gangs) MemberOf(p *ledger.Pod) *Member {
	if spec := p.Spec(); spec.Member == nil && !spec.StandIn {
		return nil
	}
	return s.members.Get(p)
}

// Enrol keeps a real pod in the gang that it names. Before is how it was described until now, or nil if it is new.
func (s *Gangs) Enrol(p *ledger.Pod, before *ledger.PodSpec) {
	said := p.Spec().Member
	if before != nil && before.Member != nil {
		m := s.members.Get(p)
		switch {
		case m == nil:
		case said == nil || m.gang.app != p.App() || m.gang.key != said.Gang || said.Role != before.Member.Role:
			s.leave(m)
		default:
			s.hear(m.gang, said)
			if !alike(before, p.Spec()) {
				s.list(m.gang)
			}
			return
		}
	}
	if said == nil || p.App() == nil {
		return
	}
	g := s.open(p.App(), said.Gang)
	m := s.join(g, p, g.roleOf(p.Spec()))
	g.joined = s.timers.Now()
	g.past.rejoined = true
	s.hear(g, said)
	if g.phase.awaitsMembers() {
		s.welcome(m)
	}
	s.listFor(m)
}

// alike reports that a member's new description means nothing to its gang.
func alike(a, b *ledger.PodSpec) bool {
	x, y := a.Member, b.Member
	if a.Deleted != b.Deleted {
		return false
	}
	if a.Class != b.Class || a.Priority != b.Priority || a.MaxRuntime != b.MaxRuntime || a.Driver != b.Driver || a.Unevictable != b.Unevictable || x.Problem != y.Problem {
		return false
	}
	return x.Declares == y.Declares || x.Declares != nil && y.Declares != nil && sameDeclaration(x.Declares, y.Declares)
}

// listFor lists a member's gang. Pods that only name a role cost nothing while there is no declaration.
func (s *Gangs) listFor(m *Member) {
	if m.gang.phase != Undeclared || m.declares() {
		s.list(m.gang)
	}
}

func (s *Gangs) join(g *Gang, p *ledger.Pod, role *Role) *Member {
	m := &Member{pod: p, gang: g, role: role}
	g.members.Add(m, indexInGang)
	s.members.Set(p, m)
	g.pods += oneIf(!m.isStandIn())
	return m
}

func (s *Gangs) leave(m *Member) {
	g := m.gang
	m.recount(ledger.Gone)
	m.vacate()
	switch {
	case !m.isStandIn():
		g.pods--
		s.dropKept(m)
		s.ledger.Shield(m.pod, false)
	case m.keeper == nil:
		m.role.standIns.Remove(m, indexInRole)
	}
	s.countStandIn(m, -1)
	g.members.Remove(m, indexInGang)
	s.members.Delete(m.pod)
	if !m.isStandIn() && g.pods == 0 && g.phase.hasStarted() && !g.awaitsPods() {
		s.disband(g) // The next member may declare something else, and be bound before a review.
	}
	if g.phase != Undeclared || len(g.members) == 0 {
		s.list(g)
	}
}

// Follow implements ledger.Follower.
func (s *Gangs) Follow(change *ledger.Change) {
	p := change.Pod
	if len(s.wornOut) > 0 && p.Spec().Unevictable && p.State().Placed() && !change.From.State.Placed() {
		s.ReconsiderWornOut()
	}
	m := s.MemberOf(p)
	if m != nil && (m.counted != p.State() || change.From.Size != p.Size()) {
		leaves := m.counted == ledger.Running && p.State() == ledger.Leaving
		m.recount(p.State())
		if leaves {
			s.lose(m, new(p.Standing()))
		}
		s.listFor(m)
	}
}

func isLive(state ledger.State) bool { return state >= ledger.Held && state <= ledger.Running }

func isBound(state ledger.State) bool { return state == ledger.Binding || state == ledger.Running }

func isWaiting(state ledger.State) bool { return state == ledger.Waiting }

// recount has the gang count a member in a new state.
func (m *Member) recount(state ledger.State) {
	g, was := m.gang, m.counted
	m.counted = state
	change := func(is func(ledger.State) bool) int { return oneIf(is(state)) - oneIf(is(was)) }
	if m.isStandIn() {
		g.start.unplaced += change(isWaiting)
		return
	}
	g.live += change(isLive)
	if m.role != nil {
		m.role.bound += change(isBound)
	}
	if was == ledger.Running && !isLive(state) {
		g.past.evicted = state == ledger.Leaving
	}
	if m.marked && (state == ledger.Gone || state == ledger.Leaving) {
		m.marked = false
		g.marked--
	}
	if m.part == counts && state >= ledger.Running {
		m.part = ran
		m.leftBehind = false
		m.role.ran++
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// couldCount reports whether a real member could fill a vacancy in its role, or replace a stand-in.
func (m *Member) couldCount() bool {
	if m.isStandIn() || m.role == nil || m.part != extra || m.failure != nil {
		return false
	}
	return m.role.taken < m.role.declared.Min && m.pod.State() != ledger.Leaving
}

// count has a member count towards its role's minimum.
func (m *Member) count() {
	m.part = counts
	m.role.taken++
	m.recount(m.pod.State())
}

// vacate undoes count, unless the member has run.
func (m *Member) vacate() {
	if m.part == counts {
		m.part = extra
		m.urgent = false
		m.role.taken--
		m.gang.start.recheck = true
	}
}
