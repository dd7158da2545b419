package sim

import (
	"cmp"
	"context"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/estimate"
	"github.com/allot-scheduler/allot/internal/sim/measure"
)

// seer tells each job at its submission when it should start, and scores that. One that is nil does nothing.
type seer struct {
	ctx    context.Context // of the run
	engine *core.Engine
	record *estimate.Record
	score  measure.Score
	fresh  []*job // submitted at this instant
}

func newSeer(ctx context.Context, engine *core.Engine) *seer {
	s := &seer{ctx: ctx, engine: engine, record: estimate.NewRecord()}
	engine.Listen(s.record)
	return s
}

func (s *seer) submitted(j *job) {
	if s != nil {
		s.fresh = append(s.fresh, j)
	}
}

func (s *seer) started(j *job) {
	if s == nil {
		return
	}
	s.score.Start(&j.outcome)
	if j.outcome.Start == j.outcome.Submit {
		j.outcome.Forecast = &measure.Forecast{Likely: j.outcome.Start, Latest: j.outcome.Start}
	}
}

// foretell makes one forecast for the jobs of this instant that still wait. The engine must have settled.
func (s *seer) foretell(now time.Time) {
	if s == nil {
		return
	}
	waiting := map[inspect.Name]*job{}
	for _, j := range s.fresh {
		if !j.outcome.Started && !j.ended {
			waiting[inspect.Name{Namespace: j.namespace, ID: j.identity.ID}] = j
		}
	}
	s.fresh = nil
	if len(waiting) == 0 {
		return
	}
	scene := estimate.Capture(s.engine, now, s.record, func(name inspect.Name) bool { return waiting[name] != nil })
	forecast := scene.Forecast(s.ctx, selectors{})
	s.record.Note(forecast)
	for name, start := range forecast.Starts {
		o := &waiting[name].outcome
		o.Forecast = &measure.Forecast{Place: start.Place, Baseline: o.Submit + s.score.RecentWait()}
		if start.Latest.IsZero() {
			o.Forecast.Unknown = string(cmp.Or(start.Unknown, estimate.TooFar))
		} else {
			o.Forecast.Likely = start.Likely.Sub(epoch)
			o.Forecast.Latest = start.Latest.Sub(epoch)
		}
	}
}
