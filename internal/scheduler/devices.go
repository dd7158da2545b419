package scheduler

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/core"
)

// refreshDevices tells the engine what changes of classes, slices and claims mean for nodes and pods.
func (l *loop) refreshDevices() {
	devices := l.constraints.Devices()
	devices.Configure(l.queues.config.DeviceClasses)
	outdated := devices.TakeOutdated(l.cluster.now)
	if outdated.AllNodes {
		outdated.Nodes = slices.Sorted(maps.Keys(l.cluster.nodes))
	}
	for _, name := range outdated.Nodes {
		if object := l.cluster.nodes[name]; object != nil {
			l.apply(core.NodeSet{Node: l.constraints.SetNode(object)})
		}
	}
	for _, pod := range outdated.Pods {
		l.setPod(pod)
	}
	if outdated.Templates {
		l.outdateClassed(l.constraints.TakeTemplates())
	}
	for _, record := range outdated.Lone {
		l.apply(core.PodSet{Pod: record})
	}
	for _, uid := range outdated.Released {
		l.apply(core.PodGone{UID: uid})
	}
}
