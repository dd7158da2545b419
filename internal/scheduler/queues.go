package scheduler

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/store"
)

// queues follows the ConfigMaps that contain the configuration.
type queues struct {
	configMaps map[string]*v1.ConfigMap
	changed    bool
	config     *queue.Config // in force
	refusal    refusal       // zero while the latest is in force
	mirror     *store.Mirror[store.Config]
}

// observe takes in a change, and reports whether it is of a ConfigMap.
func (q *queues) observe(change watch.Change) bool {
	configMap, ok := change.Latest().(*v1.ConfigMap)
	if !ok {
		return false
	}
	if q.configMaps == nil {
		q.configMaps = map[string]*v1.ConfigMap{}
	}
	q.configMaps[configMap.Name] = configMap
	q.changed = true
	if change.New == nil {
		delete(q.configMaps, configMap.Name)
	}
	return true
}

// loadQueues returns the configuration that the ConfigMaps now give, which is
// the one in force if its text is the same. A refusal is also put on the
// ConfigMap as an event.
func (l *loop) loadQueues() (*queue.Config, error) {
	q := &l.queues
	q.changed = false
	source, err := config.FromNamespace(q.configMaps)
	l.reportUnused(source)
	if err == nil && q.config != nil && bytes.Equal(source.Text, l.lastGood.source.Text) {
		l.lastGood.source = source
		q.refusal = refusal{}
		l.metrics.configOK.Set(1)
		l.shown.recorder.Accepted(time.Now(), source, nil)
		return q.config, nil
	}
	var loaded *config.Loaded
	if err == nil {
		loaded, err = source.Load()
	}
	tell := func(kind, reason, format string, args ...any) {
		if configMap := q.configMaps[source.ConfigMap]; configMap != nil {
			l.events.Eventf(configMap, nil, kind, reason, "Configuring", format, args...)
		}
	}
	if err != nil {
		l.metrics.configOK.Set(0)
		q.refusal = refusal{q.refusal.Or(source, time.Now()), source, err}
		l.shown.recorder.Refused(q.refusal.Time, source, err)
		tell(v1.EventTypeWarning, "ConfigRefused", "%s was refused: %v", source.Key, err)
		return nil, fmt.Errorf("%s in ConfigMap %s/%s does not load:\n%w", source.Key, l.options.Namespace, source.ConfigMap, err)
	}
	q.config = loaded.Config
	q.refusal = refusal{}
	l.lastGood = &goodConfig{source, loaded, time.Now()}
	l.metrics.configOK.Set(1)
	l.shown.recorder.Accepted(l.lastGood.time, source, loaded)
	l.log.Info("Loaded the configuration", "configMap", source.ConfigMap, "builtIn", loaded.Builtin, "queues", loaded.Queues)
	for _, warning := range loaded.Warnings {
		l.log.Warn("The configuration has a warning", "configMap", source.ConfigMap, "warning", warning.String())
	}
	if len(loaded.Warnings) == 0 {
		tell(v1.EventTypeNormal, "ConfigLoaded", "%s is in force, with %d queues.", source.Key, loaded.Queues)
	} else {
		tell(v1.EventTypeWarning, "ConfigLoaded", "%s is in force, with warnings: %s", source.Key, &config.Error{Problems: loaded.Warnings})
	}
	return q.config, nil
}

// reloadQueues applies a new configuration whole, or keeps the last good one.
func (l *loop) reloadQueues() {
	old := l.queues.config
	next, err := l.loadQueues()
	l.storeQueues()
	if err != nil {
		l.log.Error("The last good configuration stays in force", "error", err)
		return
	}
	if next == old {
		return
	}
	l.apply(core.Configured{Config: next})
	l.recallSpending(l.cluster.now)
	if !slices.EqualFunc(old.Pools, next.Pools, func(a, b queue.PoolSpec) bool { return maps.Equal(a.Selector, b.Selector) }) {
		for _, object := range l.cluster.nodes {
			l.warnOfOverlap(object)
		}
	}
}
