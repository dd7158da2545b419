package place

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Cohort is members of a gang that have one shape.
type Cohort struct {
	Spec *ledger.PodSpec // of any of them
	Size *ledger.Size
	Pods []*ledger.Pod
	// Missing counts more members that do not exist yet. Role is the index of theirs in the declaration.
	Missing, Role int
	Unevictable   bool
	// Packed says that the members only stand for an amount. They are put on as few nodes as can be.
	Packed bool

	// These are set while it is in a request. One that is pinned has no ratings, and one with no bars only the first.
	bars                 window.Bars
	rated, ratedUnbarred *rated
}

// Count is the number of members.
func (c *Cohort) Count() int { return len(c.Pods) + c.Missing }

// Roster is the members with which a gang would start. It is not changed once made.
type Roster struct {
	Gang          *ledger.GangSpec
	Cohorts       []Cohort
	Priority      int32         // the highest
	MaxRuntime    time.Duration // the longest; 0 if any is not known
	BudgetRuntime time.Duration // the same for budgets, where missing members leave it as it is
	NeverPreempts bool          // any member says so
}

// Like reports whether nothing but their names and ages tells two gangs apart. It is false unless all members take the fast path.
func (r *Roster) Like(other *Roster) bool {
	x, y := r.Gang.Declaration, other.Gang.Declaration
	if x.Require != y.Require || !slices.Equal(x.Prefer, y.Prefer) || r.NeverPreempts != other.NeverPreempts || r.BudgetRuntime != other.BudgetRuntime {
		return false
	}
	return slices.EqualFunc(r.Cohorts, other.Cohorts, func(a, b Cohort) bool {
		sameShape := a.Spec.Class == b.Spec.Class && a.Spec.Class.Fast() && slices.Equal(a.Size.List, b.Size.List) && a.Size.Request.Equal(b.Size.Request)
		return sameShape && len(a.Pods) == len(b.Pods) && a.Missing == b.Missing && a.Spec.Driver == b.Spec.Driver && a.Unevictable == b.Unevictable && a.Packed == b.Packed
	})
}

// Terms are what a waiting pod's gang asks of its placement. They are zero for a pod that is in none.
type Terms struct {
	// Roster is set while the pod waits to start with others.
	Roster *Roster
	// Domain, if set, is where the gang's other members are.
	Domain *node.Domain
	// Urgent is set while a gang that has started waits for the pod.
	Urgent bool
}

// Request is a gang or a lone pod that waits. Only its maker changes it, and only by SetFirst and Rebar.
type Request struct {
	// First is the oldest member.
	First *ledger.Pod
	Seat  *queue.Seat
	Ask   queue.Ask
	// least is the room that all members need. The quota in Ask is more, if any has a Worst.
	least resource.Vector
	// Cohorts has the members, those that are hardest to place first.
	Cohorts    []Cohort
	Members    int
	MaxRuntime time.Duration
	Lengths    ledger.Lengths
	// Roster is nil for a lone pod. Domain, if set, is where all members must go.
	Roster *Roster
	Domain *node.Domain

	lapse     *timer.Timer // for when its bars may change
	delayedTo time.Time    // zero unless Delayed has made it
}

// NewRequest returns the request of a waiting pod, or of the gang that it waits
// with. The ratings of nodes for it are kept until Release.
func (p *Placer) NewRequest(first *ledger.Pod, terms Terms) *Request {
	var r *Request
	if terms.Roster != nil {
		r = p.requestOfGang(terms.Roster)
	} else {
		r = p.requestOfPod(first, terms)
	}
	r.First = first
	r.Seat = first.Seat()
	r.Lengths = first.App().Lengths()
	r.Ask.MaxRuntime = r.MaxRuntime
	r.Ask.Starts = !first.App().Started()
	p.acquire(r)
	return r
}

// acquire gives a request its bars and its ratings.
func (p *Placer) acquire(r *Request) {
	p.bar(r)
	for i := range r.Cohorts {
		c := &r.Cohorts[i]
		if c.Spec.Class.Pinned != "" {
			continue
		}
		c.rated = p.ratings.acquire(ratingsKey{class: c.Spec.Class.Nodes, bars: c.bars})
		c.ratedUnbarred = nil
		if c.bars.Any() {
			c.ratedUnbarred = p.ratings.acquire(ratingsKey{class: c.Spec.Class.Nodes})
		}
	}
}

// Release ends a request, and all that were derived from it.
func (p *Placer) Release(r *Request) {
	p.unbar(r)
	for i := range r.Cohorts {
		p.ratings.release(r.Cohorts[i].rated, p.ledger.Nodes())
		p.ratings.release(r.Cohorts[i].ratedUnbarred, p.ledger.Nodes())
	}
}

// WorstOf is what quotas must have room for, for a pod of a size.
func (p *Placer) WorstOf(spec *ledger.PodSpec, size *ledger.Size) resource.Vector {
	if spec.Worst == nil {
		return size.Request
	}
	return p.ledger.Measure(spec.Worst).Request
}

