package reserve

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/work"
	"github.com/allot-scheduler/allot/internal/resource"
)

// outlook is the nodes as they will be, for one gang. It counts how many members
// would fit, without changing the ledger. Only for members that other pods can
// rule out is that checked by a trial.
type outlook struct {
	ledger  *ledger.Ledger
	placer  *place.Placer
	request *place.Request
	failure *place.Failure
	pools   uint64
	kinds   []kind
	cost    int // the pods and nodes that it has looked at
	// binding are the reservations whose gangs go first. Crowded is set if they need any node that it has looked at.
	binding node.Withholdings
	own     node.Withholdings // the reservation, and when it began
	began   int64
	crowded bool
	useless node.Set

	sites   map[*node.Node]*site
	byValue map[string]*domain
	domains []*domain
	ready   []*domain // those that have had room for every kind
	// So many pods are supposed to have ended, the last of them at a time.
	ended int
	time  int64
}

// kind is the cohorts that nodes cannot tell apart.
type kind struct {
	*place.Cohort
	count int
}

// site is a node that the gang could use.
type site struct {
	node   *node.Node
	room   node.Room       // that it is supposed to have
	freed  resource.Vector // the part of that which comes from pods that end
	ends   endings         // of those pods
	domain *domain
	key    float64 // while it is sorted
}

// domain is the sites that have one value of the label which the gang requires, or else all sites.
type domain struct {
	sites []*site
	slots []int // the members of each kind that they have room for
	ready bool
}

func newOutlook(l *ledger.Ledger, placer *place.Placer, v *Reservation, binding node.Withholdings) *outlook {
	head := v.line
	o := &outlook{ledger: l, placer: placer, request: head.Request(), failure: head.Failure(), pools: head.Verdict().Pools, binding: binding, own: v.bit(), began: v.began}
	for i := range o.request.Cohorts {
		c := &o.request.Cohorts[i]
		at := slices.IndexFunc(o.kinds, func(k kind) bool {
			return k.Spec.Class.Nodes == c.Spec.Class.Nodes && k.Spec.Class.Pinned == c.Spec.Class.Pinned && k.Size.Request.Equal(c.Size.Request)
		})
		if at < 0 {
			at = len(o.kinds)
			o.kinds = append(o.kinds, kind{Cohort: c})
		}
		o.kinds[at].count += c.Count()
	}
	return o
}

// begin starts afresh, with the room that is free now.
func (o *outlook) begin() {
	o.sites = map[*node.Node]*site{}
	o.byValue = map[string]*domain{}
	o.domains = nil
	o.ready = nil
	o.placer.Nearby(o.request, o.pools, func(n *node.Node) { o.siteOf(n) })
}

// siteOf returns a node's site, which it makes if need be, or nil if the gang has no use for the node.
func (o *outlook) siteOf(n *node.Node) *site {
	if s := o.sites[n]; s != nil {
		return s
	}
	if o.useless.Has(n) {
		return nil
	}
	o.cost++
	if !o.couldUse(n) {
		o.useless.Add(n)
		return nil
	}
	d := o.domainOf(n)
	if d == nil {
		return nil
	}
	s := &site{node: n, room: n.Free().Clone(), domain: d}
	s.room.Take(n.Promised(o.binding), 1)
	o.sites[n] = s
	d.sites = append(d.sites, s)
	o.count(s, 1)
	return s
}

func (o *outlook) couldUse(n *node.Node) bool {
	if n.Spec == nil || o.pools&(1<<n.Pool) == 0 || o.refused(n) {
		return false
	}
	o.crowded = o.crowded || n.Withholds(o.binding)
	lessThanPotential := n.Withholds(o.binding) || n.HasLasting()
	return slices.ContainsFunc(o.kinds, func(k kind) bool {
		fits := n.CouldFit(k.Size.Request) && (!lessThanPotential || o.eventual(n).Fits(k.Size.Request))
		return fits && o.placer.Admits(o.request, k.Cohort, n)
	})
}

// refused reports whether the constraints have refused a node to a lone pod, and more room there would not help.
func (o *outlook) refused(n *node.Node) bool {
	return o.request.Members == 1 && o.failure.Refused(n) && !o.kinds[0].Spec.PicksDevices
}

// eventual is the room that a node will have for the gang at best.
func (o *outlook) eventual(n *node.Node) node.Room {
	room := n.Eventual()
	room.Take(n.Promised(o.binding), 1)
	return room
}

