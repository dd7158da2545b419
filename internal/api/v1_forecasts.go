package api

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/api/scrape"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// forecastOf is nil for an application that does not wait, or began to after the forecast that readers share.
// It is nil too if the forecast has failed, since the rest of an answer is worth having.
func (c *call) forecastOf(app *view.Application) *v1.Forecast {
	if app == nil || app.Waiter == nil {
		return nil
	}
	if !c.forecastAsked {
		c.forecastAsked = true
		if forecast, err := c.Views.Forecast(c.Context()); err == nil {
			c.starts = forecast.Starts
		}
	}
	start, known := c.starts[inspect.Name{Namespace: app.Namespace, ID: app.ID}]
	if !known {
		return nil
	}
	answer := &v1.Forecast{
		Place: start.Place, InLine: start.Of, Likely: start.Likely.Round(time.Second).UTC(), Latest: start.Latest.Round(time.Second).UTC(),
		Unknown: string(start.Unknown), Because: start.Unknown.Explanation(),
	}
	if app.Waiting > 1 && len(app.Gangs) == 0 {
		answer.FirstOf = app.Waiting
	}
	return answer
}

// forecastFor is forecastOf the application of the first of some pods that waits. The caller may see them.
func (c *call) forecastFor(pods []inspect.Pod) *v1.Forecast {
	at := slices.IndexFunc(pods, func(p inspect.Pod) bool { return p.Waits() && p.Application != "" })
	if at < 0 {
		return nil
	}
	apps, err := c.Views.Applications(c.Context())
	if err != nil {
		return nil
	}
	return c.forecastOf(apps.Lookup(pods[at].Spec.Namespace, pods[at].Application))
}

// ahead returns the zero time in place of one that has passed.
func ahead(t time.Time) time.Time {
	if t.After(time.Now()) {
		return t
	}
	return time.Time{}
}

// withoutLapsedStart returns a reason that names no start in the past, as one does while the pods in the way overrun.
func withoutLapsedStart(why *reason.Reason) *reason.Reason {
	if ahead(why.Start).Equal(why.Start) {
		return why
	}
	current := *why
	current.Start = time.Time{}
	return &current
}

func (c *call) listReservations() (any, error) {
	summary, err := c.Views.Summary(c.Context())
	if err != nil {
		return nil, err
	}
	list := v1.ReservationList{Items: []v1.Reservation{}}
	for _, v := range summary.Reservations {
		list.Items = append(list.Items, v1.Reservation{
			Pod: c.name(view.NameOf(v.First)), Queue: v.Queue, Members: v.Members, Start: ahead(v.Start), Likely: v.Likely,
			Room: resources(v.Room), Idle: resources(v.Idle), Nodes: len(v.Nodes), Quota: v.Quota, Overdue: v.Overdue,
		})
	}
	return list, nil
}

func collectReservations(s *scrape.Scrape) {
	summary, err := s.Views.Summary(s.Context)
	if err != nil {
		return
	}
	counts := map[string]float64{"nodes": 0, "quota": 0}
	idle := map[string]float64{resource.VCoreName: 0, resource.MemoryName: 0}
	overdue := 0.0
	for _, v := range summary.Reservations {
		if v.Overdue {
			overdue++
		}
		if v.Quota != "" {
			counts["quota"]++
			continue
		}
		counts["nodes"]++
		for _, amount := range v.Idle {
			idle[amount.Name] += inUnits(amount)
		}
	}
	addCount := s.Gauge("allot_reservations", "Reservations in force, by what they gather.", "of")
	for of, count := range counts {
		addCount(count, of)
	}
	s.Gauge("allot_reservations_overdue", "Reservations whose gangs have waited long enough to keep more than their queue's share.")(overdue)
	addIdle := s.Gauge("allot_reservations_idle", "Room on nodes that reservations have gathered. vcore is in cores, memory in bytes.", "resource")
	for name, amount := range idle {
		addIdle(amount, name)
	}
}
