package gang

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A namespace's ResourceQuota counts pods that exist, and knows nothing of holds. Room
// is held only for as many missing members as that quota would still let be created.

// namespace is the holds of one namespace, and what its quota allows.
type namespace struct {
	left resource.List // nil for no limit
	held resource.List
	// wanting are the gangs that would have more held. Each is reviewed when the answer to it changes.
	wanting order.Bag[*Gang]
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
	if ns.left == nil && len(ns.wanting) == 0 && !slices.ContainsFunc(ns.held, func(a resource.Amount) bool { return a.Value != 0 }) {
		delete(s.namespaces, name)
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
