package api

import (
	"cmp"
	"maps"
	"slices"
	"time"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// mostSpans is how many running applications of a lane are named, and how many waiting ones.
const mostSpans = 12

func (c *call) getTimeline() (any, error) {
	pool, err := c.chosenPool()
	if err != nil {
		return nil, err
	}
	if _, err := c.VisibleApplications(); err != nil {
		return nil, err
	}
	inQueue := c.inQueue()
	byQueue := map[string][]*view.Application{}
	seen := map[string]bool{}
	for _, app := range c.Moment.Applications.All {
		if app.Queue != "" && len(app.Pods) > 0 && app.IsIn(pool) && inQueue(app.Queue) {
			byQueue[app.Queue] = append(byQueue[app.Queue], app)
			seen[app.Queue] = seen[app.Queue] || c.Sees(app.Namespace)
		}
	}
	paths := slices.Sorted(maps.Keys(byQueue))
	paths = append(keep(paths, func(path string) bool { return seen[path] }), keep(paths, func(path string) bool { return !seen[path] })...)
	answer := v1.Timeline{Reservations: c.reservationsIn(pool), Windows: c.comingWindows(pool)}
	answer.Paging, answer.Items, err = page(c, paths, func(path string) v1.Lane {
		return v1.Lane{Queue: path, Running: c.runningSpans(byQueue[path], pool), Waiting: c.waitingSpans(byQueue[path], pool)}
	})
	return answer, err
}

func (c *call) comingWindows(pool int) []v1.Window {
	now := c.Moment.Time
	coming := []v1.Window{}
	for _, w := range c.Moment.Windows(pool) {
		for span := w.Next(now); !span.Over(now) && span.Start.Before(now.Add(window.Week)); span = w.Next(span.End) {
			coming = append(coming, windowOf(w, span, now))
			if w.Weekly == nil {
				break
			}
		}
	}
	slices.SortStableFunc(coming, func(a, b v1.Window) int { return a.Start.Compare(b.Start) })
	return coming
}

// nameable splits applications into the first few that the caller may see, and all others.
func (c *call) nameable(apps []*view.Application) (named, others []*view.Application) {
	for _, app := range apps {
		if len(named) < mostSpans && c.Sees(app.Namespace) {
			named = append(named, app)
		} else {
			others = append(others, app)
		}
	}
	return named, others
}

func nameSpan(span *v1.Span, app *view.Application) {
	span.Namespace = app.Namespace
	span.Application = app.ID
	span.Workload = workloadOf(app)
	span.Gangs = gangsOf(app)
}

// compareTimes puts the zero time, which is one that is not known, last.
func compareTimes(a, b time.Time) int {
	if a.IsZero() || b.IsZero() {
		return b.Compare(a)
	}
	return a.Compare(b)
}

func earlier(a, b time.Time) time.Time {
	if compareTimes(a, b) <= 0 {
		return a
	}
	return b
}

func (c *call) runningSpans(apps []*view.Application, pool int) []v1.Span {
	shares := map[*view.Application]float64{}
	capacity := c.Moment.Tree.Root().Max
	for _, app := range apps {
		if f := app.In(pool); f.PlacedPods+f.HeldPods > 0 {
			shares[app] = dominantShare(f.Used, capacity)
		}
	}
	apps = keep(apps, func(app *view.Application) bool {
		_, runs := shares[app]
		return runs
	})
	slices.SortStableFunc(apps, func(a, b *view.Application) int { return cmp.Compare(shares[b], shares[a]) })
	named, others := c.nameable(apps)
	spans := convert(named, func(app *view.Application) v1.Span {
		span := c.runningSpan(pool, app)
		nameSpan(&span, app)
		return span
	})
	slices.SortStableFunc(spans, func(a, b v1.Span) int { return compareTimes(a.End, b.End) })
	if len(others) > 0 {
		rest := c.runningSpan(pool, others...)
		rest.Start = time.Time{}
		spans = append(spans, rest)
	}
	return spans
}

func dominantShare(used, capacity resource.List) (share float64) {
	for _, amount := range used {
		if whole, _ := capacity.Get(amount.Name); whole > 0 {
			share = max(share, float64(amount.Value)/float64(whole))
		}
	}
	return share
}

func (c *call) runningSpan(pool int, apps ...*view.Application) (span v1.Span) {
	var request resource.List
	var likely, declared []int64
	for _, app := range apps {
		for at := range app.Pods {
			if p := &app.Pods[at]; !p.Waits() && (pool == view.AllPools || p.Pool == pool) {
				request.Add(p.Size.List, 1)
				span.Start = earlier(span.Start, time.UnixMicro(p.Began))
				span.FirstEnd = earlier(span.FirstEnd, c.lastEnd(p.Likely))
				likely = append(likely, p.Likely)
				declared = append(declared, p.End)
			}
		}
	}
	span.Pods = len(likely)
	span.Request = resources(request)
	span.End = c.lastEnd(likely...)
	span.DeclaredEnd = c.lastEnd(declared...)
	return span
}

// lastEnd returns the last of some pods' ends, or the zero time if one is not known. One that has passed is due now.
func (c *call) lastEnd(ends ...int64) time.Time {
	if slices.Contains(ends, 0) {
		return time.Time{}
	}
	return time.UnixMicro(max(slices.Max(ends), c.Moment.Time.UnixMicro()))
}

func (c *call) waitingSpans(apps []*view.Application, pool int) []v1.Span {
	apps = keep(apps, func(app *view.Application) bool { return len(app.WaitersIn(pool)) > 0 })
	slices.Reverse(apps) // Of those with no start, the oldest come first.
	starts := make(map[*view.Application]time.Time, len(apps))
	for _, app := range apps {
		if forecast := c.forecastOf(app); forecast != nil {
			starts[app] = forecast.Likely
		}
	}
	slices.SortStableFunc(apps, func(a, b *view.Application) int { return compareTimes(starts[a], starts[b]) })
	named, others := c.nameable(apps)
	spans := convert(named, func(app *view.Application) v1.Span { return c.waitingSpan(app, pool) })
	if len(others) > 0 {
		f := view.FiguresOf(others, pool)
		spans = append(spans, v1.Span{Pods: f.WaitingPods, Request: awaited(f), Start: starts[others[0]]})
	}
	return spans
}

// awaited is what waiting pods ask for, whether or not they have been promised it.
func awaited(f view.Figures) v1.Resources {
	sum := slices.Clone(f.Pending)
	sum.Add(f.Promised, 1)
	return resources(sum)
}

// victimsEnd is when all should have gone that is leaving the nodes on which an application is promised room, or zero.
func (c *call) victimsEnd(app *view.Application) time.Time {
	ends := []int64{c.Moment.Time.UnixMicro()}
	met := map[string]bool{}
	for at := range app.Pods {
		promised := &app.Pods[at]
		n := c.Moment.Nodes.Lookup(promised.Node)
		if !promised.Promised() || n == nil || met[n.Name] {
			continue
		}
		met[n.Name] = true
		for _, p := range c.Moment.PodsOn(n) {
			if p.State == ledger.Leaving {
				ends = append(ends, p.End)
			}
		}
	}
	return c.lastEnd(ends...)
}

func (c *call) waitingSpan(app *view.Application, pool int) v1.Span {
	f := app.In(pool)
	span := v1.Span{Pods: f.WaitingPods, Request: awaited(f), Reason: c.mainReason(app, pool)}
	nameSpan(&span, app)
	if forecast := c.forecastOf(app); forecast != nil {
		span.Start = forecast.Likely
		span.Latest = forecast.Latest
		span.Because = forecast.Because
	}
	if len(f.Pending) == 0 {
		span.Start = c.victimsEnd(app)
	}
	if span.Start.IsZero() {
		return span
	}
	if length := app.WaitersIn(pool)[0].Oldest.Spec.MaxRuntime; length > 0 {
		span.DeclaredEnd = span.Start.Add(length)
	}
	span.End = span.DeclaredEnd
	if app.Typical > 0 {
		span.End = earlier(span.End, span.Start.Add(app.Typical))
	}
	return span
}
