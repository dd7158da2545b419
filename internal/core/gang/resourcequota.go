package gang

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A namespace's ResourceQuota counts pods that exist, and knows nothing of holds. Room
// is held only for as many missing members as that quota would still let be created.

// overdraftGrace is how long holds may pass a quota. That counts a new member before allot has seen it take its hold.
const overdraftGrace = 10 * time.Second

// namespace is the holds of one namespace, and what its quota allows.
type namespace struct {
	left resource.List // nil for no limit
	held resource.List
	// wanting are the gangs that would have more held. Each is reviewed when the answer to it changes.
	wanting order.Bag[*Gang]
	// overdrawn runs while more is held than the quota allows.
	overdrawn *timer.Timer
}

// wish is what a gang would have held, and whether that has been allowed.
type wish struct {
	request resource.List // nil for nothing
	allowed bool
	index   int32
}

func indexOfWish(g *Gang) *int32 { return &g.wish.index }

// changeNamespace has the record of a namespace changed, and keeps it only while it says anything.
func (s *Gangs) changeNamespace(name string, change func(*namespace)) {
	ns := s.namespaces[name]
	if ns == nil {
		ns = &namespace{}
		s.namespaces[name] = ns
	}
	change(ns)
	s.watchOverdraft(name, ns)
	if ns.left == nil && len(ns.wanting) == 0 && !slices.ContainsFunc(ns.held, func(a resource.Amount) bool { return a.Value != 0 }) {
		delete(s.namespaces, name)
	}
}

// watchOverdraft has holds cut back if they stay above a quota that has been lowered, used up or seen late.
func (s *Gangs) watchOverdraft(name string, ns *namespace) {
	switch {
	case !ns.isOverdrawnIn(ns.held):
		ns.overdrawn.Stop()
	case !ns.overdrawn.Pending():
		ns.overdrawn = s.timers.After(overdraftGrace, func() { s.cutBack(name, ns) })
	}
}

// isOverdrawnIn reports whether more is held than the quota allows, of a resource that a request asks for.
func (ns *namespace) isOverdrawnIn(request resource.List) bool {
	return slices.ContainsFunc(ns.left, func(left resource.Amount) bool {
		asked, _ := request.Get(left.Name)
		held, _ := ns.held.Get(left.Name)
		return asked > 0 && held > left.Value
	})
}

// cutBack drops holds until a namespace's fit its quota, first those of the gang that started last.
// A broken gang keeps its own: the member that it has lost counts against the quota until it has gone.
func (s *Gangs) cutBack(name string, ns *namespace) {
	gangs := slices.DeleteFunc(slices.Clone(s.all), func(g *Gang) bool { return g.phase != Started || g.app.Namespace() != name })
	slices.SortFunc(gangs, func(a, b *Gang) int {
		return cmp.Or(cmp.Compare(b.start.began, a.start.began), cmp.Compare(b.app.Name(), a.app.Name()), cmp.Compare(b.key, a.key))
	})
	for _, g := range gangs {
		for _, role := range g.roles {
			for len(role.standIns) > 0 && ns.isOverdrawnIn(role.standIns[0].pod.Spec().Request) {
				s.drop(role.standIns[len(role.standIns)-1])
			}
		}
	}
}

// SetResourceQuota says what a namespace's ResourceQuotas still allow. With nil there is no limit.
func (s *Gangs) SetResourceQuota(name string, left resource.List) {
	s.changeNamespace(name, func(ns *namespace) {
		ns.left = left
		s.reviewWishes(ns)
	})
}

// ResourceQuotas visits what SetResourceQuota has been told, by namespace.
func (s *Gangs) ResourceQuotas(visit func(namespace string, left resource.List)) {
	for _, name := range slices.Sorted(maps.Keys(s.namespaces)) {
		if left := s.namespaces[name].left; left != nil {
			visit(name, left)
		}
	}
}

// ResourceQuotaRefusal says why a namespace's quota allows no more holds for a request, or returns nil.
func (s *Gangs) ResourceQuotaRefusal(name string, request resource.List) *reason.Reason {
	if ns := s.namespaces[name]; ns != nil {
		return ns.refusal(request)
	}
	return nil
}

// countStandIn counts a stand-in against its namespace if sign is 1, and no longer if sign is -1.
// The lead of a gang that has no room yet does not count.
func (s *Gangs) countStandIn(m *Member, sign int64) {
	if m.gang.phase == Forming && sign > 0 || !m.charged && sign < 0 {
		return
	}
	m.charged = sign > 0
	s.changeNamespace(m.gang.app.Namespace(), func(ns *namespace) {
		ns.held.Add(m.pod.Spec().Request, sign)
		if ns.left != nil {
			s.reviewWishes(ns)
		}
	})
}

func (s *Gangs) reviewWishes(ns *namespace) {
	for _, g := range ns.wanting {
		if allowed := ns.refusal(g.wish.request) == nil; allowed != g.wish.allowed {
			s.list(g)
		}
	}
}

// wishFor says what more a gang would have held, or with nil nothing. It returns why that may not be, or nil.
func (s *Gangs) wishFor(g *Gang, request resource.List) (refusal *reason.Reason) {
	if request == nil && g.wish.request == nil {
		return nil
	}
	s.changeNamespace(g.app.Namespace(), func(ns *namespace) {
		switch {
		case g.wish.request == nil:
			ns.wanting.Add(g, indexOfWish)
		case request == nil:
			ns.wanting.Remove(g, indexOfWish)
		}
		refusal = ns.refusal(request)
	})
	g.wish.request = request
	g.wish.allowed = refusal == nil
	if refusal != nil {
		refusal.Subject = g.app.Namespace()
	}
	return refusal
}

func (ns *namespace) refusal(request resource.List) *reason.Reason {
	for _, left := range ns.left {
		need, _ := request.Get(left.Name)
		held, _ := ns.held.Get(left.Name)
		if need > 0 && need > left.Value-held {
			return &reason.Reason{Kind: reason.ResourceQuota, Resource: left.Name, Need: need, Used: held, Limit: left.Value}
		}
	}
	return nil
}
