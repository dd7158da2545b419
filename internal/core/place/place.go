// Package place puts a gang onto nodes, or finds out why it cannot be.
//
// A Request and its Limits go in, and a plan or a Failure comes out. A plan is a
// trial: each member is booked in the ledger and reserved in the constraints
// before the next is tried, and if one finds no node, all is undone.
//
// A lone pod is a request with one member. It skips the steps that only arrange several.
package place

import (
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/core/work"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Placer makes plans.
type Placer struct {
	ledger      *ledger.Ledger
	constraints Constraints
	timers      *timer.Queue
	work        *work.Meter
	windows     windows
	ratings     ratingsCache
	lineups     lineups
	learner     learner
	wasted      int // nodes that long searches have filtered since a region was last rated

	// The memory of these is used again by each call.
	plan   Plan
	search search
}

// New returns a placer.
func New(l *ledger.Ledger, constraints Constraints, timers *timer.Queue, meter *work.Meter) *Placer {
	p := &Placer{ledger: l, constraints: constraints, timers: timers, work: meter, learner: learner{byKey: map[tallyKey]*tally{}}}
	p.Reset()
	return p
}

// Reset follows a reload, which ends all requests.
func (p *Placer) Reset() {
	p.ratings = ratingsCache{byKey: map[ratingsKey]*rated{}}
	p.windows = windows{timetable: window.NewTimetable(p.ledger.Config().Windows)}
	p.lineups = lineups{}
	p.wasted = 0
	p.learner.rated = nil
	p.learner.due = 0
}

// Plan is the members of a gang, each booked on its node. It is valid until the next plan is tried.
type Plan []Placement

// Placement is one member's part in a plan.
type Placement struct {
	Pod   *ledger.Pod
	Trial Trial // nil on the fast path, and for a stand-in
	Role  int   // of a stand-in that the plan has made: its index in the declaration
	Lent  bool  // it has reserved room or quota, on the word of its max runtime
}

// Estimated reports whether any member may take more than it is booked with.
func (plan Plan) Estimated() bool {
	return slices.ContainsFunc(plan, func(placement Placement) bool { return placement.Pod.Spec().Worst != nil })
}

// Place books every member of a gang on a node, within some limits. If any member
// finds no node it books none, and returns the failure.
//
// Last is the request's last failure, or nil. What the constraints said then is
// not asked again, so the caller drops it when they wake the class.
func (p *Placer) Place(r *Request, limits Limits, last *Failure) (Plan, *Failure) {
	t := p.newTry(r, limits, last)
	t.lentQuota = limits.borrowsQuota(r)
	if t.place() {
		return p.keep(), nil
	}
	// This comes after the undoing, which would else wake the class at once.
	if t.refusal != nil {
		t.refusal.Refused()
	}
	return nil, new(t.Failure)
}

// try is one call of Place.
type try struct {
	*Placer
	*Request
	Limits
	Failure // as it would be if the try ended now

	// unbooked is what the members so far may take beyond what they are booked with, by pool. It is kept only for pools that are open in part.
	unbooked map[int]resource.Vector

	lentQuota bool
	choosing  bool  // it looks for the best node, and not only for room
	first     int   // the cohort to begin with
	refusal   Trial // the last that found no node
}

func (p *Placer) newTry(r *Request, limits Limits, last *Failure) try {
	t := try{Placer: p, Request: r, Limits: limits}
	if last != nil {
		t.Failure = last.clone()
	}
	if t.memories == nil && !r.Fast() {
		t.memories = make([]memory, len(r.Cohorts))
	}
	return t
}

func (t *try) place() bool {
	if t.Members == 1 && t.Require() == "" {
		return t.book(nil)
	}
	return t.cleared() && t.enough() && t.arrange()
}

// cleared reports that no member waits for something of its own, such as a volume.
func (t *try) cleared() bool {
	t.Stop = nil
	for i := range t.Cohorts {
		c := &t.Cohorts[i]
		if c.Spec.Class.Fast() || len(c.Pods) == 0 || t.memories[i].cleared {
			continue
		}
		_, t.Stop = t.beginTrial(c.Spec)
		t.work.Add(work.Trial + t.constraints.TakeWork()/work.NodesPerUnit)
		if t.Stop != nil {
			t.Cohort = i
			return false
		}
		t.memories[i].cleared = true
	}
	return true
}

// book places all members or none: among some sites, or with nil on any nodes.
func (t *try) book(sites []*Site) bool {
	mark := t.ledger.Mark()
	t.beginPlan()
	t.unbooked = nil
	for i := range t.Cohorts {
		if !t.bookCohort((t.first+i)%len(t.Cohorts), sites) {
			t.Abandon(mark)
			return false
		}
	}
	return true
}

func (t *try) bookCohort(cohort int, sites []*Site) bool {
	c := &t.Cohorts[cohort]
	if sites == nil && c.Packed {
		sites = t.roomiestNodes(c)
	}
	among := rota{sites: sites}
	if t.Members > 1 {
		t.forgetNodes(cohort) // They may have been refused for another member's sake.
	}
	for i := range c.Count() {
		pod := t.Member(t.Request, c, i)
		n, trial := t.find(cohort, pod, &among)
		if n == nil {
			t.Cohort = cohort
			t.Fitted = i
			return false
		}
		t.forgetNodes(cohort)
		among.take(n, c.Size.Request)
		t.noteUnbooked(c, n.Pool)
		lent := n.Withholds(t.OnWord) || t.lentQuota
		t.put(Placement{Pod: pod, Trial: trial, Role: c.Role, Lent: lent}, n)
	}
	t.work.Add(c.Count() - 1)
	return true
}

// open returns the pools whose max has room for one more member of a cohort.
func (t *try) open(c *Cohort) uint64 {
	pools := t.Pools
	for rest := t.Partly; rest != 0; rest &= rest - 1 {
		pool := bits.TrailingZeros64(rest)
		need := slices.Clone(t.unbooked[pool])
		need.Add(t.WorstOf(c.Spec, c.Size), 1)
		if t.Seat.FullIn(pool, need, nil) {
			pools &^= 1 << pool
		}
	}
	return pools
}

func (t *try) noteUnbooked(c *Cohort, pool int) {
	if c.Spec.Worst == nil || t.Partly&(1<<pool) == 0 {
		return
	}
	if t.unbooked == nil {
		t.unbooked = map[int]resource.Vector{}
	}
	sum := t.unbooked[pool]
	sum.Add(t.WorstOf(c.Spec, c.Size), 1)
	sum.Add(c.Size.Request, -1)
	t.unbooked[pool] = sum
}

func (p *Placer) beginPlan() {
	clear(p.plan)
	p.plan = p.plan[:0]
}

// put books a member: on the devices that its trial has reserved, else on those given, else on those that the node chooses.
func (p *Placer) put(placement Placement, n *node.Node, devices ...node.Part) {
	p.plan = append(p.plan, placement)
	if placement.Trial != nil && placement.Trial.Devices() != nil {
		devices = placement.Trial.Devices()
	}
	if placement.Pod.Spec().StandIn {
		p.ledger.Hold(placement.Pod, n, devices...)
	} else {
		p.ledger.Bind(placement.Pod, n, devices...)
	}
}

// keep returns the plan. A hold is of room alone, so stand-ins give their volumes and devices back.
func (p *Placer) keep() Plan {
	for i := range p.plan {
		placement := &p.plan[i]
		if placement.Trial != nil && placement.Pod.Spec().StandIn {
			placement.Trial.Undo()
			placement.Trial = nil
		}
	}
	return p.plan
}

// Abandon undoes the last plan, and all else since a mark in the ledger.
func (p *Placer) Abandon(mark int) {
	p.ledger.Rollback(mark)
	for i := len(p.plan) - 1; i >= 0; i-- {
		if trial := p.plan[i].Trial; trial != nil {
			trial.Undo()
		}
	}
	p.plan = p.plan[:0]
}

// Within returns the limits of a gang that has been admitted to some pools, and from which nothing is withheld.
func Within(verdict queue.Verdict) Limits {
	return Limits{Pools: verdict.Pools, Partly: verdict.Partly}
}
