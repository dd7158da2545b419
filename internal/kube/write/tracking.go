package write

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// The Job controller counts the end of a pod, as a failure or as a completion, only while
// the pod has the tracking finalizer. So a victim is untracked first, and then evicted.
// Three rules keep a completion from being lost between the two, or counted twice:
//
//   - The write that takes the finalizer off also marks the pod, and the one that puts
//     it back removes the mark. Whoever leads puts it back on any marked pod that it is
//     not evicting, even one that has succeeded.
//   - Only a pod that has not finished is untracked, so the controller has not counted it.
//   - Each write names the version of the pod that the step before it saw. An eviction
//     therefore cannot delete a pod that has just succeeded, or land after the finalizer is back.

// mostConflicts is how often a pod may change under its eviction. Then it is evicted as a failure, or it could stay for ever.
const mostConflicts = 3

// podName is one pod, and no successor of its name.
type podName struct {
	namespace, name string
	uid             types.UID
}

// Retrack has a pod's Job count it again, if the pod is untracked and stays.
func (e *Evictor) Retrack(pod *v1.Pod) {
	e.retracking.add(string(pod.UID), &podName{pod.Namespace, pod.Name, pod.UID}, 0)
}

// evictUntracked makes one attempt at an eviction that the pod's Job does not count.
func (e *Evictor) evictUntracked(ctx context.Context, v *eviction) error {
	pod := translate.Object(v.Pod)
	e.untracking.Store(pod.UID, true)
	evicted, err := e.untrackAndEvict(ctx, v)
	e.untracking.Delete(pod.UID)
	if !evicted {
		e.Retrack(pod)
	}
	if apierrors.IsConflict(err) {
		v.conflicts++
	}
	return err
}

// untrackAndEvict returns false with no error for a pod that goes by itself.
func (e *Evictor) untrackAndEvict(ctx context.Context, v *eviction) (evicted bool, err error) {
	known := translate.Object(v.Pod)
	pod, err := e.read(ctx, podName{known.Namespace, known.Name, known.UID})
	if pod == nil || pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed {
		return false, err
	}
	if slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer) {
		pod, err = patchedPod(ctx, e.client, pod, fields{"metadata": fields{
			"resourceVersion":                     pod.ResourceVersion,
			"$deleteFromPrimitiveList/finalizers": []string{batchv1.JobTrackingFinalizer},
			"annotations":                         fields{workload.UntrackedKey: pod.UID},
		}})
	}
	version := ""
	switch {
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err):
		// Admission that forbids the change must not make the pod safe from preemption.
		e.log.Warn("A victim's Job will count its eviction as a failure", "namespace", known.Namespace, "pod", known.Name, "error", err)
	case apierrors.IsNotFound(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("untrack pod %s/%s: %w", known.Namespace, known.Name, err)
	case workload.Untracked(pod):
		version = pod.ResourceVersion
	}
	err = e.request(ctx, v, false, version)
	return err == nil, err
}

func (e *Evictor) retrack(ctx context.Context, name *podName) error {
	if _, underWay := e.untracking.Load(name.uid); underWay {
		return nil // If the eviction fails, it asks for this again.
	}
	pod, err := e.read(ctx, *name)
	if pod == nil || !workload.Untracked(pod) {
		return err
	}
	err = patchPod(ctx, e.client, pod, fields{"metadata": fields{
		"resourceVersion": pod.ResourceVersion,
		"finalizers":      []string{batchv1.JobTrackingFinalizer},
		"annotations":     fields{workload.UntrackedKey: nil},
	}})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("give pod %s/%s its Job's finalizer back: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

// read returns a pod as it is now. It returns nil with no error for one that has gone or is terminating.
func (e *Evictor) read(ctx context.Context, name podName) (*v1.Pod, error) {
	pod, err := e.client.CoreV1().Pods(name.namespace).Get(ctx, name.name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read pod %s/%s: %w", name.namespace, name.name, err)
	case pod.UID != name.uid || pod.DeletionTimestamp != nil:
		return nil, nil
	}
	return pod, nil
}
