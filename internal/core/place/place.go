// Package place puts a gang onto nodes, or finds out why it cannot be, and when it could.
//
// A plan is a trial: each member is booked in the ledger and reserved in the
// constraints before the next is tried, and if one finds no node, all is undone.
package place

import (
	"math/bits"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Placer makes plans. It lasts as long as one configuration does.
type Placer struct {
	// Reservation is the one in force, or nil.
	Reservation *Reservation

	ledger      *ledger.Ledger
	constraints Constraints
	sieves      map[sieveKey]*sieve
	idle        []*sieve
	plan        []Placement
	search      search
	sites       siteStore
	outlook     outlook
	work        int
	wasted      int // nodes that long searches have filtered since a region last got a sieve
}

// The work of plans, in units of one plain decision.
const (
	trialWork    = 128
	nodesPerUnit = 4       // rated or filtered
	errorWork    = 1 << 20 // it may have been a time-out
)

// TakeWork returns the work that plans have done since the last call, beyond that of plain decisions.
func (p *Placer) TakeWork() int {
	work := p.work
	p.work = 0
	return work
}

// New returns a placer.
func New(l *ledger.Ledger, constraints Constraints) *Placer {
	return &Placer{ledger: l, constraints: constraints, sieves: map[sieveKey]*sieve{}}
}

// Placement is one member's part in a plan.
type Placement struct {
	Pod   *ledger.Pod
	Trial Trial          // nil on the fast path, and for a stand-in
	Role  *ledger.Places // of a stand-in
	Lent  bool           // it has reserved room, since it ends in time
}

// Place books every member of a gang on a node of the pools that a verdict
// leaves open, and returns the plan, which is valid until the next call. If any
// member finds no node it books none and returns nil.
func (p *Placer) Place(r *Request, verdict *queue.Verdict) []Placement {
	r.Seat.User.Usage.Prefetch()
	t := try{Placer: p, Request: r, pools: verdict.Pools, partly: verdict.Partly, reach: p.reachOf(r)}
	if t.reach == withheldFirst {
		strict := r.Ask
		strict.Brief = false
		t.lentQuota = r.Seat.Admit(&strict, nil).Promised
	}
	var placed bool
	if r.Members == 1 && r.Require() == "" {
		placed = t.book(nil)
	} else {
		placed = t.cleared() && t.enough() && t.arrange()
	}
	if placed {
		return p.keep()
	}
	// Only now, or undoing the members before it would wake the class.
	if t.refusal != nil {
		t.refusal.Refused()
	}
	return nil
}

// try is one call of Place.
type try struct {
	*Placer
	*Request
	pools, partly uint64
	reach         reach
	lentQuota     bool
	first         int   // the cohort to begin with
	refusal       Trial // the last that found no node
}

// arrange tries the ways of placing a gang that has room, the best first.
func (t *try) arrange() bool {
	declared := t.Roster.Declared
	for _, label := range declared.Prefer {
		if t.inTightest(label, declared.Require) {
			return true
		}
	}
	// The first member's choice would else confine those that must be near it.
	for i := range min(len(t.Cohorts), mostOrders) {
		for _, label := range t.Cohorts[i].Spec.Near {
			if t.inTightest(label, declared.Require) {
				return true
			}
		}
	}
	switch {
	case declared.Require != "":
		if t.inTightest(declared.Require, "") {
			return true
		}
	case t.inAnyOrder(nil):
		return true
	case len(t.Cohorts) > 1 && t.Failed.Stop == nil && t.inAnyOrder(t.tightestNodes):
		return true
	}
	// Where it was promised room it fits for certain, which the ways above may miss.
	return t.Failed.Stop == nil && t.Reservation.For(t.Request) && t.book(t.promisedSites())
}

// inAnyOrder books the gang, in a few orders of its cohorts.
func (t *try) inAnyOrder(sites func() []*site) bool {
	defer func() { t.first = 0 }()
	for t.first = range t.Orders() {
		var among []*site
		if sites != nil {
			among = sites()
		}
		if t.book(among) {
			return true
		}
		if t.Failed.Stop != nil {
			break
		}
	}
	return false
}

// book places all members or none: among some sites, or with nil on any nodes.
func (t *try) book(sites []*site) bool {
	mark := t.ledger.Mark()
	clear(t.plan)
	t.plan = t.plan[:0]
	for i := range t.Cohorts {
		if !t.bookCohort(&t.Cohorts[(t.first+i)%len(t.Cohorts)], sites) {
			t.undo(mark)
			return false
		}
	}
	return true
}

func (t *try) bookCohort(c *Cohort, sites []*site) bool {
	among := rota{sites: sites}
	if t.Members > 1 {
		c.forgetNodes() // They may have been refused for another member's sake.
	}
	for i := range c.Count() {
		pod := t.Member(t.Request, c, i)
		n, trial := t.find(c, pod, &among)
		if n == nil {
			t.Failed, t.fitted = c, i
			return false
		}
		placement := Placement{Pod: pod, Trial: trial, Lent: t.reach == withheldFirst && (n.Reserved() || t.lentQuota)}
		if c.forgetNodes(); pod.Spec.StandIn {
			placement.Role = c.Role
		}
		among.take(n, c.Size.Request)
		t.put(placement, n)
	}
	t.work += c.Count() - 1
	return true
}

func (p *Placer) put(placement Placement, n *node.Node) {
	if p.plan = append(p.plan, placement); placement.Pod.Spec.StandIn {
		p.ledger.Hold(placement.Pod, n)
	} else {
		p.ledger.Bind(placement.Pod, n)
	}
}

// keep returns the plan. A hold is of room alone.
func (p *Placer) keep() []Placement {
	for i := range p.plan {
		if placement := &p.plan[i]; placement.Trial != nil && placement.Pod.Spec.StandIn {
			placement.Trial.Undo()
			placement.Trial = nil
		}
	}
	return p.plan
}

func (p *Placer) undo(mark int) {
	p.ledger.Rollback(mark)
	for i := len(p.plan) - 1; i >= 0; i-- {
		if trial := p.plan[i].Trial; trial != nil {
			trial.Undo()
		}
	}
	p.plan = p.plan[:0]
}

// open returns the pools whose max has room for one more member of a cohort.
func (t *try) open(c *Cohort) uint64 {
	pools := t.pools
	for rest := t.partly; rest != 0; rest &= rest - 1 {
		if pool := bits.TrailingZeros64(rest); t.Seat.FullIn(pool, &queue.Ask{Request: c.Size.Request}, nil) != nil {
			pools &^= 1 << pool
		}
	}
	return pools
}

// cleared reports that no member waits for something of its own, such as a claim.
func (t *try) cleared() bool {
	for i := range t.Cohorts {
		c := &t.Cohorts[i]
		if c.Stop = nil; c.cleared || c.Spec.Class.Fast() || len(c.Pods) == 0 {
			continue
		}
		t.work += trialWork
		_, c.Stop = t.constraints.Begin(c.Spec)
		if c.cleared = c.Stop == nil; c.Stop != nil {
			t.Failed = c
			return false
		}
	}
	return true
}
