package scheduler

import (
	"maps"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// placeholderGrace is how soon a placeholder is expected to have gone.
const placeholderGrace = time.Minute

// takeover is what is left of YuniKorn in the cluster.
type takeover struct {
	// rivals are the pods of its scheduler. It takes no Lease, so nothing else keeps the two from binding the same pods.
	rivals       map[types.UID]*v1.Pod
	placeholders map[types.UID]*v1.Pod // that are yet to be deleted
	waiting      bool
	unused       []string // the settings that were last reported
}

// noteYuniKorn takes note of a pod that is YuniKorn's own. A placeholder becomes foreign, and so is never placed.
func (l *loop) noteYuniKorn(pod *v1.Pod, spec *ledger.PodSpec) {
	t := &l.takeover
	switch {
	case spec == nil:
	case pod.Namespace == l.options.Namespace && pod.Labels["component"] == translate.YuniKornComponent &&
		spec.Node != "" && slices.Contains(l.options.SchedulerNames, "yunikorn"):
		if t.rivals == nil {
			t.rivals = map[types.UID]*v1.Pod{}
		}
		t.rivals[pod.UID] = pod
	case !spec.Foreign && translate.IsPlaceholder(pod):
		if t.placeholders == nil {
			t.placeholders = map[types.UID]*v1.Pod{}
		}
		t.placeholders[pod.UID] = pod
		spec.Member = nil
		// YuniKorn's have no grace period. Any tenant can call a pod a placeholder, so one that may linger stays in its queue.
		if lingers := spec.Grace > 0 || spec.Deleted > l.cluster.now.UnixMicro(); spec.Node == "" || !lingers {
			// It keeps its room until it has gone. Since it is leaving, nobody is evicted for that room.
			spec.Foreign = true
			spec.Deleted = l.cluster.now.Add(placeholderGrace).UnixMicro()
		}
	}
}

func (t *takeover) forget(uid types.UID) {
	delete(t.rivals, uid)
	delete(t.placeholders, uid)
}

// takeOver reports whether allot may schedule. If so, it has the placeholders deleted.
func (l *loop) takeOver() bool {
	t := &l.takeover
	if waiting := len(t.rivals) > 0; waiting != t.waiting {
		t.waiting = waiting
		if !waiting {
			l.log.Info("YuniKorn's scheduler has gone, and allot takes over")
		}
		for _, pod := range t.rivals {
			const text = "allot binds no pod while YuniKorn's scheduler runs, since both answer to the name yunikorn. Scale its Deployment to 0."
			l.log.Warn(text, "namespace", pod.Namespace, "pod", pod.Name)
			l.events.Eventf(pod, nil, v1.EventTypeWarning, "RivalScheduler", "Scheduling", text)
		}
	}
	l.shown.reader.SetRival(t.waiting)
	if !t.waiting && len(t.placeholders) > 0 {
		l.log.Info("Deleting YuniKorn's placeholder pods", "count", len(t.placeholders))
		for _, uid := range slices.Sorted(maps.Keys(t.placeholders)) {
			pod := t.placeholders[uid]
			l.setPod(pod) // Its time to go runs from now.
			l.patcher.Delete(pod)
		}
		clear(t.placeholders)
	}
	return !t.waiting
}

// reportUnused names the settings of YuniKorn's scheduler that mean nothing here, when they have changed.
func (l *loop) reportUnused(source config.Source) {
	unused := source.UnusedSettings()
	if slices.Equal(unused, l.takeover.unused) {
		return
	}
	l.takeover.unused = unused
	if len(unused) == 0 {
		return
	}
	l.log.Warn("Some of YuniKorn's settings are unused", "keys", unused)
	for _, configMap := range l.queues.configMaps {
		if own := slices.DeleteFunc(slices.Clone(unused), func(key string) bool { return configMap.Data[key] == "" }); len(own) > 0 {
			l.events.Eventf(configMap, nil, v1.EventTypeWarning, "SettingsUnused", "Configuring", "allot does not use %s.", strings.Join(own, ", "))
		}
	}
}
