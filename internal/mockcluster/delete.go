package mockcluster

import (
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// delete serves a DELETE. It returns the object where that is the API's answer: for pods, and for what lingers.
func (w write) delete(options metav1.DeleteOptions) (Object, error) {
	before, err := w.findToDelete(options)
	if err != nil {
		return nil, err
	}
	object := w.kind.decode(before)
	if err := w.enforcePolicies(admissionv1.Delete, nil, object); err != nil {
		return nil, err
	}
	return w.terminate(before, object, options.GracePeriodSeconds)
}

func (w write) findToDelete(options metav1.DeleteOptions) (*record, error) {
	before, err := w.kind.find(w.key)
	if p := options.Preconditions; err == nil && p != nil {
		err = w.checkPreconditions(before, ptr.Deref(p.UID, ""), ptr.Deref(p.ResourceVersion, ""))
	}
	return before, err
}

// terminate marks an object as deleted, and removes it unless a grace period or a finalizer keeps it.
// A pod is marked even if it goes at once, so watches see two events.
func (w write) terminate(before *record, object Object, requested *int64) (Object, error) {
	var grace int64
	switch object := object.(type) {
	case *v1.Pod:
		grace = gracePeriod(object, requested)
	case *v1.Namespace:
		object.Status.Phase = v1.NamespaceTerminating
	default:
		if w.mayGo(object) {
			w.remove(before)
			return nil, nil
		}
	}
	start := now().Time
	if deadline := object.GetDeletionTimestamp(); deadline != nil {
		current := ptr.Deref(object.GetDeletionGracePeriodSeconds(), 0)
		start = deadline.Add(-time.Duration(current) * time.Second)
		grace = min(grace, current)
	} else if generation := object.GetGeneration(); generation > 0 {
		object.SetGeneration(generation + 1)
	}
	object.SetDeletionTimestamp(&metav1.Time{Time: start.Add(time.Duration(grace) * time.Second)})
	object.SetDeletionGracePeriodSeconds(&grace)
	if _, err := w.save(before, object); err != nil {
		return nil, err
	}
	if w.mayGo(object) {
		w.remove(w.kind.table.records[w.key])
	}
	return object, nil
}

// gracePeriod is zero for a pod that has nothing to stop.
func gracePeriod(pod *v1.Pod, requested *int64) int64 {
	usual := pod.Spec.TerminationGracePeriodSeconds
	if pod.DeletionTimestamp != nil {
		usual = pod.DeletionGracePeriodSeconds
	} else if pod.Spec.NodeName == "" || finished(pod.Status.Phase) {
		return 0
	}
	if grace := ptr.Deref(requested, ptr.Deref(usual, 0)); grace >= 0 {
		return grace
	}
	return 1
}