// domainOf returns nil for a node that lacks the label which the gang requires.
func (o *outlook) domainOf(n *node.Node) *domain {
	label := o.request.Require()
	value, has := n.Spec.Labels[label]
	if label != "" && !has {
		return nil
	}
	d := o.byValue[value]
	if d == nil {
		d = &domain{slots: make([]int, len(o.kinds))}
		o.byValue[value] = d
		o.domains = append(o.domains, d)
	}
	return d
}

// slotsIn is how many members of a kind fit in some room of a site's node.
func (o *outlook) slotsIn(k kind, n *node.Node, room node.Room) int {
	slots := room.Times(k.Size.Request, k.count)
	if slots > 0 && len(o.kinds) > 1 && !o.placer.Admits(o.request, k.Cohort, n) {
		return 0
	}
	return slots
}

// count adds a site's room to its domain if sign is 1, and takes it away if sign is -1.
func (o *outlook) count(s *site, sign int) {
	d := s.domain
	ready := sign > 0
	for i, k := range o.kinds {
		d.slots[i] += sign * o.slotsIn(k, s.node, s.room)
		ready = ready && d.slots[i] >= k.count
	}
	if ready && !d.ready {
		d.ready = true
		o.ready = append(o.ready, d)
	}
}

func sortSites(sites []*site, key func(*site) float64) {
	for _, s := range sites {
		s.key = key(s)
	}
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(a.key, b.key) })
}

// settle shares out the gang among some sites, which have their room at a time. It returns nil if the gang does not fit.
func (o *outlook) settle(sites []*site, at int64) *plan {
	needs := o.pack(sites)
	if needs != nil && !o.request.Fast() {
		sites = o.worthATrial(sites)
		needs = o.prove(sites, at)
	}
	if needs == nil {
		return nil
	}
	p := &plan{}
	var ends endings
	for i, need := range needs {
		if len(need) > 0 {
			o.raiseToAllDevices(need, sites[i], at)
			p.shares = append(p.shares, node.Share{Node: sites[i].node, Need: need, Ending: sites[i].freed})
			p.pools |= 1 << sites[i].node.Pool
			ends.join(sites[i].ends)
		}
	}
	p.schedule(at, ends)
	return p
}

// raiseToAllDevices raises a need to all the devices that a site has room for at a time, of each kind that a member picks.
// The trial has shown that those are enough. It cannot tell which of them other work could have.
func (o *outlook) raiseToAllDevices(need resource.Vector, s *site, at int64) {
	for _, c := range o.request.Cohorts {
		if !c.Spec.PicksDevices {
			continue
		}
		room := s.room
		if at == 0 {
			room = o.eventual(s.node)
		}
		for i, lack := range room.Lack(need) {
			if id := resource.ID(i); lack < 0 && c.Size.Request.At(id) > 0 && o.ledger.Names().IsDevice(id) {
				need[id] -= lack
			}
		}
	}
}

// pack fills the sites in order, and returns what the gang needs of each, or nil if they are too few.
func (o *outlook) pack(sites []*site) []resource.Vector {
	o.cost += len(sites)
	needs := make([]resource.Vector, len(sites))
	for _, k := range o.kinds {
		left := k.count
		for i := 0; left > 0; i++ {
			if i == len(sites) {
				return nil
			}
			room := sites[i].room
			if needs[i] != nil {
				room = room.Clone()
				room.Take(needs[i], 1)
			}
			if slots := min(left, o.slotsIn(k, sites[i].node, room)); slots > 0 {
				needs[i].AddTimes(k.Size.Request, slots)
				left -= slots
			}
		}
	}
	return needs
}

// worthATrial returns the first of the sites that have room for a member, and a few times more than the gang needs.
func (o *outlook) worthATrial(sites []*site) []*site {
	sites = slices.DeleteFunc(slices.Clone(sites), func(s *site) bool {
		return !slices.ContainsFunc(o.kinds, func(k kind) bool { return s.room.Fits(k.Size.Request) })
	})
	return sites[:min(len(sites), 4*o.request.Members+64)]
}

// prove is pack with the constraints: it books the gang on trial, without the pods that will have gone.
func (o *outlook) prove(sites []*site, at int64) []resource.Vector {
	mark := o.ledger.Mark()
	defer o.ledger.Rollback(mark)
	among := make([]*place.Site, len(sites))
	for i, s := range sites {
		among[i] = place.NewSite(s.node, s.room)
		for _, pod := range slices.Clone(o.ledger.On(s.node)) {
			if o.goneBy(pod, at) {
				o.ledger.Lift(pod)
				o.cost += work.NodesPerUnit
			}
		}
	}
	o.cost += o.request.Members * work.Trial
	return o.placer.Prove(o.request, o.pools, among)
}
