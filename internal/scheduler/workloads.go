package scheduler

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// workloads keeps the translator's index true to the cluster.
type workloads struct {
	*workload.Index
	apis map[*workload.Kind]*watch.Optional
}

func followWorkloads(watcher *watch.Watcher, index *workload.Index) workloads {
	w := workloads{Index: index, apis: map[*workload.Kind]*watch.Optional{}}
	for _, kind := range workload.Kinds {
		w.apis[kind] = watcher.FollowWorkloads(kind)
	}
	return w
}

func (w *workloads) observe(object *workload.Object, gone bool) {
	if gone {
		w.Delete(object)
	} else {
		w.Set(object)
	}
}

// note takes in the latest of a pod.
func (w *workloads) note(spec *ledger.PodSpec) {
	pod := translate.Object(spec)
	if spec.Foreign {
		w.RemovePod(pod)
		return
	}
	missed := w.SetPod(pod, spec.Member != nil)
	if grant := spec.Granted(); grant != nil {
		w.Granted(pod, grant.Application)
	}
	if missed != nil {
		w.apis[missed].Missed.Store(true)
	}
}

// forgives reports that the eviction of a pod is to be kept from its Job's count of failures.
func (w *workloads) forgives(pod *v1.Pod) bool { return w.Of(pod).Job.Forgiving }

// replaces reports that a pod's controller makes another if it is evicted, at no cost to its workload.
func (w *workloads) replaces(pod *v1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && (owner.Kind == "ReplicaSet" || owner.Kind == "StatefulSet" || owner.Kind == "Job" && w.forgives(pod))
}

// workloadsFirst reorders what has been listed, so that each pod is first set with its workload known.
func workloadsFirst(items []any) []any {
	var first, rest []any
	for _, item := range items {
		change, _ := item.(watch.Change)
		if _, ok := change.Latest().(*workload.Object); ok {
			first = append(first, item)
		} else {
			rest = append(rest, item)
		}
	}
	return slices.Concat(first, rest)
}

// tellWorkload says on a pod's workload that its application has been ended. Its owner would else see only pods that never start.
func (l *loop) tellWorkload(pod *ledger.PodSpec, why *reason.Reason) {
	if why.Kind != reason.LifetimeExceeded {
		return
	}
	message := why.String() + " Its pods are evicted, and new ones wait. To run it anew, delete it and create it again."
	object := l.workloads.Tell(translate.Object(pod), message)
	if object != nil {
		l.events.Eventf(object, nil, v1.EventTypeWarning, string(why.Kind), "Scheduling", "%s", message)
	}
}
