package place

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/window"
)

// Windows are part of a request's ratings: a node that one keeps it off is refused like one with a taint.
// Time changes a request's bars. It has then lapsed, and its maker calls Rebar before it is tried again.

// windows is what the placer keeps of them.
type windows struct {
	timetable *window.Timetable
	lapsed    []*Request
	barred    int // requests that have any bar
}

// Timetable has the windows of the configuration.
func (p *Placer) Timetable() *window.Timetable { return p.windows.timetable }

// AnyBarred reports whether a window keeps any request off its nodes.
func (p *Placer) AnyBarred() bool { return p.windows.barred > 0 }

// AnyLapsed reports whether TakeLapsed has any.
func (p *Placer) AnyLapsed() bool { return len(p.windows.lapsed) > 0 }

// TakeLapsed returns the requests whose bars may have changed since the last call. Some may have ended since.
func (p *Placer) TakeLapsed() []*Request {
	lapsed := p.windows.lapsed
	p.windows.lapsed = nil
	return lapsed
}

// Rebar brings the bars of a request that has not ended up to date, and reports whether they have changed.
func (p *Placer) Rebar(r *Request) bool {
	before := r.bars()
	p.Release(r)
	p.acquire(r)
	return r.bars() != before
}

func (r *Request) bars() window.Bars { return r.Cohorts[0].bars }

// length is how long the gang should run at most: by its max runtime, or by an estimate that few runs exceed. It is 0 if there is no telling.
func (r *Request) length() time.Duration {
	if !r.Lengths.Proven {
		return r.MaxRuntime
	}
	return min(r.Lengths.Wary, cmp.Or(r.MaxRuntime, r.Lengths.Wary))
}

// barsAt returns the bars of a gang that would start at a time, and when they may change. The administrator's DaemonSets have none.
func (p *Placer) barsAt(r *Request, at time.Time) (window.Bars, time.Time) {
	if p.windows.timetable.Empty() || r.Ask.Daemon {
		return window.Bars{}, time.Time{}
	}
	return p.windows.timetable.Bars(at, r.Seat.Leaf.Path, r.length())
}

// bar gives a request's cohorts their bars, until unbar.
func (p *Placer) bar(r *Request) {
	bars, until := p.barsAt(r, p.timers.Now())
	if !r.delayedTo.IsZero() {
		later, _ := p.barsAt(r, r.delayedTo)
		bars = bars.Then(later)
	}
	for i := range r.Cohorts {
		r.Cohorts[i].bars = bars
	}
	if bars.Any() {
		p.windows.barred++
	}
	if !until.IsZero() {
		r.lapse = p.timers.At(until, func() { p.windows.lapsed = append(p.windows.lapsed, r) })
	}
}

func (p *Placer) unbar(r *Request) {
	r.lapse.Stop()
	if r.bars().Any() {
		p.windows.barred--
	}
}

// rateUnder is rate for a pod with some bars.
func (p *Placer) rateUnder(bars window.Bars, pod *ledger.PodSpec, n *node.Node) node.Rating {
	rating := p.rate(pod, n)
	if rating.Refusal != "" || !bars.Any() {
		return rating
	}
	if spec := p.windows.timetable.Barring(bars, n.Spec); spec != nil {
		return node.Rating{Refusal: spec.Cause()}
	}
	return rating
}

// Barring returns the window that keeps a gang off a node that the cluster has, or nil.
func (p *Placer) Barring(r *Request, n *node.Node) *window.Spec {
	return p.windows.timetable.Barring(r.bars(), n.Spec)
}

// BarredAt reports whether a window would keep a gang off any of some nodes, if it were to start at a time.
func (p *Placer) BarredAt(r *Request, at time.Time, shares []node.Share) bool {
	bars, _ := p.barsAt(r, at)
	return bars.Any() && slices.ContainsFunc(shares, func(share node.Share) bool {
		return share.Node.Spec != nil && p.windows.timetable.Barring(bars, share.Node.Spec) != nil
	})
}

// Delayed derives the request of the same gang, which is also kept off the nodes that it could not start on at a later time.
// It needs a Release of its own.
func (p *Placer) Delayed(r *Request, to time.Time) *Request {
	derived := *r
	derived.Cohorts = slices.Clone(r.Cohorts)
	derived.delayedTo = to
	derived.lapse = nil
	p.acquire(&derived)
	return &derived
}

// Shuts reports whether a window that is open keeps a pod with a seat off a node that the cluster has.
// One that is only near does not: room that a gang has been given stays its own until then.
func (p *Placer) Shuts(pod *ledger.Pod, n *node.Node) bool {
	return !pod.Spec().TrustedDaemon() && p.windows.timetable.Shuts(p.timers.Now(), pod.Seat().Leaf.Path, n.Spec)
}

// unbarred returns the cohort as it would be with no windows.
func (c *Cohort) unbarred() *Cohort {
	if !c.bars.Any() {
		return c
	}
	free := *c
	free.bars = window.Bars{}
	free.rated = c.ratedUnbarred
	return &free
}

// setAside returns the reason of a gang that has found no nodes, if windows are why: they have
// the room that it needs, or all nodes that suit it. Otherwise it returns nil.
func (p *Placer) setAside(r *Request, limits Limits, failure *Failure) *reason.Window {
	if !r.bars().Any() {
		return nil
	}
	free := *r
	free.Cohorts = make([]Cohort, len(r.Cohorts))
	for i := range r.Cohorts {
		free.Cohorts[i] = *r.Cohorts[i].unbarred()
	}
	c := failure.CohortOf(r)
	anyRoom := Limits{Pools: limits.Pools}
	hasAll := p.Suitable(c)&limits.Pools == 0 && p.Conceivable(&free, limits.Pools)
	if !hasAll && (!p.HasRoom(&free, anyRoom, failure) || p.HasRoom(r, anyRoom, failure)) {
		return nil
	}
	return p.firstToEnd(c, limits.Pools)
}

// firstToEnd returns the first to end of the windows that keep a cohort off nodes of some pools, or nil.
func (p *Placer) firstToEnd(c *Cohort, pools uint64) *reason.Window {
	var causes []string
	p.eachRating(c, func(pool int, rating node.Rating, nodes int) {
		if nodes > 0 && pools&(1<<pool) != 0 {
			causes = append(causes, rating.Refusal)
		}
	})
	now := p.timers.Now()
	var first *reason.Window
	for spec, span := range p.windows.timetable.Coming(now) {
		if slices.Contains(causes, spec.Cause()) && (first == nil || span.End.Before(first.End)) {
			first = &reason.Window{Name: spec.Name, Queue: spec.Queue, Start: span.Start, End: span.End, Open: span.Has(now)}
		}
	}
	return first
}
