package gang

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A PodGroup may say what all its members need together, and not how that divides. What the
// members that exist leave of that total is an amount of unknown shape. It is held in grains:
// stand-ins of one device or one core each, packed on few nodes. A member that comes takes
// its room out of the grains on one node.

const (
	// amountRole names the role that has the grains. It comes after the declared one.
	amountRole = "minResources"
	mostGrains = 4096
)

// amountOf returns the role that has the gang's grains, or nil if it declares no total.
func (g *Gang) amountOf() *Role {
	if g.spec == nil || g.declaration().Total == nil {
		return nil
	}
	return g.roles[len(g.roles)-1]
}

// remainder is what some members leave of a total, apart from pod slots. It is nil if that is nothing.
func remainder(total resource.List, members ...*Member) resource.List {
	var left resource.List
	for _, amount := range total {
		for _, m := range members {
			taken, _ := m.pod.Spec().Request.Get(amount.Name)
			amount.Value -= min(amount.Value, taken)
		}
		if amount.Value > 0 && amount.Name != resource.PodsName {
			left = append(left, amount)
		}
	}
	return left
}

// makesUp reports whether an amount is just what some number of like pods ask for.
func makesUp(amount resource.List, like *ledger.PodSpec, pods int) bool {
	return pods > 0 && amount != nil && !slices.ContainsFunc(amount, func(a resource.Amount) bool {
		each, _ := like.Request.Get(a.Name)
		return a.Value != each*int64(pods)
	})
}

// cut divides an amount into grains. They go where a present member may, if that asks for all that they do.
func (s *Gangs) cut(g *Gang, amount resource.List, present *ledger.PodSpec) (grain *ledger.PodSpec, count int) {
	var devices int64
	for _, a := range amount {
		if id, known := s.ledger.Names().Lookup(a.Name); known && s.ledger.Names().IsDevice(id) {
			devices = max(devices, a.Value/resource.Unit(a.Name))
		}
	}
	cores, _ := amount.Get(resource.VCoreName)
	grains := min(cmp.Or(devices, cores/resource.Unit(resource.VCoreName), 1), mostGrains)
	grain = &ledger.PodSpec{Class: ledger.AnyNode, Ref: present.Ref, Unevictable: g.start.shielded}
	for _, a := range amount {
		if a.Value >= grains {
			grain.Request = append(grain.Request, resource.Amount{Name: a.Name, Value: a.Value / grains})
		}
	}
	if present.Node == "" && !namesMore(grain.Request, present.Request) {
		grain.Class = ledger.Class{Nodes: present.Class.Nodes}
		grain.Selector = present.Selector
	}
	return grain, int(grains)
}

// namesMore reports whether a request names a resource that another does not.
func namesMore(request, other resource.List) bool {
	return slices.ContainsFunc(request, func(amount resource.Amount) bool {
		_, named := other.Get(amount.Name)
		return !named
	})
}

// wantsAmount reports whether a real member is yet to take its part of what is held for its gang.
func (m *Member) wantsAmount() bool {
	return m.gang.start.amount != nil && !m.isStandIn() && !m.served && m.failure == nil && m.pod.State() != ledger.Leaving
}

// serve gives a member its room out of the grains. If those are not on a node that will do,
// it goes before all other work, unless it asks for more than is left of the total.
func (s *Gangs) serve(m *Member) {
	g, p := m.gang, m.pod
	m.served = true
	within := !slices.ContainsFunc(g.declaration().Total, func(total resource.Amount) bool {
		asked, _ := p.Spec().Request.Get(total.Name)
		left, _ := g.start.amount.Get(total.Name)
		return asked > left && total.Name != resource.PodsName
	})
	g.start.amount = remainder(g.start.amount, m)
	var freed *node.Node
	switch {
	case p.State() != ledger.Waiting || p.App().Hindrance() != nil:
	case within:
		freed = s.takeGrains(m)
	default:
		s.keepGrains(m)
	}
	s.regrain(g, freed)
	if within && p.State() == ledger.Waiting {
		m.urgent = true
		s.backlog.File(p)
	}
}

// grainsByNode returns a gang's grains that have room, those of the node with the most first.
func (g *Gang) grainsByNode() [][]*Member {
	var groups [][]*Member
	at := map[*node.Node]int{}
	for _, grain := range g.amountOf().standIns {
		n := grain.pod.Node()
		if n == nil {
			continue
		}
		if _, known := at[n]; !known {
			at[n] = len(groups)
			groups = append(groups, nil)
		}
		groups[at[n]] = append(groups[at[n]], grain)
	}
	slices.SortStableFunc(groups, func(a, b []*Member) int { return len(b) - len(a) })
	return groups
}

// takeGrains starts a member in place of all the grains on one node, which it returns. That is nil if no node will do.
// It tries the node with the fewest first, to leave the large pieces whole.
func (s *Gangs) takeGrains(m *Member) *node.Node {
	for _, grains := range slices.Backward(m.gang.grainsByNode()) {
		if plan := s.takeHolds(m.pod, grains...); plan != nil {
			for _, grain := range grains {
				s.drop(grain)
			}
			s.binder.Bind(plan, m.gang.DeclaredMinimum())
			return m.pod.Node()
		}
	}
	return nil
}

// keepGrains has a member that is larger than what is left keep the grains on one node.
func (s *Gangs) keepGrains(m *Member) {
	for _, grains := range m.gang.grainsByNode() {
		if s.couldGrowOn(m.pod, grains[0].pod.Node()) {
			s.keep(m, grains...)
			return
		}
	}
}

// regrain makes a gang's grains add up to what is left of its amount. New ones try a node first, which may be nil.
func (s *Gangs) regrain(g *Gang, first *node.Node) {
	role, count := g.amountOf(), 0
	if g.start.amount != nil {
		role.like, count = s.cut(g, g.start.amount, role.like)
	}
	for len(role.standIns) > count {
		s.drop(role.standIns[len(role.standIns)-1])
	}
	for len(role.standIns) < count && s.wishFor(g, role.like.Request) == nil {
		s.addHold(g, role, role.like, first)
	}
}
