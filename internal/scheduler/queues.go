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
)

// queues follows the ConfigMaps that contain the configuration.
type queues struct {
	configMaps map[string]*v1.ConfigMap
	changed    bool
	// The configuration in force, and its text.
	config *queue.Config
	text   []byte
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

// goodConfig is a configuration that has loaded. It outlives a loop, so that
// a ConfigMap that is refused stops neither a takeover nor a rebuild.
type goodConfig struct {
	source config.Source
	loaded *config.Loaded
}

func sourceOf(configMaps map[string]*v1.ConfigMap) (config.Source, error) {
	var overlay []*v1.ConfigMap
	for _, name := range config.ConfigMapNames {
		overlay = append(overlay, configMaps[name])
	}
	return config.FromConfigMaps(overlay...)
}

// firstQueues returns the configuration that a loop begins with.
func (l *loop) firstQueues() (*queue.Config, error) {
	if good := l.lastGood; good != nil {
		l.queues.config = good.loaded.Config
		l.queues.text = []byte{0} // It matches no text, so a good one is announced.
		l.shown.recorder.Accepted(time.Now(), good.source, good.loaded)
	}
	first, err := l.loadQueues()
	if err != nil && l.lastGood != nil {
		l.log.Error("The last good configuration stays in force", "error", err)
		return l.queues.config, nil
	}
	return first, err
}

// loadQueues returns the configuration that the ConfigMaps now give, which is
// the one in force if its text is the same. A refusal is also put on the
// ConfigMap as an event.
func (l *loop) loadQueues() (*queue.Config, error) {
	q := &l.queues
	q.changed = false
	source, err := sourceOf(q.configMaps)
	l.reportUnused(source)
	if err == nil && q.config != nil && bytes.Equal(source.Text, q.text) {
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
		l.shown.recorder.Refused(time.Now(), source, err)
		tell(v1.EventTypeWarning, "ConfigRefused", "%s was refused: %v", source.Key, err)
		return nil, fmt.Errorf("%s in ConfigMap %s/%s does not load:\n%w", source.Key, l.options.Namespace, source.ConfigMap, err)
	}
	q.config = loaded.Config
	q.text = source.Text
	l.lastGood = &goodConfig{source, loaded}
	l.metrics.configOK.Set(1)
	l.shown.recorder.Accepted(time.Now(), source, loaded)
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
	if err != nil {
		l.log.Error("The last good configuration stays in force", "error", err)
		return
	}
	if next == old {
		return
	}
	l.apply(core.Configured{Config: next})
	if !slices.EqualFunc(old.Pools, next.Pools, func(a, b queue.PoolSpec) bool { return maps.Equal(a.Selector, b.Selector) }) {
		for _, object := range l.cluster.nodes {
			l.warnOfOverlap(object)
		}
	}
}
