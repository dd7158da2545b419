package scheduler

import (
	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core"
)

// followNomination reports whether a pod waits for a node that another scheduler is
// clearing for it. The engine is told when that begins, changes and ends.
func (l *loop) followNomination(pod *v1.Pod) bool {
	nominee := l.translator.Nominee(pod)
	if nominee == nil {
		l.endNomination(pod)
		return false
	}
	l.cluster.nominated[pod.UID] = true
	l.apply(core.Nominated{Pod: nominee, Node: pod.Status.NominatedNodeName})
	return true
}

func (l *loop) endNomination(pod *v1.Pod) {
	if l.cluster.nominated[pod.UID] {
		delete(l.cluster.nominated, pod.UID)
		l.apply(core.NominationGone{UID: string(pod.UID)})
	}
}
