package view

import (
	"context"
	"errors"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/usage"
)

// ErrUsageUnread is why there is no usage to show yet.
var ErrUsageUnread = errors.New("the stored usage has not been read yet")

// Meter returns the meter of the engine that the recorder follows. Whoever has read the store opens it.
func (r *Recorder) Meter() *usage.Meter { return r.meter }

// Usage is the books, and how they are dated and priced.
type Usage struct {
	*usage.Books
	queue.Accounting
}

// Usage returns all usage up to now.
func (r *Reader) Usage(ctx context.Context) (Usage, error) {
	u, err := share(ctx, r, "usage", func(v *visit) (u Usage) {
		v.look(func(i inspect.Inspector) {
			if meter := r.recorder.meter; meter.Opened() {
				u = Usage{meter.Books(i.Now()), i.Config().Accounting}
			}
		})
		return u
	})
	if err == nil && u.Books == nil {
		err = ErrUsageUnread
	}
	return u, err
}

// UsageCounters returns the hours that this engine has counted, for the queues that have series.
func (r *Reader) UsageCounters(ctx context.Context) (map[usage.Series]usage.Row, error) {
	return share(ctx, r, "usage counters", func(v *visit) (counters map[usage.Series]usage.Row) {
		v.look(func(i inspect.Inspector) {
			counters = r.recorder.meter.Counters(i.Now(), func(path string) bool { return r.recorder.counts.tallies[path] != nil })
		})
		return counters
	})
}