func (p *Placer) requestOfPod(pod *ledger.Pod, terms Terms) *Request {
	spec := pod.Spec()
	ask := queue.Ask{Request: p.WorstOf(spec, pod.Size()), Driver: spec.Driver, Daemon: spec.TrustedDaemon(), Urgent: terms.Urgent}
	if !spec.StandIn {
		ask.BudgetRuntime = pod.BudgetRuntime()
	}
	if pod.Unevictable() {
		ask.Unevictable = ask.Request
	}
	return &Request{
		Ask:        ask,
		least:      pod.Size().Request,
		Cohorts:    []Cohort{{Spec: spec, Size: pod.Size(), Pods: []*ledger.Pod{pod}}},
		Members:    1,
		MaxRuntime: pod.MaxRuntime(),
		Domain:     terms.Domain,
	}
}

func (p *Placer) requestOfGang(roster *Roster) *Request {
	parts := &queue.Parts{Smallest: slices.Clone(roster.Cohorts[0].Size.Request)}
	r := &Request{Ask: queue.Ask{Parts: parts, BudgetRuntime: roster.BudgetRuntime}, Cohorts: slices.Clone(roster.Cohorts), MaxRuntime: roster.MaxRuntime, Roster: roster}
	for _, c := range r.Cohorts {
		r.Members += c.Count()
		worst := p.WorstOf(c.Spec, c.Size)
		r.least.AddTimes(c.Size.Request, c.Count())
		r.Ask.Request.AddTimes(worst, c.Count())
		if c.Unevictable {
			r.Ask.Unevictable.AddTimes(worst, c.Count())
		}
		parts.Largest.Raise(worst)
		parts.Smallest.Lower(c.Size.Request)
		if c.Spec.Driver && len(c.Pods) > 0 {
			r.Ask.Driver = true
			parts.Drivers.AddTimes(c.Size.Request, len(c.Pods))
		}
	}
	cluster := p.ledger.Tree().Root.Max
	slices.SortStableFunc(r.Cohorts, func(a, b Cohort) int {
		if a.Spec.PlacedFirst != b.Spec.PlacedFirst {
			return firstIf(a.Spec.PlacedFirst)
		}
		return cmp.Or(
			cmp.Compare(b.Spec.Class.Pinned, a.Spec.Class.Pinned),
			cmp.Compare(b.Size.Request.Share(cluster), a.Size.Request.Share(cluster)))
	})
	return r
}

func firstIf(holds bool) int {
	if holds {
		return -1
	}
	return 1
}

// SetFirst makes the request that of another pod of the same shape and seat, or gives its gang another first member.
func (r *Request) SetFirst(first *ledger.Pod) {
	r.First = first
	if r.Roster == nil {
		r.Cohorts[0].Pods[0] = first
	}
}

// Confined derives the request of the same gang, kept to one domain.
func (r *Request) Confined(domain node.Domain) *Request {
	derived := *r
	derived.Domain = &domain
	return &derived
}

// Smallest is what every member asks for at least.
func (r *Request) Smallest() resource.Sketch {
	if r.Roster == nil {
		return r.Cohorts[0].Size.Sketch
	}
	return r.Ask.Parts.Smallest.Sketch()
}

// Pods is the number of members without those that only stand for an amount.
func (r *Request) Pods() int {
	pods := r.Members
	for i := range r.Cohorts {
		if c := &r.Cohorts[i]; c.Packed {
			pods -= c.Count()
		}
	}
	return pods
}

// Fast reports whether all members take the fast path.
func (r *Request) Fast() bool {
	for i := range r.Cohorts {
		if !r.Cohorts[i].Spec.Class.Fast() {
			return false
		}
	}
	return true
}

// Priority is the highest of the members'.
func (r *Request) Priority() int32 {
	if r.Roster == nil {
		return r.First.Spec().Priority
	}
	return r.Roster.Priority
}

// Require is the label in which the members' nodes must agree, if any.
func (r *Request) Require() string {
	if r.Roster == nil {
		return ""
	}
	return r.Roster.Gang.Declaration.Require
}

// Member returns the record of one of a cohort's members. For one that is missing it makes a stand-in.
func (p *Placer) Member(r *Request, c *Cohort, i int) *ledger.Pod {
	if i < len(c.Pods) {
		return c.Pods[i]
	}
	return p.ledger.StandIn(r.First.App(), r.Roster.Gang, c.Spec)
}

const mostOrders = 4

// InOrders calls try with a few cohorts to begin with, until it has had enough.
// Try returns the cohort that it has failed on. That one found its nodes taken, so it
// goes first the next time. If it has gone first already, the one after it does.
func (r *Request) InOrders(try func(first int) (failed int, enough bool)) {
	var tried []int
	for first := 0; ; {
		failed, enough := try(first)
		tried = append(tried, first)
		if enough || len(tried) == min(mostOrders, len(r.Cohorts)) {
			return
		}
		first = failed
		for slices.Contains(tried, first) {
			first = (first + 1) % len(r.Cohorts)
		}
	}
}
