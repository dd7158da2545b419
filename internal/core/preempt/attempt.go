package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// unitsPerPod is the work of a search for each member and each victim.
const unitsPerPod = 4

const noCohort = -1

// attempt is one try at a plan, under one entitlement.
type attempt struct {
	*Preempter
	entitlement
	request  *place.Request // nil when a queue is brought down to its max
	claimant *queue.Queue
	number   uint64
	limits   place.Limits
	stranded int // the cohort of a member that has found no node, or noCohort
	looked   int

	// The victims so far.
	units      []unit
	selection  *evict.Selection
	chosen     map[*ledger.Pod]bool
	lifted     map[*ledger.Pod]*node.Node
	everLifted []*ledger.Pod // in order, with those that were put back
	liftedFrom map[*ledger.Application]bool
	wholes     map[*gang.Gang]*unit    // what is left of each gang, as far as it has been worked out
	sharings   map[*gang.Gang]*sharing // likewise
	metCostly  bool                    // some candidate has been a large gang, or charged for a shared claim
	reliers    map[*ledger.Pod]int     // how many units rely on each

	// Barred are the pods that earlier attempts have found they may not take, and unfair those that this one has.
	barred map[*ledger.Pod]bool
	unfair []*ledger.Pod

	// The members so far.
	targets []Target
	members []*ledger.Pod        // one for each target
	onNode  map[*node.Node][]int // indexes of targets

	emptying []*node.Node // that pods are leaving
	seen     node.Set     // for the member that is being placed
	useless  node.Set     // to the cohort that is being placed
	// inVain are the looks that weighing useless nodes has cost. At sumsAt, it may pay to rule out the rest by their shortfall.
	inVain, sumsAt int
	// noDeviceVictims says that no pod with devices is left to take for that cohort.
	noDeviceVictims bool
}

func (p *Preempter) newAttempt(r *place.Request, e entitlement) *attempt {
	p.attempts++
	t := &attempt{
		Preempter: p, entitlement: e, request: r, number: p.attempts, stranded: noCohort,
		chosen: map[*ledger.Pod]bool{}, lifted: map[*ledger.Pod]*node.Node{}, liftedFrom: map[*ledger.Application]bool{},
		wholes: map[*gang.Gang]*unit{}, sharings: map[*gang.Gang]*sharing{}, onNode: map[*node.Node][]int{},
	}
	purpose := evict.ForPreemption
	switch rule := e.rule.(type) {
	case *shedding:
		t.claimant = rule.queue
	case *forTenantDaemon:
		t.claimant = p.ledger.Tree().Root // Its own queue's guarantee is safe from it too.
	case *overrun:
		t.claimant = r.Seat.Leaf
		purpose = evict.ForOverrun
	default:
		t.claimant = r.Seat.Leaf
	}
	t.selection = p.evictor.Select(purpose)
	return t
}

// betweenQueues reports whether ideal shares bear on the choice of victims.
func (t *attempt) betweenQueues() bool { return t.claims != nil || t.request == nil }

// plan makes the attempt from one cohort on, and returns the plan with its harm if it succeeds.
func (t *attempt) plan(first int) (plan *Plan, total harm) {
	mark := t.ledger.Mark()
	placed := t.makeQuota() && t.placeAll(first)
	if placed {
		t.spare()
		for i, member := range t.members {
			t.targets[i].Devices = member.Devices()
		}
	}
	t.ledger.Rollback(mark)
	// What was surveyed during the attempt was seen without its victims.
	for _, pod := range t.everLifted {
		if pod.Seat() != nil {
			t.noteUse(pod.Seat().Leaf, pod.Pool())
		}
	}
	if placed && t.fair() && t.proved() {
		plan = t.result()
		for i := range t.units {
			total.add(&t.units[i].harm)
		}
	}
	t.work.Add(unitsPerPod * (len(t.targets) + len(t.units)))
	t.work.Look(t.looked)
	t.findings.looks += t.looked
	return plan, total
}

// makeQuota lifts victims until the gang's quotas admit it.
func (t *attempt) makeQuota() bool {
	r := t.request
	for {
		short := r.Seat.Shortage(&r.Ask, r.Ask.Request, t.ask, t.pool)
		if short == nil {
			t.limits = place.Within(r.Seat.Admit(&r.Ask, nil, nil))
			return t.limits.Pools&(1<<t.pool) != 0
		}
		if !t.cures(short) {
			return false
		}
		units, met := t.freeQuota(short, t.ledger.Leaving())
		for _, u := range units {
			t.lift(u)
		}
		if !met {
			return false
		}
	}
}

