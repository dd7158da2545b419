package view

import (
	"context"
	"fmt"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/estimate"
)

// A forecast is cut short after longestForecast, and is shared for so long that forecasts take at most a tenth of one core.
const (
	forecastShare   = 10
	longestForecast = longestLife / forecastShare
)

// Forecast returns when the waiting applications should start. The engine only gives a copy, which is played beside it.
func (r *Reader) Forecast(ctx context.Context) (*estimate.Forecast, error) {
	return share(ctx, r, "forecast", func(v *visit) *estimate.Forecast {
		if r.HasRival() {
			var waiters []inspect.Waiter
			v.look(func(i inspect.Inspector) { waiters = i.Waiters() })
			return estimate.Without(waiters, time.Now(), estimate.Rival)
		}
		var scene *estimate.Scene
		var record *estimate.Record
		v.lookAtEngine(func(e *core.Engine) {
			record = r.recorder.forecasts
			scene = estimate.Capture(e, time.Now(), record, nil)
		})
		if v.err != nil {
			return nil
		}
		forecast := v.play(scene)
		v.look(func(inspect.Inspector) { record.Note(forecast) })
		return forecast
	})
}

func (v *visit) play(scene *estimate.Scene) *estimate.Forecast {
	ctx, cancel := context.WithTimeout(v.ctx, longestForecast)
	defer cancel()
	defer func(began time.Time) {
		v.leastLife = forecastShare * time.Since(began)
		// The copy is thrown away, so a fault in it need not stop the scheduler.
		if fault := recover(); fault != nil {
			v.err = fmt.Errorf("a forecast failed: %v", fault)
		}
	}(time.Now())
	return scene.Forecast(ctx, estimate.Borrowed(func(pod *ledger.PodSpec) (ratings map[string]node.Rating) {
		v.look(func(i inspect.Inspector) { ratings = i.Ratings(pod) })
		return ratings
	}))
}
