package api

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/api/scrape"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// forecastOf is nil for an application that does not wait, or began to after the forecast that readers share.
// It is nil too if the forecast has failed, since the rest of an answer is worth having.
func (c *call) forecastOf(app *view.Application) *v1.Forecast {
	if app == nil || len(app.Pending) == 0 {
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
	if app.WaitingPods > 1 && len(app.Gangs) == 0 {
		answer.FirstOf = app.WaitingPods
	}
	return answer
}

// ahead returns the zero time in place of one that has passed.
func (c *call) ahead(t time.Time) time.Time {
	if t.After(c.Moment.Time) {
		return t
	}
	return time.Time{}
}

func (c *call) listReservations() (any, error) {
	pool, err := c.chosenPool()
	return v1.ReservationList{Items: c.reservationsIn(pool)}, err
}

func (c *call) reservationsIn(pool int) []v1.Reservation {
	wanted := keep(c.Moment.Reservations, func(v inspect.Reservation) bool {
		return pool == view.AllPools || slices.Contains(v.Pools, c.Moment.Tree.Pools[pool])
	})
	return convert(wanted, func(v inspect.Reservation) v1.Reservation {
		return v1.Reservation{
			Pod: c.name(view.NameOf(v.First)), Queue: v.Queue, Members: v.Members, Start: c.ahead(v.Start), Likely: v.Likely,
			Room: resources(v.Room), Idle: resources(v.Idle), Nodes: len(v.Nodes), Quota: v.Quota, Overdue: v.Overdue,
		}
	})
}

func collectReservations(s *scrape.Scrape, m *view.Moment) {
	counts := map[string]float64{"nodes": 0, "quota": 0}
	idle := map[string]float64{resource.VCoreName: 0, resource.MemoryName: 0}
	overdue := 0.0
	for _, v := range m.Reservations {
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
