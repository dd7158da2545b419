package gang

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// agree gives a gang what some members declare, unless an object declares it. The members are given
// oldest first. The oldest gives the gang its identity, and the newest declaration counts, since
// operators do not rewrite those of older pods. It returns what is wrong, if anything.
func (g *Gang) agree(members []*Member) (problem string) {
	var oldest, newest *ledger.PodSpec
	for _, m := range members {
		if spec := m.pod.Spec(); spec.Member.Declares != nil {
			oldest = cmp.Or(oldest, spec)
			newest = spec
		}
	}
	switch {
	case g.stand != nil:
	case oldest == nil:
		g.declare(nil)
	case g.spec == nil || g.spec.UID != oldest.UID || g.spec.TimedLike.MaxRuntime != oldest.MaxRuntime || g.declaration() != newest.Member.Declares:
		spec := oldest.Gang()
		spec.Declaration = newest.Member.Declares
		g.declare(spec)
		g.past.bySize = len(spec.Declaration.Roles) == 1 && spec.Declaration.Roles[0].Template == nil
	}
	g.lowerMinimum()
	for _, m := range members {
		if problem := m.mismatch(); problem != "" {
			return fmt.Sprintf("pod %s: %s", m.pod.Spec().Name, problem)
		}
	}
	return g.neverComplete()
}

// mismatch says how a real member is at odds with its gang's declaration, if it is. A role that only an older declaration lists is no fault.
func (m *Member) mismatch() string {
	g, said := m.gang, m.pod.Spec().Member
	listed := said.Declares != nil && slices.ContainsFunc(said.Declares.Roles, func(role ledger.Role) bool { return role.Name == said.Role })
	switch {
	case said.Problem != "" || g.spec == nil:
		return said.Problem
	case said.Role != "" && m.role == nil && !listed:
		return fmt.Sprintf("its task-group-name is %.64q, which %s does not list", said.Role, g.declaration().Source)
	}
	return ""
}

// declaresAnother reports that a real member declares other roles or amounts than its gang has, as another job with the same ID may.
func (m *Member) declaresAnother() bool {
	if m.isStandIn() || m.pod.Spec().Member.Declares == nil {
		return false
	}
	own, gangs := m.pod.Spec().Member.Declares, m.gang.declaration()
	return !slices.EqualFunc(own.Roles, gangs.Roles, sameSize) || !slices.Equal(own.Total, gangs.Total)
}

func sameDeclaration(a, b *ledger.Declaration) bool {
	if a == b {
		return true
	}
	return a.Source == b.Source && slices.EqualFunc(a.Roles, b.Roles, sameRole) && slices.Equal(a.Total, b.Total) &&
		a.Require == b.Require && slices.Equal(a.Prefer, b.Prefer) && a.Indivisible == b.Indivisible &&
		a.Timeout == b.Timeout && a.BrokenTimeout == b.BrokenTimeout && a.Hard == b.Hard
}

func sameRole(a, b ledger.Role) bool {
	return sameSize(a, b) && (a.Template == nil || a.Template.Class == b.Template.Class)
}

func sameSize(a, b ledger.Role) bool {
	if a.Name != b.Name || a.Min != b.Min || (a.Template == nil) != (b.Template == nil) {
		return false
	}
	return a.Template == nil || slices.Equal(a.Template.Request, b.Template.Request)
}

// likeness returns what a role's missing members are taken to be like, or nil
// if that is not known. A member that exists says more than a declaration does.
func (g *Gang) likeness(role *Role, present []*Member) *ledger.PodSpec {
	like := g.declaredOrPresent(role, present)
	if like != nil && g.start.shielded && !like.Unevictable {
		like = new(*like)
		like.Unevictable = true
	}
	return like
}

func (g *Gang) declaredOrPresent(role *Role, present []*Member) *ledger.PodSpec {
	template, total := role.declared.Template, g.declaration().Total
	if len(present) == 0 {
		return template
	}
	like := *present[len(present)-1].pod.Spec()
	switch {
	case template == nil && (total == nil || like.Node != "" || !makesUp(remainder(total, present...), &like, role.declared.Min-len(present))):
		return nil
	case template == nil:
		like.Class = ledger.Class{Nodes: like.Class.Nodes}
	case like.Node != "" || like.Class.Pinned != "":
		return template
	case larger(like.Request, template.Request) == "":
		like.Request = template.Request
	}
	return &like
}

// larger names a resource of which a request has more than was declared, if there is one.
func larger(request, declared resource.List) string {
	for _, amount := range request {
		if most, _ := declared.Get(amount.Name); amount.Value > most && amount.Name != resource.PodsName {
			return amount.Name
		}
	}
	return ""
}

// oversize names a resource of which a real member with a role asks for more than that declares, if there is one.
func (m *Member) oversize() string {
	if template := m.role.declared.Template; template != nil {
		return larger(m.pod.Spec().Request, template.Request)
	}
	return ""
}
