package api

import (
	"time"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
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
