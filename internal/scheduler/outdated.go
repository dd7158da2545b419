package scheduler

import (
	"maps"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/kube/constraints"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// One change may outdate any number of pods and workloads: that of a Job, a PriorityClass or a PodGroup, or a new
// term of pod affinity. They are set again over several turns, and until then nothing is taken in or decided.

// outdate has some pods set again before the next decision, unless a later version comes first.
func (l *loop) outdate(pods map[types.UID]*v1.Pod) { maps.Copy(l.cluster.outdated, pods) }

// outdateClass outdates the pods of a PriorityClass.
func (l *loop) outdateClass(name string) {
	add := func(pod *v1.Pod) {
		if pod.Spec.PriorityClassName == name && l.cluster.outdated[pod.UID] == nil {
			l.cluster.outdated[pod.UID] = pod
		}
	}
	for pod := range l.constraints.Placed() {
		add(pod)
	}
	for _, spec := range l.engine.Inspect().Unbound() {
		add(translate.Object(spec))
	}
}

// refreshOutdated sets again all that changes have outdated.
func (l *loop) refreshOutdated() { l.refreshSome(math.MaxInt) }

// refreshSome sets again up to a number of pods and workloads, and reports whether none is left outdated.
func (l *loop) refreshSome(most int) bool {
	for {
		l.refreshDevices()
		outdated := l.constraints.TakeOutdated(most)
		l.outdateClassed(outdated)
		set := l.setOutdated(most)
		most -= set
		if set == 0 {
			return !outdated.More && len(l.cluster.outdated)+len(l.managed.outdated) == 0
		}
	}
}

func (l *loop) outdateClassed(outdated constraints.Outdated) {
	l.outdate(outdated.Pods)
	for _, uid := range outdated.Gangs {
		l.managed.outdated[uid] = true
	}
}

// setOutdated sets again up to a number of the workloads and pods that are known to be outdated, and returns how many.
func (l *loop) setOutdated(most int) int {
	l.outdate(l.workloads.TakeOutdated())
	workloads := someOf(l.managed.outdated, most)
	for _, uid := range workloads {
		l.declareAgain(uid)
	}
	pods := someOf(l.cluster.outdated, most-len(workloads))
	for _, uid := range pods {
		l.setPod(l.cluster.outdated[uid])
	}
	// A map that was large once stays slow to go through.
	if len(workloads) > 0 && len(l.managed.outdated) == 0 {
		l.managed.outdated = map[types.UID]bool{}
	}
	if len(pods) > 0 && len(l.cluster.outdated) == 0 {
		l.cluster.outdated = map[types.UID]*v1.Pod{}
	}
	return len(workloads) + len(pods)
}

// someOf returns up to a number of keys. If that is all of them, their order is the same each time.
func someOf[V any](all map[types.UID]V, most int) []types.UID {
	var some []types.UID
	for uid := range all {
		if len(some) == most {
			break
		}
		some = append(some, uid)
	}
	slices.Sort(some)
	return some
}
