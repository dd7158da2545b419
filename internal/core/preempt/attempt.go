package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// attempt is one try at a plan, under one claim.
type attempt struct {
	*Preempter
	*place.Request // nil when a queue is brought down to its max
	claim
	claimant *queue.Queue
	number   uint64
	verdict  queue.Verdict
	stranded bool // a member has found no node

	units   []unit
	seats   []Seat
	members []*ledger.Pod // by seat
	onNode  map[*node.Node][]int

	emptying []*node.Node  // that pods are leaving
	evicting []*ledger.Pod // that no budget has counted yet
	seen     node.Set      // for the member that is being placed
	useless  node.Set      // to the cohort that is being placed

	lost       map[*ledger.Places]int
	wholes     map[*ledger.Gang]*unit
	allowances map[*Budget]int
	candidate  unit
	scratch    resource.Vector
	looked     int
}

func (p *Preempter) attempt(r *place.Request, c claim) *attempt {
	p.attempts++
	t := &attempt{Preempter: p, Request: r, claim: c, number: p.attempts, onNode: map[*node.Node][]int{}}
	if r != nil {
		t.claimant = r.Seat.Leaf
	}
	if len(p.facts.Budgets) > 0 {
		t.evicting = slices.DeleteFunc(slices.Clone(p.ledger.Leaving), func(pod *ledger.Pod) bool { return pod.Spec.Deleted != 0 })
	}
	return t
}

// plan makes the attempt from one cohort on, and returns the plan with its harm if it succeeds.
func (t *attempt) plan(first int) (plan *Plan, total harm) {
	mark := t.ledger.Mark()
	placed := t.makeQuota() && t.seatAll(first)
	if placed {
		t.spare()
	}
	t.ledger.Rollback(mark)
	if placed && t.fair() && t.proved() {
		plan = t.result()
		for i := range t.units {
			total.add(&t.units[i].harm)
		}
	}
	t.release(t.units)
	clear(t.lifted)
	t.work += 4*len(t.seats) + 4*len(t.units) + t.looked/16
	return plan, total
}

// makeQuota lifts victims until the gang's quotas admit it.
func (t *attempt) makeQuota() bool {
	for {
		short := t.Seat.Shortage(t.Ask.Request, t.Ask.Request, t.ask, t.pool)
		if short == nil {
			t.verdict = t.Seat.Admit(&t.Ask, nil)
			return t.verdict.Pools&(1<<t.pool) != 0
		}
		if !t.cures(short) {
			return false
		}
		units, met := t.freeQuota(short, t.ledger.Leaving)
		for _, u := range units {
			t.lift(u)
		}
		if !met {
			return false
		}
	}
}

// seatAll books every member: where there is room, or else where the least harm makes some.
func (t *attempt) seatAll(first int) bool {
	var emptying node.Set
	for _, pod := range t.ledger.Leaving {
		if n := pod.Node; n.Spec != nil && !emptying.Has(n) {
			emptying.Add(n)
			t.emptying = append(t.emptying, n)
		}
	}
	t.looked += len(t.ledger.Leaving)
	for i := range t.Cohorts {
		c := &t.Cohorts[(first+i)%len(t.Cohorts)]
		t.newPass()
		for index := range c.Count() {
			member := t.placer.Member(t.Request, c, index)
			n := t.placer.Find(t.Request, &t.verdict, c, member)
			if n == nil {
				n = t.clearInAnyPool(c, member, c.Count()-index)
			}
			if n == nil {
				t.Failed, t.stranded = c, true
				return false
			}
			t.ledger.Bind(member, n)
			t.onNode[n] = append(t.onNode[n], len(t.seats))
			t.seats, t.members = append(t.seats, Seat{c, index, n}), append(t.members, member)
		}
	}
	return true
}

func (t *attempt) newPass() {
	clear(t.useless)
	t.pass++
}

// clearInAnyPool finds a node for the first of some members, under the claim or under one of its others.
func (t *attempt) clearInAnyPool(c *place.Cohort, member *ledger.Pod, members int) *node.Node {
	own := t.claim
	defer func() { t.claim = own }()
	n := t.clearNode(c, member, members)
	for i := 0; n == nil && i < len(own.others); i++ {
		if t.claim = own.others[i]; t.verdict.Pools&(1<<t.pool) != 0 && t.Seat.FullIn(t.pool, &queue.Ask{Request: c.Size.Request}, nil) == nil {
			t.findIdeals(t.pool, t.wanted, false)
			t.newPass()
			n = t.clearNode(c, member, members)
			t.newPass()
		}
	}
	return n
}

// lift makes a unit that has been taken part of the plan.
func (t *attempt) lift(u unit) {
	t.liftPods(&u)
	under := t.claim
	u.claim = &under
	t.units = append(t.units, u)
}

func (t *attempt) liftPods(u *unit) {
	u.stood = nil
	for _, pod := range u.pods() {
		if u.stood = append(u.stood, pod.Standing); pod.Node != nil && pod.Node.Spec != nil {
			t.lifted[pod] = pod.Node
			t.ledger.Lift(pod)
		}
	}
}

func (t *attempt) restore(u *unit) {
	for i, pod := range u.pods() {
		t.ledger.Restore(pod, u.stood[i])
	}
}

