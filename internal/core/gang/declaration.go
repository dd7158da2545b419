package gang

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// agree gives a gang the declaration of the oldest of some members that has one, unless
// an object declares it. It returns what is wrong, if anything.
func (g *Gang) agree(members []*Member) (problem string) {
	at := slices.IndexFunc(members, func(m *Member) bool { return m.pod.Spec().Member.Declares != nil })
	switch {
	case g.standing:
	case at < 0:
		g.declare(nil)
	default:
		first := members[at].pod.Spec()
		if g.spec == nil || g.spec.UID != first.UID || g.declaration() != first.Member.Declares {
			g.declare(first.Gang())
			g.past.bySize = len(g.roles) == 1 && g.roles[0].declared.Template == nil
		}
	}
	for _, m := range members {
		if problem := m.mismatch(); problem != "" {
			return fmt.Sprintf("pod %s: %s", m.pod.Spec().Name, problem)
		}
	}
	return ""
}

// mismatch says how a real member is at odds with its gang's declaration, if it is.
func (m *Member) mismatch() string {
	g, said := m.gang, m.pod.Spec().Member
	switch {
	case said.Problem != "" || g.spec == nil:
		return said.Problem
	case said.Declares != nil && difference(said.Declares, g.declaration()) != "":
		return fmt.Sprintf("it disagrees with pod %s on %s", g.spec.Name, difference(said.Declares, g.declaration()))
	case said.Role != "" && m.role == nil:
		return fmt.Sprintf("its task-group-name is %.64q, which %s does not list", said.Role, g.declaration().Source)
	}
	return ""
}

// difference names what two declarations disagree on, or returns nothing.
func difference(a, b *ledger.Declaration) string {
	switch {
	case a == b:
	case a.Source != b.Source:
		return "whether " + a.Source + " or " + b.Source + " declares it"
	case !slices.EqualFunc(a.Roles, b.Roles, sameRole) || !slices.Equal(a.Total, b.Total):
		return a.Source
	case a.Require != b.Require:
		return "the topology that it requires"
	case !slices.Equal(a.Prefer, b.Prefer):
		return "the topology that it prefers"
	case a.Indivisible != b.Indivisible:
		return "whether it is evicted whole"
	case a.Timeout != b.Timeout || a.Hard != b.Hard:
		return "its time-out or style"
	}
	return ""
}

func sameRole(a, b ledger.Role) bool {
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
	case template == nil && total == nil:
		return nil
	case template == nil:
		request := remainder(total, present, role.declared.Min-len(present))
		if like.Node != "" || namesMore(request, like.Request) {
			like.Class = ledger.AnyNode
			like.Selector = nil
		}
		like.Request = request
		like.Class = ledger.Class{Nodes: like.Class.Nodes}
	case like.Node != "" || like.Class.Pinned != "":
		return template
	case larger(like.Request, template.Request) == "":
		like.Request = template.Request
	}
	return &like
}

// remainder shares out among the missing members what the others leave of a total.
func remainder(total resource.List, present []*Member, missing int) resource.List {
	each := map[string]int64{resource.PodsName: 1}
	for _, amount := range total {
		left := amount.Value
		for _, m := range present {
			taken, _ := m.pod.Spec().Request.Get(amount.Name)
			left -= min(left, taken)
		}
		if share := left / int64(missing); share > 0 {
			each[amount.Name] = cmp.Or(each[amount.Name], share)
		}
	}
	return resource.ListOf(each)
}

// namesMore reports whether a request names a resource that another does not.
func namesMore(request, other resource.List) bool {
	return slices.ContainsFunc(request, func(amount resource.Amount) bool {
		_, named := other.Get(amount.Name)
		return !named
	})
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
