package place

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Request is a gang that waits, with what failed plans have learnt of it. It
// must not be copied, and ends with Placer.Release.
type Request struct {
	// Head is the gang's oldest member.
	Head *ledger.Pod
	Seat *queue.Seat
	Ask  queue.Ask
	// Cohorts has the members, those that are hardest to place first.
	Cohorts []Cohort
	Members int
	// Failed is the cohort that the last plan failed on.
	Failed *Cohort
	Bound  time.Duration
	// Roster is nil for a lone pod. Domain, if set, is where all members must go.
	Roster *ledger.Roster
	Domain *ledger.Domain

	fitted int // members of Failed that there was room for
	lone   [1]Cohort
}

// Cohort is members of one shape.
type Cohort struct {
	ledger.Cohort
	Memory
}

// Memory is what failed plans have learnt about one shape, so that the next
// does not ask again.
type Memory struct {
	// Stop is set if no node will do whatever room there is.
	Stop *reason.Reason

	sieve   *sieve
	cleared bool     // the constraints have given no Stop since they last woke the class
	refused node.Set // by Trial.Filter
	causes  []reason.Refusal
}

// Constrained reports whether the class must be woken for the memory to change.
func (m *Memory) Constrained() bool { return m.Stop != nil || m.cleared }

// forgetNodes drops what holds only while no pod is placed.
func (m *Memory) forgetNodes() { m.refused, m.causes = nil, nil }

// Init makes the request that of a pod, or of the gang whose roster is given. Lead must follow.
func (p *Placer) Init(r *Request, pod *ledger.Pod, roster *ledger.Roster) {
	spec := pod.Spec
	*r = Request{
		Seat: pod.Seat, Members: 1, Bound: spec.Bound, Roster: roster, Failed: &r.lone[0],
		Ask: queue.Ask{Request: pod.Size.Request, Starts: !pod.App.Started, Driver: spec.Driver, Daemon: spec.Daemon},
	}
	if r.Cohorts, r.lone[0].Size = r.lone[:], pod.Size; roster != nil {
		p.initGang(r)
	} else if pod.Part != nil {
		r.Domain, r.Ask.Urgent = pod.Part.Gang.Domain, pod.Part.Urgent
	}
}

func (p *Placer) initGang(r *Request) {
	parts := &queue.Parts{Smallest: slices.Clone(r.Roster.Cohorts[0].Size.Request)}
	r.Cohorts, r.Members, r.Bound = make([]Cohort, len(r.Roster.Cohorts)), 0, r.Roster.Bound
	r.Ask = queue.Ask{Starts: r.Ask.Starts, Parts: parts}
	for i, c := range r.Roster.Cohorts {
		r.Cohorts[i].Cohort, r.Members = c, r.Members+c.Count()
		r.Ask.Request.AddTimes(c.Size.Request, c.Count())
		parts.Largest.Raise(c.Size.Request)
		if parts.Smallest.Lower(c.Size.Request); c.Spec.Driver && len(c.Pods) > 0 {
			r.Ask.Driver = true
			parts.Drivers.AddTimes(c.Size.Request, len(c.Pods))
		}
	}
	cluster := p.ledger.Tree.Root.Max
	slices.SortStableFunc(r.Cohorts, func(a, b Cohort) int {
		return cmp.Or(
			cmp.Compare(b.Spec.Class.Pinned, a.Spec.Class.Pinned),
			cmp.Compare(b.Size.Request.Share(cluster), a.Size.Request.Share(cluster)))
	})
	r.Failed = &r.Cohorts[0]
}

// Lead gives the request's head, in a slice of one that stays as it is while the request is in use.
func (r *Request) Lead(head []*ledger.Pod) {
	if r.Head = head[0]; r.Roster == nil {
		r.lone[0].Pods, r.lone[0].Spec = head, r.Head.Spec
	}
}

// Smallest is what every member asks for at least.
func (r *Request) Smallest() resource.Sketch {
	if r.Roster == nil {
		return r.lone[0].Size.Sketch
	}
	return r.Ask.Parts.Smallest.Sketch()
}

// Forget drops what the constraints have said.
func (r *Request) Forget() {
	for i := range r.Cohorts {
		r.Cohorts[i].Memory = Memory{sieve: r.Cohorts[i].sieve}
	}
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

// Require is the label in which the members' nodes must agree, if any.
func (r *Request) Require() string {
	if r.Roster == nil {
		return ""
	}
	return r.Roster.Declared.Require
}

// Member returns the record of one of a cohort's members. For one that is missing it makes a stand-in.
func (p *Placer) Member(r *Request, c *Cohort, i int) *ledger.Pod {
	if i < len(c.Pods) {
		return c.Pods[i]
	}
	return p.ledger.StandIn(r.Roster.Gang, c.Spec)
}

const mostOrders = 4

// Orders yields the cohorts to begin with, for as long as each try sets Failed.
// One that found its nodes taken goes first the next time. If it was first
// already it may need another before it, and goes last.
func (r *Request) Orders() iter.Seq[int] {
	return func(yield func(int) bool) {
		for tried := []int{0}; yield(tried[len(tried)-1]) && len(tried) < min(mostOrders, len(r.Cohorts)); {
			next := 0
			for &r.Cohorts[next] != r.Failed {
				next++
			}
			for slices.Contains(tried, next) {
				next = (next + 1) % len(r.Cohorts)
			}
			tried = append(tried, next)
		}
	}
}
