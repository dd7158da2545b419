// Package preempt searches for victims.
//
// An entitlement says what a gang may take, and its rule who gives. An attempt then
// makes the whole plan on trial: it lifts victims off the books, for quota first
// and then for each member's node, and books the members. It puts back every
// victim that the plan can do without, checks the rule again on those that are
// left, and undoes it all. Package reclaim carries out what it returns.
package preempt

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/reserve"
	"github.com/allot-scheduler/allot/internal/core/work"
)

// Preempter makes plans.
type Preempter struct {
	ledger       *ledger.Ledger
	placer       *place.Placer
	reservations *reserve.Reservations
	gangs        *gang.Gangs
	evictor      *evict.Evictor
	work         *work.Meter
	history

	accounts queue.Table[[]account] // by pool
	survey   survey
	findings findings
	sums
	// Each of these numbers the things of one kind.
	attempts, pass uint64
}

// New returns a preempter.
func New(l *ledger.Ledger, placer *place.Placer, reservations *reserve.Reservations, gangs *gang.Gangs, evictor *evict.Evictor, meter *work.Meter) *Preempter {
	return &Preempter{
		ledger: l, placer: placer, reservations: reservations, gangs: gangs, evictor: evictor, work: meter,
		history: newHistory(), survey: survey{number: 1, pools: map[int]*surveyed{}, ideals: map[idealKey]bool{}},
	}
}

// Reset follows a reload. It drops what was worked out for the old queues, and keeps the history.
func (p *Preempter) Reset() {
	p.accounts = queue.Table[[]account]{}
	p.dropSurvey()
}

// Plan is victims, and where a gang goes once they have gone.
type Plan struct {
	Victims []evict.Victim
	// Going are pods that were leaving already, and whose room it needs too.
	Going   []*ledger.Pod
	Targets []Target
	// Cause tells the victims why, after the name of the gang's queue.
	Cause string
}

// Target is the node for one member of one of a request's cohorts.
type Target struct {
	Cohort, Member int
	Node           *node.Node
	Devices        node.Assignment
}

// Found is what has come of a search. It has a Plan, or what stands in the way of one, or it was cut short.
type Found struct {
	Plan     *Plan
	Obstacle *reason.Obstacle
	CutShort bool
	// Excess is how many more pods and queues it has looked at than a quick search may.
	Excess int
}

// A quick search has so many looks, and so many more for each member.
const quickLooks, quickLooksPerMember = 1024, 256

// Plan searches for the least harmful way for a gang to start. Unless it is to be thorough, it is quick.
// It leaves the books as they are. Reservations withhold nothing from it that the caller has not set aside.
func (p *Preempter) Plan(r *place.Request, thorough bool) Found {
	quick := quickLooks + quickLooksPerMember*r.Members
	p.findings = findings{}
	if !thorough {
		p.findings.mostLooks = quick
	}
	defer func() { p.findings = findings{} }()
	var plan *Plan
	for _, e := range p.entitlements(r) {
		if plan == nil {
			p.findIdeals(e.pool, e.wanted, e.balancing)
			plan = p.inBestDomain(r, e)
		}
	}
	found := Found{Plan: plan, CutShort: plan == nil && p.findings.cutShort}
	if thorough {
		found.Excess = max(p.findings.looks-quick, 0)
	}
	if plan != nil {
		p.survey.noteDetour(found.Excess)
	}
	if plan == nil && !found.CutShort {
		found.Obstacle = p.findings.obstacle()
	}
	return found
}

// findings are what the attempts at one plan have come upon.
type findings struct {
	borrower  bool  // a unit that could be taken
	protected bool  // one that the gate has refused, or that is safe since it has returned
	until     int64 // when the first such protection ends by itself, or 0

	// looks are those of the attempts that have ended. They are cut short at mostLooks, unless that is 0.
	looks, mostLooks int
	cutShort         bool
}

// outOfLooks reports whether the attempt must look no further.
func (t *attempt) outOfLooks() bool {
	f := &t.findings
	f.cutShort = f.mostLooks > 0 && f.looks+t.looked >= f.mostLooks
	return f.cutShort
}

func (f *findings) note(ruling evict.Ruling) {
	f.protected = f.protected || ruling.Protected
	if ruling.Until != 0 && (f.until == 0 || ruling.Until < f.until) {
		f.until = ruling.Until
	}
}

