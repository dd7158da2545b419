package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/estimate"
	"github.com/allot-scheduler/allot/internal/store"
)

// saveRunsEvery bounds the writes of learned run times. A restart loses those of the jobs that have ended since the last.
const saveRunsEvery = 5 * time.Minute

// runsKeeper is the goroutine that keeps learned run times in the store. No decision waits for it.
type runsKeeper struct {
	loop      *loop
	estimator *estimate.Estimator // to be used on the engine's goroutine only
	record    *store.Record[store.Runs]
	recalled  bool
	saved     int64 // the number of ended jobs that the store knows of
}

// keepRuns has the engine plan by learned run times, which go on from the stored ones, until the context ends.
func (l *loop) keepRuns(ctx context.Context) {
	k := &runsKeeper{loop: l, estimator: estimate.New(), record: store.RunsFormat.In(l.client.CoreV1().ConfigMaps(l.options.Namespace))}
	l.engine.Estimate(k.estimator)
	report := l.reporterOf(store.RunsFormat.ConfigMap)
	l.background.Go(func() {
		for {
			err := k.sync(ctx)
			if errors.Is(err, context.Canceled) {
				return
			}
			report(err)
			pause := saveRunsEvery
			if err != nil {
				pause = checkpointEvery
			}
			if !sleep(ctx, pause) {
				return
			}
		}
	})
}

// sync recalls the stored run times the first time that they can be read, and later saves what has been learnt.
func (k *runsKeeper) sync(ctx context.Context) error {
	stored, err := k.record.Load(ctx)
	if err != nil {
		return err
	}
	if !k.recalled {
		k.recalled = true
		if stored != nil {
			k.loop.inbox.put(core.RunsRecalled{Histories: stored.Histories()})
		}
		return nil
	}
	memory, err := Inspect(ctx, k.loop.Scheduler, func(*core.Engine) estimate.Memory { return k.estimator.Memory() })
	if err != nil || memory.Ended == k.saved {
		return err
	}
	runs := store.NewRuns(memory.Histories())
	if err := k.record.Save(ctx, &runs); err != nil {
		return err
	}
	k.saved = memory.Ended
	return nil
}