// spare puts back each unit that the plan can do without, the most harmful first.
func (t *attempt) spare() {
	order := make([]int, len(t.units))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := &t.units[i], &t.units[j]
		return cmp.Or(compareBools(b.whole != nil, a.whole != nil), b.compare(&a.harm))
	})
	wholes := map[*ledger.Gang]resource.Vector{}
	for _, i := range order {
		u := &t.units[i]
		if u.evicts && u.pod.Part != nil && wholes[u.pod.Part.Gang] != nil {
			u.reason = wholes[u.pod.Part.Gang]
		} else if u.reason = t.needs(u); u.reason == nil {
			t.take(u, -1)
		} else if u.whole != nil {
			wholes[u.pod.Part.Gang] = u.reason
		}
	}
	t.units = slices.DeleteFunc(t.units, func(u unit) bool { return u.reason == nil })
}

// needs returns the resources that the plan needs a unit for. If there are none, it leaves the unit put back.
func (t *attempt) needs(u *unit) resource.Vector {
	mark := t.ledger.Mark()
	t.restore(u)
	var lack resource.Vector
	for _, pod := range u.pods() {
		lack.Raise(t.overdraft(pod.Node))
	}
	var short *queue.Shortage
	for pool := 0; short == nil && pool < len(t.ledger.Tree.Pools); pool++ {
		if slices.ContainsFunc(u.stood, func(s ledger.Standing) bool { return s.Pool == pool }) {
			short = t.Seat.Shortage(t.Ask.Request, nil, nil, pool)
		}
	}
	if short != nil {
		lack.Raise(short.Lack)
	} else if lack == nil || len(t.units) > 1 {
		if seats := t.reseat(u); seats != nil && t.accepted() {
			t.keepSeats(seats)
			return nil
		}
	}
	if t.ledger.Rollback(mark); lack == nil {
		return u.claim.wanted
	}
	return lack
}

// overdraft is what a node lacks of the resources that the members there ask for, or nil.
func (t *attempt) overdraft(n *node.Node) (lack resource.Vector) {
	for _, at := range t.onNode[n] {
		for i, asked := range t.members[at].Size.Request {
			if id := resource.ID(i); asked > 0 && t.members[at].Node == n && n.Free().At(id) < 0 {
				lack.Set(id, -n.Free().At(id))
			}
		}
	}
	return lack
}

// reseat moves the members that a unit which was put back displaces to room
// that others free, and returns the seats as they then are, or nil.
func (t *attempt) reseat(u *unit) []Seat {
	seats, copied := t.seats, false
	for _, pod := range u.pods() {
		for _, at := range t.onNode[pod.Node] {
			if t.overdraft(pod.Node) == nil {
				break
			}
			member := t.members[at]
			t.ledger.Unbind(member)
			n := t.placer.Find(t.Request, &t.verdict, seats[at].Cohort, member)
			if n == nil {
				return nil
			}
			if t.ledger.Bind(member, n); !copied {
				seats, copied = slices.Clone(seats), true
			}
			seats[at].Node = n
		}
	}
	return seats
}

func (t *attempt) keepSeats(seats []Seat) {
	if &seats[0] == &t.seats[0] {
		return
	}
	t.seats = seats
	clear(t.onNode)
	for at, seat := range seats {
		t.onNode[seat.Node] = append(t.onNode[seat.Node], at)
	}
}

// accepted reports whether the constraints let each member be where it is, after those before it.
func (t *attempt) accepted() bool {
	if t.Fast() {
		return true
	}
	mark := t.ledger.Mark()
	defer t.ledger.Rollback(mark)
	spots := make([]place.Spot, len(t.members))
	for i, member := range t.members {
		spots[i] = place.Spot{Pod: member, Node: member.Node}
		t.ledger.Unbind(member)
	}
	for _, spot := range spots {
		if !t.placer.Accepts(spot) {
			return false
		}
		t.ledger.Bind(spot.Pod, spot.Node)
	}
	return true
}

// fair asks the rule again about the victims that are left, for what each is now
// needed for: in the order in which they were taken, or else the largest last.
func (t *attempt) fair() bool {
	inOrder := func() bool {
		t.release(t.units)
		fair := true
		for i := range t.units {
			u := &t.units[i]
			fair = fair && (!u.evicts || u.claim.covers(u.reason) && u.claim.yields(u, u.reason))
			t.take(u, 1)
		}
		return fair
	}
	if inOrder() {
		return true
	}
	whole := t.ledger.Nodes.Pools[t.pool].Capacity
	slices.SortStableFunc(t.units, func(a, b unit) int { return cmp.Compare(a.size.Share(whole), b.size.Share(whole)) })
	return inOrder()
}

// proved places the gang without the victims, volumes and devices included.
func (t *attempt) proved() bool {
	if t.Fast() {
		return true
	}
	mark := t.ledger.Mark()
	for i := range t.units {
		t.liftPods(&t.units[i])
	}
	spots := make([]place.Spot, len(t.seats))
	for i, seat := range t.seats {
		spots[i] = place.Spot{Pod: t.placer.Member(t.Request, seat.Cohort, seat.Index), Node: seat.Node}
	}
	proved := t.placer.PlaceAt(spots) != nil
	t.placer.Abandon(mark)
	return proved
}

// result lists the victims, and which of them a budget forbids.
func (t *attempt) result() *Plan {
	plan := &Plan{Seats: t.seats, Cause: t.cause()}
	t.release(t.units)
	spent := map[*Budget]int{}
	for i := range t.units {
		for _, pod := range t.units[i].pods() {
			if t.units[i].evicts {
				plan.Victims = append(plan.Victims, Victim{pod, t.breaks(pod, spent) || t.facts.Refused[pod] != nil})
			} else {
				plan.Going = append(plan.Going, pod)
			}
		}
	}
	for i := range t.units {
		t.take(&t.units[i], 1)
	}
	return plan
}