// placeAll books every member: where there is room, or else where the least harm makes some.
func (t *attempt) placeAll(first int) bool {
	t.findEmptying()
	for i := range t.request.Cohorts {
		cohort := (first + i) % len(t.request.Cohorts)
		c := &t.request.Cohorts[cohort]
		t.newPass()
		for index := range c.Count() {
			member := t.placer.Member(t.request, c, index)
			n := t.placer.Find(t.request, t.limits, cohort, member)
			if n == nil {
				n = t.clearInAnyPool(c, member, c.Count()-index)
			}
			if n == nil {
				t.stranded = cohort
				return false
			}
			t.ledger.Bind(member, n)
			t.onNode[n] = append(t.onNode[n], len(t.targets))
			t.targets = append(t.targets, Target{Cohort: cohort, Member: index, Node: n})
			t.members = append(t.members, member)
		}
	}
	return true
}

func (t *attempt) findEmptying() {
	var listed node.Set
	for _, pod := range t.ledger.Leaving() {
		if n := pod.Node(); n.Spec != nil && !listed.Has(n) {
			listed.Add(n)
			t.emptying = append(t.emptying, n)
		}
	}
	t.looked += len(t.ledger.Leaving())
}

func (t *attempt) newPass() {
	clear(t.useless)
	t.inVain = 0
	t.sumsAt = leastInVain
	t.noDeviceVictims = false
	t.pass++
}

// clearInAnyPool finds a node for the first of some members, under the entitlement or under one of its others.
func (t *attempt) clearInAnyPool(c *place.Cohort, member *ledger.Pod, members int) *node.Node {
	n := t.clearNode(c, member, members)
	own := t.entitlement
	for _, other := range own.others {
		if n != nil || t.limits.Pools&(1<<other.pool) == 0 || t.request.Seat.FullIn(other.pool, t.placer.WorstOf(c.Spec, c.Size), nil) {
			continue
		}
		t.entitlement = other
		t.findIdeals(t.pool, t.wanted, false)
		t.newPass()
		n = t.clearNode(c, member, members)
		t.newPass()
	}
	t.entitlement = own
	return n
}

// lift makes a unit that has been taken part of the plan.
func (t *attempt) lift(u unit) {
	t.liftPods(&u)
	u.under = new(t.entitlement)
	t.units = append(t.units, u)
}

func (t *attempt) liftPods(u *unit) {
	u.stood = nil
	for _, pod := range u.pods() {
		u.stood = append(u.stood, pod.Standing())
		n := pod.Node()
		if n == nil || n.Spec == nil {
			continue
		}
		t.lifted[pod] = n
		t.everLifted = append(t.everLifted, pod)
		t.liftedFrom[pod.App()] = true
		if remnant, some := u.remnants[pod]; some {
			t.ledger.LiftBut(pod, remnant)
		} else {
			t.ledger.Lift(pod)
		}
	}
}

func (t *attempt) restore(u *unit) {
	for i, pod := range u.pods() {
		t.ledger.Restore(pod, u.stood[i])
	}
}

// fair asks the rule again about the victims that are left, for what each is now
// needed for: in the order in which they were taken, or else the largest last.
func (t *attempt) fair() bool {
	if t.fairInOrder() {
		return true
	}
	whole := t.ledger.Nodes().Pools[t.pool].Capacity
	slices.SortStableFunc(t.units, func(a, b unit) int { return cmp.Compare(a.size.Share(whole), b.size.Share(whole)) })
	return t.fairInOrder()
}

func (t *attempt) fairInOrder() bool {
	t.release(t.units)
	t.unfair = nil
	for i := range t.units {
		u := &t.units[i]
		if u.evicts && (!u.under.covers(u.takenFor) || !u.under.yields(u, u.takenFor)) {
			t.unfair = append(t.unfair, u.pods()...)
		}
		t.take(u, 1)
	}
	return t.unfair == nil
}

// proved places the gang without the victims, volumes and devices included, and undoes that.
func (t *attempt) proved() bool {
	if t.request.Fast() {
		return true
	}
	mark := t.ledger.Mark()
	defer t.placer.Abandon(mark)
	for i := range t.units {
		t.liftPods(&t.units[i])
	}
	spots := make([]place.Spot, len(t.targets))
	for i, target := range t.targets {
		spots[i] = place.Spot{Pod: t.placer.Member(t.request, &t.request.Cohorts[target.Cohort], target.Member), Node: target.Node, Devices: target.Devices}
	}
	plan := t.placer.PlaceAt(spots...)
	for i, placement := range plan {
		t.targets[i].Devices = placement.Pod.Devices()
	}
	return plan != nil
}

// result ends the attempt, and lists its victims.
func (t *attempt) result() *Plan {
	plan := &Plan{Targets: t.targets, Cause: t.cause()}
	t.release(t.units)
	var victims []*ledger.Pod
	for i := range t.units {
		if u := &t.units[i]; u.evicts {
			victims = append(victims, u.pods()...)
		} else {
			plan.Going = append(plan.Going, u.pod)
		}
	}
	plan.Victims = t.selection.Victims(victims)
	return plan
}
