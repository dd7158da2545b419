package scheduler

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/store"
)

// recallPause is the time between attempts to read the store, when nothing can be scheduled without it.
const recallPause = time.Second

// goodConfig is a configuration that has loaded. It outlives a loop, and in the
// store a process, so that a ConfigMap that is refused stops neither a
// takeover, a rebuild nor a restart.
type goodConfig struct {
	source config.Source
	loaded *config.Loaded
	time   time.Time
}

// refusal is the latest configuration, while that does not load.
type refusal struct {
	store.Refusal
	source config.Source
	err    error
}

func (l *loop) configRecord() *store.Record[store.Config] {
	return store.ConfigFormat.In(l.client.CoreV1().ConfigMaps(l.options.Namespace))
}

// firstQueues returns the configuration that a leader's loop begins with. From
// then on, until the context ends, the one in force is kept in the store.
func (l *loop) firstQueues(ctx context.Context) (*queue.Config, error) {
	if _, refused := l.loadQueues(); refused != nil {
		if err := l.fallBack(ctx); err != nil {
			return nil, fmt.Errorf("%w\nNo earlier configuration can stand in: %w", refused, err)
		}
		l.log.Error("The last good configuration stays in force", "loaded", l.lastGood.time, "error", refused)
	}
	mirror := store.NewMirror(l.configRecord())
	l.queues.mirror = mirror
	l.storeQueues()
	l.background.Go(func() { mirror.Run(ctx, l.reporterOf(store.ConfigFormat.ConfigMap)) })
	return l.queues.config, nil
}

// fallBack puts in force the later of the stored configuration and the one that this process has seen.
func (l *loop) fallBack(ctx context.Context) error {
	q := &l.queues
	stored, err := l.recall(ctx)
	var loaded *config.Loaded
	if err == nil {
		loaded, err = stored.StandIn(q.configMaps)
	}
	seen := l.lastGood
	switch {
	case err != nil && seen == nil:
		return err
	case err != nil:
		l.log.Warn("The store has no configuration to go by, so this replica's own holds", "error", err)
	case seen == nil || !seen.time.After(stored.AsOf()) || bytes.Equal(seen.source.Text, stored.Text):
		l.lastGood = &goodConfig{stored.Source(), loaded, stored.Loaded}
		q.refusal.Refusal = stored.Refused.Or(q.refusal.source, q.refusal.Time)
	}
	good := l.lastGood
	q.config = good.loaded.Config
	l.shown.recorder.Accepted(good.time, good.source, good.loaded)
	l.shown.recorder.Refused(q.refusal.Time, q.refusal.source, q.refusal.err)
	return nil
}

// recall reads the store. It outwaits a passing fault only if this process has seen no good configuration.
func (l *loop) recall(ctx context.Context) (*store.Config, error) {
	for {
		stored, err := l.configRecord().Load(ctx)
		if err == nil || store.Lasting(err) || l.lastGood != nil {
			return stored, err
		}
		l.log.Warn("The last good configuration could not be read yet", "error", err)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(recallPause):
		}
	}
}

// storeQueues has the configuration in force stored, with the refusal of a later one.
func (l *loop) storeQueues() {
	q := &l.queues
	q.mirror.Set(store.NewConfig(l.lastGood.source, l.lastGood.time, q.refusal.Refusal, q.configMaps))
}

// reporterOf returns what tells of the attempts to write a record. It logs a fault once, however long that lasts.
func (l *loop) reporterOf(configMap string) func(error) {
	current := l.metrics.storeCurrent.WithLabelValues(configMap)
	fault := ""
	return func(err error) {
		if err == nil {
			current.Set(1)
			fault = ""
			return
		}
		current.Set(0)
		if err.Error() != fault {
			fault = err.Error()
			l.log.Warn("The store is not kept up to date. Scheduling goes on; see allot doctor", "error", err)
		}
	}
}
