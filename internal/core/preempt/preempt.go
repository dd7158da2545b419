// Package preempt decides whom to evict.
//
// A claim says what a gang may take, and its rule who gives. An attempt then
// makes the whole plan on trial: it lifts victims off the books, for quota first
// and then for each member's node, and books the members. It puts back every
// victim that the plan can do without, checks the rule again on those that are
// left, and undoes it all. The engine carries out what it returns.
package preempt

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Facts are what the cluster has said about evictions. They outlast a configuration.
type Facts struct {
	Budgets Budgets
	// Refused has the pods whose eviction was refused a short while ago.
	Refused map[*ledger.Pod]*Refusal
	// LostAt is when each leaf last lost a pod to a plan, by its path.
	LostAt map[string]int64

	evicted  resource.Vector // in this round
	roundEnd int64
}

// Refusal is why a pod could not be evicted.
type Refusal struct {
	Budget bool // which may be broken, as a last resort
}

// Preempter makes plans. It lasts as long as one configuration does.
type Preempter struct {
	ledger         *ledger.Ledger
	placer         *place.Placer
	facts          *Facts
	survey         survey
	donors         []*account
	lifted         map[*ledger.Pod]*node.Node // in the attempt that is under way
	attempts, pass uint64
	work           int
}

// New returns a preempter.
func New(l *ledger.Ledger, placer *place.Placer, facts *Facts) *Preempter {
	return &Preempter{ledger: l, placer: placer, facts: facts, lifted: map[*ledger.Pod]*node.Node{}, survey: survey{map[int][]*account{}, map[idealKey]bool{}}}
}

// Outdate says that usage or demand may have changed.
func (p *Preempter) Outdate() {
	if len(p.survey.leaves)+len(p.survey.ideals) > 0 {
		clear(p.survey.leaves)
		clear(p.survey.ideals)
	}
}

// TakeWork returns the work that has been done since the last call, in units of one plain decision.
func (p *Preempter) TakeWork() int {
	work := p.work
	p.work = 0
	return work
}

// Plan is victims, and where a gang goes once they have gone.
type Plan struct {
	Victims []Victim
	// Going are pods that were leaving already, and whose room it needs too.
	Going []*ledger.Pod
	Seats []Seat
	Cause string
}

// Victim is a pod to evict, or a hold to release.
type Victim struct {
	Pod   *ledger.Pod
	Force bool // it breaks a disruption budget
}

// Seat is the node for one of a cohort's members.
type Seat struct {
	Cohort *place.Cohort
	Index  int
	Node   *node.Node
}

// claim is a right to take room in one pool.
type claim struct {
	rule
	pool int
	ask  resource.Vector // of the members that may use the pool
	// wanted has the resources that it may be short of.
	wanted resource.Vector
	// Quota can be freed only above this queue, or with nil anywhere.
	guarantor *queue.Queue
	// fewest puts the number of victims before their kind.
	fewest, balancing bool
	// others are the claims of the gang's guarantee in other pools, for the members that need those.
	others []claim
}

// Due returns when a gang has waited long enough to preempt. It is false if the gang is not of a kind that does.
func (p *Preempter) Due(r *place.Request) (time.Time, bool) {
	spec, settings := r.Head.Spec, r.Seat.Leaf.Settings()
	switch {
	case r.Ask.Daemon:
		return time.Time{}, true
	case p.ledger.Tree.Config.Preemption.Disabled || spec.StandIn || spec.Meek || r.Roster != nil && r.Roster.Meek,
		r.Seat.Preferred == 0 && settings.Intraqueue == queue.NoIntraqueue:
		return time.Time{}, false
	}
	return time.UnixMicro(spec.Created).Add(cmp.Or(settings.PreemptionDelay, queue.DefaultPreemptionDelay)), true
}

// Awaits returns the queue whose usage must fall before a gang that is due has
// any claim. It is nil if the gang has one, or if other changes may give it one.
func (p *Preempter) Awaits(r *place.Request) *queue.Queue {
	if len(p.claims(r)) > 0 || p.ledger.Tree.Config.Preemption.Balancing {
		return nil
	}
	highest := r.Seat.Leaf
	for pools := r.Seat.Usable & r.Seat.Preferred; pools != 0; pools &= pools - 1 {
		highest = highest.Meet(r.Seat.Leaf.Guarantor(bits.TrailingZeros64(pools)))
	}
	return highest
}

