package preempt

import (
	"cmp"
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	// In a pool of up to fewNodes every node is compared. Beyond that, the first
	// few that will do are, in the order of their least harmful pods, and more
	// while the best takes more than two pods or gangs.
	fewNodes      = 32
	nodesCompared = 4
	// For a gang, the comparing also ends once it has cost a member its part of a plan's looks at pods, or the least that each has.
	looksPerPlan, looksPerMember = 2048, 128
	// nodesTried is the most nodes that the constraints are asked about for one member.
	nodesTried = 64
)

// option is a node and the victims that make way on it.
type option struct {
	node    *node.Node
	units   []unit
	members int // that it has room for then
	harm
}

// better compares the victims for each member.
func (o *option) better(other *option) bool {
	perMember := o.victims*other.members - other.victims*o.members
	return cmp.Or(o.compareRules(&other.harm), o.compareKinds(&other.harm), perMember, o.compareRest(&other.harm)) < 0
}

// nodeSearch is the look for one member's node.
type nodeSearch struct {
	*attempt
	cohort        *place.Cohort
	member        *ledger.Pod
	unplaced      int // members of the cohort, this one included
	best          option
	found, trials int
	enough        int // the attempt's looks at which the best so far will do
}

// clearNode chooses the node for the first of some members, and lifts the victims there. It returns nil if there is none.
func (t *attempt) clearNode(c *place.Cohort, member *ledger.Pod, members int) *node.Node {
	s := nodeSearch{attempt: t, cohort: c, member: member, unplaced: members, enough: t.looked + max(looksPerPlan/t.request.Members, looksPerMember)}
	clear(t.seen)
	if pinned := c.Spec.Class.Pinned; pinned != "" {
		s.consider(t.ledger.Nodes().Lookup(pinned))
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
	for _, n := range s.emptying {
		if !n.Soon().Fits(s.cohort.Size.Request) {
			continue
		}
		s.consider(n)
		if s.best.node != nil && !s.best.evicts {
			return
		}
	}
	devices := s.wantedDevices()
	if devices == nil || s.ledger.Nodes().Pools[s.pool].Nodes <= fewNodes {
		s.searchFor(s.mayLack())
		if s.best.node == nil && s.leavesOutSlots() && s.ledger.Nodes().Pools[s.pool].OutOfSlots > 0 {
			s.searchWhere((*node.Node).OutOfSlots)
		}
		return
	}
	// Most pods have no device. Evicting those helps only where devices are free, or will be soon.
	if !s.noDeviceVictims {
		s.searchFor(devices)
		s.noDeviceVictims = s.best.node == nil
	}
	if s.best.node == nil {
		s.searchWhere(func(n *node.Node) bool { return n.Free().Fits(devices) || !n.Leaving.Equal(nil) })
	}
}

// leavesOutSlots reports whether candidates are not looked for among the leaves that borrow only pod slots. Nearly every
// leaf does, as few are guaranteed any. It is false unless hardly a node lacks them, and no pod can be in the way of the member's constraints.
func (s *nodeSearch) leavesOutSlots() bool {
	pool := &s.ledger.Nodes().Pools[s.pool]
	return s.wanted.At(resource.Pods) > 0 && s.member.Spec().Class.Fast() && pool.OutOfSlots*fewNodes < pool.Nodes
}

// mayLack is what candidates are looked for.
func (s *nodeSearch) mayLack() resource.Vector {
	if !s.leavesOutSlots() {
		return s.wanted
	}
	lack := slices.Clone(s.wanted)
	lack[resource.Pods] = 0
	return lack
}

// wantedDevices is what the member asks for of the devices that victims may be taken for, or nil.
func (s *nodeSearch) wantedDevices() (devices resource.Vector) {
	for i, asked := range s.cohort.Size.Request {
		if id := resource.ID(i); asked > 0 && s.wanted.At(id) > 0 && s.ledger.Names().IsDevice(id) {
			devices.Set(id, asked)
		}
	}
	return devices
}

// searchFor weighs the nodes that have a candidate for a lack.
func (s *nodeSearch) searchFor(lack resource.Vector) {
	onSuitableNode := func(pod *ledger.Pod) bool { return s.suits(pod.Node()) }
	s.eachCandidate([]int{s.pool}, lack, onSuitableNode, func(u *unit) bool {
		s.consider(u.pod.Node())
		// A gang's member that has a node is soon content with it.
		if s.inVain >= s.sumsAt && (s.best.node == nil || s.request.Members == 1) {
			s.ruleOutNodes()
		}
		return s.trials >= nodesTried || s.goodEnough(u)
	})
}

// searchWhere weighs the nodes that pass a test.
func (s *nodeSearch) searchWhere(test func(*node.Node) bool) {
	const stride = 257 // Each attempt begins elsewhere, so that quick searches do not all see the same nodes.
	for n := range s.ledger.Nodes().From(int(s.number%math.MaxInt32) * stride) {
		s.work.Look(1)
		if !s.useless.Has(n) && test(n) {
			s.consider(n)
		}
		if s.trials >= nodesTried || s.found >= nodesCompared && s.best.breaks == 0 || s.outOfLooks() {
			return
		}
	}
}

// goodEnough reports whether to look no further than a candidate. No later one is of a less harmful kind.
func (s *nodeSearch) goodEnough(last *unit) bool {
	best := &s.best
	if best.node == nil || s.ledger.Nodes().Pools[s.pool].Nodes <= fewNodes || best.breaks > last.breaks || best.wear > max(last.wear, moreWorn-1) {
		return false
	}
	unbeatable := best.victims <= 1 && !best.atIdeal && best.priority <= last.priority && best.owned == last.owned && !best.optedOut && !best.leader && best.wear < worn
	return unbeatable || s.found >= nodesCompared && len(best.units) <= 2 || s.found >= nodesTried || s.request.Members > 1 && s.looked >= s.enough
}

func (s *nodeSearch) admits(n *node.Node) bool {
	return n.Spec != nil && n.Pool == s.pool && s.placer.Admits(s.request, s.cohort, n)
}

// suits reports whether a node would do if all its pods went, and remembers one that would not.
func (s *nodeSearch) suits(n *node.Node) bool {
	if s.admits(n) && n.CouldFit(s.cohort.Size.Request) {
		return true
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
	before := s.looked
	useful := false
	for _, room := range s.needsOn(n) {
		useful = s.weighWay(n, &room) || useful
	}
	if useful {
		s.found++
	} else {
		s.inVain += s.looked - before
		s.useless.Add(n)
	}
}

// weighWay is consider for one way of making room. It reports whether that is open.
func (s *nodeSearch) weighWay(n *node.Node, room *need) bool {
	units, ok := s.makeRoom(n, room)
	if ok && !s.member.Spec().Class.Fast() {
		s.trials++
		units, ok = s.makeWay(n, units)
	}
	s.release(units)
	if !ok {
		return false
	}
	o := option{node: n, units: units, members: 1}
	for i := range units {
		// Nodes are compared by where their queues stand now.
		if u := &units[i]; u.evicts {
			u.distance = s.distance(u.account, u.takenFor)
			o.add(&u.harm)
		}
	}
	if s.unplaced > 1 && s.member.Spec().Class.Fast() {
		free := n.Free().Clone()
		for i := range units {
			free.Give(room.help(&units[i]))
		}
		here := max(1, free.Times(s.cohort.Size.Request, s.unplaced))
		o.members = min(here+s.roomElsewhere(n, units), s.unplaced)
	}
	if s.best.node == nil || o.better(&s.best) {
		s.best = o
	}
	return true
}

// roomElsewhere is how many members would fit on the other nodes that some units' gangs leave.
func (s *nodeSearch) roomElsewhere(n *node.Node, units []unit) (members int) {
	freed := map[*node.Node]resource.Vector{}
	for i := range units {
		for _, pod := range units[i].whole {
			if other := pod.Node(); other != n {
				sum := freed[other]
				sum.Add(pod.Size().Request, 1)
				freed[other] = sum
			}
		}
	}
	for other, sum := range freed {
		if s.admits(other) {
			members += other.Free().With(sum).Times(s.cohort.Size.Request, s.unplaced)
		}
	}
	return members
}

func (s *nodeSearch) needOn(n *node.Node) need {
	request := s.cohort.Size.Request
	room := need{lack: n.Free().Lack(request), counts: func(pod *ledger.Pod) bool { return pod.Node() == n }}
	if s.member.Spec().Class.Fast() {
		room.later.AddTimes(request, s.unplaced-1)
	}
	return room
}

// makeRoom takes units until the member fits on a node.
func (s *nodeSearch) makeRoom(n *node.Node, room *need) (units []unit, ok bool) {
	if s.metCostly && !s.freesEnough(n, room) {
		return nil, false
	}
	lacking := slices.Clone(room.lack)
	for !room.met() {
		u, ok := s.pick(s.ledger.On(n), room)
		if !ok {
			return units, false
		}
		u.takenFor = lacking
		units = append(units, u)
	}
	return s.prune(units, room), true
}

// freesEnough is false if pinned claims and pods that cannot go would keep a need on a node from being met, even if all else went.
// Finding that out by taking them would cost a large gang's size on each of its nodes.
func (t *attempt) freesEnough(n *node.Node, room *need) bool {
	left := need{lack: slices.Clone(room.lack)}
	for _, pod := range t.ledger.On(n) {
		help := room.helpOf(pod)
		if room.part(help) > 0 && t.stays(pod) {
			continue
		}
		left.lack.Add(help, -1)
		for _, claim := range t.evictor.ClaimsChargedTo(pod, t.asked()) {
			if pod.Seat() != nil && !pod.Lifted() && t.isPinned(claim, pod) {
				left.lack.Add(room.helpOfRoom(t.ledger.Measure(claim.Charge).Request, claim.Devices), 1)
			}
		}
	}
	return left.met()
}

// stays reports that no plan of this attempt can take a pod.
func (t *attempt) stays(pod *ledger.Pod) bool {
	if pod.State() != ledger.Running || t.chosen[pod] {
		return false
	}
	if pod.Seat() == nil || !t.open(t.accountOf(pod.Seat().Leaf, pod.Pool())).open {
		return true
	}
	ruling := t.selection.Judge(pod)
	if !ruling.Protected || ruling.Until != 0 {
		return false
	}
	t.findings.note(ruling)
	return true
}

// makeWay adds to the units on a node those that the constraints need gone, as for a port.
func (s *nodeSearch) makeWay(n *node.Node, units []unit) ([]unit, bool) {
	inTheWay, ok := s.inTheWay(n, units)
	if !ok {
		return units, false
	}
	for _, pod := range inTheWay {
		if s.chosen[pod] {
			continue // It goes with its gang.
		}
		var u unit
		if !s.fillInTheWay(&u, pod) {
			return units, false
		}
		u.takenFor = s.wanted
		s.take(&u, 1)
		units = append(units, u)
	}
	return units, true
}

// fillInTheWay is fillUnit for a pod that the constraints may need gone. They need its devices only if they pick the member's.
func (s *nodeSearch) fillInTheWay(u *unit, pod *ledger.Pod) bool {
	if s.member.Spec().PicksDevices {
		return s.fillUnit(u, pod, s.wanted)
	}
	return s.fillUnitToFree(u, pod, s.wanted, nil)
}

// inTheWay returns the pods that must go beside some units, for the constraints to accept the member
// on a node. All that might go are lifted, and put back one by one, the most harmful first.
func (s *nodeSearch) inTheWay(n *node.Node, units []unit) (pods []*ledger.Pod, ok bool) {
	defer s.ledger.Rollback(s.ledger.Mark())
	defer clear(s.wholes) // They may lack members that were lifted.
	defer clear(s.sharings)
	spot := place.Spot{Pod: s.member, Node: n}
	for i := range units {
		s.liftPods(&units[i])
	}
	if s.placer.Accepts(spot) {
		return nil, true
	}
	var others []unit
	for _, pod := range slices.Clone(s.ledger.On(n)) {
		var u unit
		if !pod.Lifted() && s.fillInTheWay(&u, pod) {
			s.liftPods(&u)
			others = append(others, u)
		}
	}
	if len(others) == 0 || !s.placer.Accepts(spot) {
		return nil, false
	}
	slices.SortStableFunc(others, func(a, b unit) int { return b.compare(&a.harm) })
	for i := range others {
		mark := s.ledger.Mark()
		s.restore(&others[i])
		if !s.placer.Accepts(spot) {
			s.ledger.Rollback(mark)
			pods = append(pods, others[i].pod)
		}
	}
	return pods, true
}
