package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// In a pool of up to fewNodes every node is compared. Beyond that, the first
	// few that will do are, in the order of their least harmful pods, and more
	// while the best has over two victims.
	fewNodes      = 32
	nodesCompared = 4
	// nodesTried bounds the nodes that the constraints are asked about for one member.
	nodesTried = 64
)

// option is a node and the victims that make way on it.
type option struct {
	node  *node.Node
	units []unit
	seats int // members that it has room for then
	harm
}

// better compares the victims for each member.
func (o *option) better(other *option) bool {
	return cmp.Or(o.compareRules(&other.harm), o.compareKinds(&other.harm), o.victims*other.seats-other.victims*o.seats, o.compareRest(&other.harm)) < 0
}

// nodeSearch is the look for one member's node.
type nodeSearch struct {
	*attempt
	cohort        *place.Cohort
	member        *ledger.Pod
	best          option
	members       int // of the cohort that are yet to be seated
	found, trials int
}

// clearNode chooses a member's node, and lifts the victims there. It returns nil if there is none.
func (t *attempt) clearNode(c *place.Cohort, member *ledger.Pod, members int) *node.Node {
	s := nodeSearch{attempt: t, cohort: c, member: member, members: members}
	clear(t.seen)
	if pinned := c.Spec.Class.Pinned; pinned != "" {
		s.consider(t.ledger.Nodes.Lookup(pinned))
	} else {
		s.search()
	}
	for _, u := range s.best.units {
		t.take(&u, 1)
		t.lift(u)
	}
	return s.best.node
}

func (s *nodeSearch) search() {
	request := s.cohort.Size.Request
	for _, n := range s.emptying {
		if s.scratch = append(s.scratch[:0], n.Free()...); len(n.Leaving) > 0 {
			s.scratch.Add(n.Leaving, 1)
		}
		if request.FitsIn(s.scratch) {
			if s.consider(n); s.best.node != nil && !s.best.evicts {
				return
			}
		}
	}
	all := s.ledger.Nodes.Pools[s.pool].Nodes <= fewNodes
	s.eachSeed([]int{s.pool}, s.wanted, func(pod *ledger.Pod) bool { return s.suits(pod.Node) }, func(seed *unit) bool {
		s.consider(seed.pod.Node)
		best := &s.best
		if best.node == nil || all || best.breaks > seed.breaks {
			return s.trials >= nodesTried
		}
		// No later seed is of a less harmful kind.
		return best.victims <= 1 && !best.atIdeal && best.priority <= seed.priority && best.owned == seed.owned && !best.reluctant && !best.leader ||
			s.found >= nodesCompared && best.victims <= 2 || s.found >= nodesTried || s.trials >= nodesTried
	})
}

// suits reports whether a node would do if all its pods went, and remembers one that would not.
func (s *nodeSearch) suits(n *node.Node) bool {
	if n.Spec != nil && n.Pool == s.pool && s.placer.Admits(s.Request, s.cohort, n) {
		if s.scratch = n.Potential(s.scratch[:0]); s.cohort.Size.Request.FitsIn(s.scratch) {
			return true
		}
	}
	s.useless.Add(n)
	return false
}

// consider works out the victims on one node, and keeps them if they are the best so far.
func (s *nodeSearch) consider(n *node.Node) {
	if n == nil || s.seen.Has(n) || s.useless.Has(n) || !s.suits(n) {
		return
	}
	s.seen.Add(n)
	units, ok := s.makeRoom(n)
	if ok && !s.member.Spec.Class.Fast() {
		s.trials++
		units, ok = s.makeWay(n, units)
	}
	s.release(units)
	if !ok {
		s.useless.Add(n)
		return
	}
	o, free := option{node: n, units: units, seats: 1}, append(s.scratch[:0], n.Free()...)
	for i := range units {
		// Nodes are compared by where their queues stand now.
		if u := &units[i]; u.evicts {
			u.distance = s.distance(u.account, u.reason)
			o.add(&u.harm)
		}
	}
	if s.members > 1 && s.member.Spec.Class.Fast() {
		for i := range units {
			free.Add((&need{counts: func(pod *ledger.Pod) bool { return pod.Node == n }}).help(&units[i]), 1)
		}
		o.seats = max(1, s.cohort.Size.Request.Times(free, s.members))
	}
	if s.found++; s.best.node == nil || o.better(&s.best) {
		s.best = o
	}
}

// makeRoom takes units until the member fits on a node.
func (s *nodeSearch) makeRoom(n *node.Node) (units []unit, ok bool) {
	room := need{counts: func(pod *ledger.Pod) bool { return pod.Node == n }}
	for i, asked := range s.cohort.Size.Request {
		if id := resource.ID(i); asked > 0 {
			room.lack.Set(id, resource.Sum(asked, -n.Free().At(id)))
		}
	}
	if s.member.Spec.Class.Fast() {
		room.later.AddTimes(s.cohort.Size.Request, s.members-1)
	}
	lacking := slices.Clone(room.lack)
	for _, pod := range s.ledger.On(n) {
		prefetch.Of(pod)
	}
	for _, pod := range s.ledger.On(n) {
		prefetch.Of(pod.Spec)
	}
	for !room.met() {
		u, ok := s.pick(s.ledger.On(n), &room)
		if !ok {
			return units, false
		}
		u.reason = lacking
		units = append(units, u)
	}
	return s.prune(units, &room), true
}

// makeWay adds to the units on a node those that the constraints need gone, as for a port.
func (s *nodeSearch) makeWay(n *node.Node, units []unit) ([]unit, bool) {
	mark, spot := s.ledger.Mark(), place.Spot{Pod: s.member, Node: n}
	undo := func() {
		s.ledger.Rollback(mark)
		clear(s.wholes) // They may lack members that were lifted.
	}
	defer undo()
	for i := range units {
		s.liftPods(&units[i])
	}
	if s.placer.Accepts(spot) {
		return units, true
	}
	// All that might go are lifted, and put back one by one. The rule is then asked about those that must.
	var others []unit
	for _, pod := range slices.Clone(s.ledger.On(n)) {
		var u unit
		if pod.State != ledger.Away && s.unitOf(&u, pod, s.wanted) {
			u.reason = s.wanted
			s.liftPods(&u)
			others = append(others, u)
		}
	}
	if len(others) == 0 || !s.placer.Accepts(spot) {
		return units, false
	}
	slices.SortStableFunc(others, func(a, b unit) int { return b.compare(&a.harm) })
	others = slices.DeleteFunc(others, func(u unit) bool {
		restored := s.ledger.Mark()
		if s.restore(&u); s.placer.Accepts(spot) {
			return true
		}
		s.ledger.Rollback(restored)
		return false
	})
	undo()
	for _, other := range others {
		var u unit
		if other.pod.Chosen {
			continue // with its gang
		}
		if !s.unitOf(&u, other.pod, s.wanted) {
			return units, false
		}
		u.reason = s.wanted
		s.take(&u, 1)
		units = append(units, u)
	}
	return units, true
}