// claims returns a gang's claims, in the order in which they are tried.
func (p *Preempter) claims(r *place.Request) []claim {
	var first, later []claim
	priority, config := r.Head.Spec.Priority, &p.ledger.Tree.Config.Preemption
	if r.Roster != nil {
		priority = r.Roster.Priority
	}
	for pools := r.Seat.Pools(&r.Ask); pools != 0; pools &= pools - 1 {
		c := claim{pool: bits.TrailingZeros64(pools), wanted: r.Ask.Request}
		for i := range r.Cohorts {
			if cohort := &r.Cohorts[i]; p.placer.Suitable(cohort)&(1<<c.pool) != 0 {
				c.ask.AddTimes(cohort.Size.Request, cohort.Count())
			}
		}
		if c.ask == nil {
			continue
		}
		if r.Ask.Daemon {
			c.rule, c.fewest = &forDaemon{priority: priority}, true
			return []claim{c}
		}
		if guaranteed, fits := p.guaranteed(r, c, priority); fits {
			first = append(first, guaranteed)
		} else if config.Balancing && guaranteed.rule != nil && p.balances(r.Seat.Leaf, &guaranteed) {
			later = append(later, guaranteed)
		}
		switch own := (byPriority{app: r.Head.App, priority: priority}); r.Seat.Leaf.Settings().Intraqueue {
		case queue.ByPriority:
			c.rule = &own
		case queue.ByUserLimit:
			c.rule = newByUserLimit(p.ledger, own, r.Ask.Request)
		default:
			continue
		}
		later = append(later, c)
	}
	for i := 1; i < len(first); i++ {
		first[0].others = append(first[0].others, first[i])
	}
	return append(first, later...)
}

// guaranteed returns the claim of a gang's guarantee, and whether the gang fits
// in what is left of that. The claim has no rule if there is none to be made.
func (p *Preempter) guaranteed(r *place.Request, c claim, priority int32) (claim, bool) {
	if c.guarantor, c.wanted = r.Seat.Leaf.Guarantor(c.pool), nil; c.guarantor == nil {
		return c, false
	}
	fits := true
	for i, need := range c.ask {
		id := resource.ID(i)
		if guarantee := c.guarantor.InPool[c.pool].Guarantee.At(id); need > 0 && guarantee > 0 {
			c.wanted.Set(id, need)
			fits = fits && need <= guarantee-c.guarantor.Staying(c.pool, id)
		}
	}
	if short := r.Seat.Shortage(r.Ask.Request, r.Ask.Request, c.ask, c.pool); c.wanted == nil || short != nil && !c.cures(short) {
		return c, false
	}
	c.rule = &reclaim{leaf: r.Seat.Leaf, guarantor: c.guarantor, priority: priority, deadZone: p.ledger.Tree.Config.Preemption.DeadZonePercent}
	return c, fits
}

// balances turns a claim into one on the leaf's ideal share, if the gang fits in that.
func (p *Preempter) balances(leaf *queue.Queue, c *claim) bool {
	p.findIdeals(c.pool, c.wanted, true)
	for i, need := range c.wanted {
		if id := resource.ID(i); need > 0 && need > accountOf(leaf, c.pool).ideals[1].At(id)-leaf.Staying(c.pool, id) {
			return false
		}
	}
	c.balancing, c.rule.(*reclaim).balancing = true, true
	return true
}

// cures reports whether the claim reaches the pods that fill a quota.
func (c *claim) cures(short *queue.Shortage) bool {
	return !c.fewest && (c.guarantor == nil || !short.Limit() && !c.guarantor.Holds(short.Queue))
}

// covers reports whether the claim is on each resource that is lacking.
func (c *claim) covers(lack resource.Vector) bool {
	for id, lacking := range lack {
		if lacking > 0 && c.wanted.At(resource.ID(id)) == 0 {
			return false
		}
	}
	return true
}

// Plan returns the least harmful way that it finds for a gang to start, or nil. It leaves the books as they are.
func (p *Preempter) Plan(r *place.Request) *Plan {
	behind := r.Ask.Behind
	defer func() { r.Ask.Behind = behind }()
	r.Ask.Behind = false // A claim goes before a reservation.
	for _, c := range p.claims(r) {
		p.findIdeals(c.pool, c.wanted, c.balancing)
		if plan := p.inBestDomain(r, c); plan != nil {
			return plan
		}
	}
	return nil
}