func (f *findings) obstacle() *reason.Obstacle {
	switch {
	case f.until != 0:
		return &reason.Obstacle{Kind: reason.ProtectedVictims, Until: time.UnixMicro(f.until)}
	case f.protected:
		return &reason.Obstacle{Kind: reason.ProtectedVictims}
	case f.borrower:
		return &reason.Obstacle{Kind: reason.NoPlacement}
	}
	return &reason.Obstacle{Kind: reason.NoBorrower}
}

// Shed returns the victims that bring a queue down to its max, or as near as they can.
// The last may overshoot, if no choice of them is exact.
func (p *Preempter) Shed(excess *queue.Shortage) []evict.Victim {
	victims, met := p.shed(excess, &shedding{queue: excess.Queue(), exact: true})
	if !met {
		victims, _ = p.shed(excess, &shedding{queue: excess.Queue()})
	}
	return victims
}

func (p *Preempter) shed(excess *queue.Shortage, rule *shedding) (victims []evict.Victim, met bool) {
	t := p.newAttempt(nil, entitlement{rule: rule, wanted: excess.Lack})
	t.units, met = t.freeQuota(excess, nil)
	return t.result().Victims, met
}

// TakeBack returns the plan that starts a gang in place of the pods that overrun on what its reservation has lent, or nil.
func (p *Preempter) TakeBack(r *place.Request) *Plan {
	rule := &overrun{reservations: p.reservations, lender: reserve.LenderFor(r), now: p.ledger.Now()}
	if !p.reservations.AnyLoan(rule.lender, rule.overruns) {
		return nil
	}
	entitlements := p.inEachPool(r)
	for i := range entitlements {
		entitlements[i].rule = rule
	}
	for i, e := range entitlements {
		e.others = entitlements[i+1:]
		if plan := p.inBestDomain(r, e); plan != nil {
			return plan
		}
	}
	return nil
}

// inBestDomain compares a few of the domains that a gang may be confined to, if it requires one.
func (p *Preempter) inBestDomain(r *place.Request, e entitlement) *Plan {
	if r.Require() == "" {
		plan, _ := p.inAnyOrder(r, e)
		return plan
	}
	left := 2
	if p.ledger.Nodes().Pools[e.pool].Nodes <= fewNodes {
		left = fewNodes
	}
	var best *Plan
	var least harm
	for _, domain := range p.domainsFor(r) {
		plan, cost := p.inAnyOrder(r.Confined(domain), e)
		if plan == nil {
			continue
		}
		if best == nil || cost.compare(&least) < 0 {
			best = plan
			least = cost
		}
		left--
		if left == 0 {
			break
		}
	}
	return best
}

// domainsFor returns the domains that could ever hold a gang's first cohort, those with the most free room first.
func (p *Preempter) domainsFor(r *place.Request) []node.Domain {
	var domains []node.Domain
	slots := map[node.Domain]int{}
	first := &r.Cohorts[0]
	for _, group := range p.ledger.Nodes().Domains(r.Require(), "") {
		var now, ever int
		for _, n := range group.Nodes {
			if p.placer.Admits(r, first, n) {
				now += n.Free().Times(first.Size.Request, r.Members)
				ever += n.Potential().Times(first.Size.Request, r.Members)
			}
		}
		if ever >= first.Count() {
			domains = append(domains, group.Domain)
			slots[group.Domain] = now
		}
	}
	slices.SortFunc(domains, func(a, b node.Domain) int { return cmp.Or(slots[b]-slots[a], cmp.Compare(a.Value, b.Value)) })
	return domains
}

func (p *Preempter) inAnyOrder(r *place.Request, e entitlement) (plan *Plan, cost harm) {
	r.InOrders(func(first int) (int, bool) {
		var stranded int
		plan, cost, stranded = p.fairly(r, e, first)
		return stranded, plan != nil || stranded == noCohort
	})
	return plan, cost
}

// fairly makes attempts from one cohort on. A victim that was taken for one resource may turn out to be needed
// only for another, of which it has borrowed nothing. The next attempt then does without it.
func (p *Preempter) fairly(r *place.Request, e entitlement, first int) (plan *Plan, cost harm, stranded int) {
	const mostAttempts = 4
	barred := map[*ledger.Pod]bool{}
	for range mostAttempts {
		t := p.newAttempt(r, e)
		t.barred = barred
		plan, cost = t.plan(first)
		if t.unfair == nil {
			return plan, cost, t.stranded
		}
		for _, pod := range t.unfair {
			barred[pod] = true
		}
	}
	return nil, harm{}, noCohort
}