// inBestDomain compares a few of the domains that a gang may be confined to, those with the most free room first.
func (p *Preempter) inBestDomain(r *place.Request, c claim) *Plan {
	compared := 2
	if p.ledger.Nodes.Pools[c.pool].Nodes <= fewNodes {
		compared = fewNodes
	}
	if r.Require() == "" {
		plan, _ := p.inAnyOrder(r, c)
		return plan
	}
	type choice struct {
		value string
		slots int
	}
	var choices []choice
	var scratch resource.Vector
	first := &r.Cohorts[0]
	for _, d := range p.ledger.Nodes.Domains(r.Require(), "") {
		var now, ever int
		for _, n := range d.Nodes {
			if scratch = n.Potential(scratch[:0]); p.placer.Admits(r, first, n) {
				now, ever = now+first.Size.Request.Times(n.Free(), r.Members), ever+first.Size.Request.Times(scratch, r.Members)
			}
		}
		if ever >= first.Count() {
			choices = append(choices, choice{d.Value, now})
		}
	}
	slices.SortFunc(choices, func(a, b choice) int { return cmp.Or(b.slots-a.slots, cmp.Compare(a.value, b.value)) })
	var best *Plan
	var least harm
	found := 0
	for _, d := range choices {
		r.Domain = &ledger.Domain{Label: r.Require(), Value: d.value}
		plan, cost := p.inAnyOrder(r, c)
		if r.Domain = nil; plan != nil && (best == nil || cost.compare(&least) < 0) {
			best, least = plan, cost
		}
		if found += oneIf(plan != nil); found == compared {
			break
		}
	}
	return best
}

func (p *Preempter) inAnyOrder(r *place.Request, c claim) (plan *Plan, cost harm) {
	failed := r.Failed
	defer func() { r.Failed = failed }()
	for first := range r.Orders() {
		t := p.attempt(r, c)
		if plan, cost = t.plan(first); plan != nil || !t.stranded {
			break
		}
	}
	return plan, cost
}

// Pace counts a plan against the cap on each round. If the plan must wait, it
// returns until when. The first of a round never does, however large it is.
func (p *Preempter) Pace(plan *Plan) (time.Time, bool) {
	config := &p.ledger.Tree.Config.Preemption
	if config.RoundPercent == 0 || len(plan.Victims) == 0 {
		return time.Time{}, false
	}
	first := p.ledger.Now >= p.facts.roundEnd
	if first {
		p.facts.evicted, p.facts.roundEnd = nil, p.ledger.Now+cmp.Or(config.Round, queue.DefaultRound).Microseconds()
	}
	evicted := slices.Clone(p.facts.evicted)
	for _, v := range plan.Victims {
		evicted.Add(v.Pod.Size.Request, 1)
	}
	if !first && 100*evicted.Share(p.ledger.Tree.Root.Max) > config.RoundPercent {
		return time.UnixMicro(p.facts.roundEnd), true
	}
	p.facts.evicted = evicted
	return time.Time{}, false
}

// Kept records that a plan is being carried out, and reports whether its members are to be marked as Returned.
//
// Queues that are guaranteed different resources each borrow from the other,
// and could take turns for ever. So a pod that preempts soon after its leaf has
// lost one is safe from then on, while its queue is within its guarantee.
func (p *Preempter) Kept(plan *Plan, leaf *queue.Queue) (returned bool) {
	const soon = time.Hour
	lost := p.facts.LostAt[leaf.Path]
	for _, v := range plan.Victims {
		p.facts.LostAt[v.Pod.Seat.Leaf.Path] = p.ledger.Now
	}
	return lost != 0 && p.ledger.Now-lost < soon.Microseconds()
}

// Shed returns the victims that bring a queue nearer to its max.
func (p *Preempter) Shed(excess *queue.Shortage) []Victim {
	t := p.attempt(nil, claim{rule: &shedding{queue: excess.Queue}, wanted: excess.Lack})
	t.claimant = excess.Queue
	units, _ := t.freeQuota(excess, nil)
	t.units = units
	plan := t.result()
	t.release(units)
	return plan.Victims
}

// TakeBack returns the plan that starts a gang in place of the pods that overrun on what its reservation has lent, or nil.
func (p *Preempter) TakeBack(r *place.Request) *Plan {
	rule := &overrun{lender: r.Head.Spec.UID, now: p.ledger.Now}
	found := false
	p.ledger.Ends.Walk(false, func(pod *ledger.Pod) bool {
		found = rule.overruns(pod)
		return found || pod.End > p.ledger.Now
	})
	if !found {
		return nil
	}
	var claims []claim
	for pools := r.Seat.Pools(&r.Ask); pools != 0; pools &= pools - 1 {
		c := claim{rule: rule, pool: bits.TrailingZeros64(pools), wanted: r.Ask.Request}
		for i := range r.Cohorts {
			if cohort := &r.Cohorts[i]; p.placer.Suitable(cohort)&(1<<c.pool) != 0 {
				c.ask.AddTimes(cohort.Size.Request, cohort.Count())
			}
		}
		if c.ask != nil {
			claims = append(claims, c)
		}
	}
	for i, c := range claims {
		c.others = claims[i+1:]
		if plan := p.inBestDomain(r, c); plan != nil {
			return plan
		}
	}
	return nil
}
