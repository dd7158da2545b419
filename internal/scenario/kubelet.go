package scenario

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

// stopTime is how long a deleted pod takes to go.
const stopTime = time.Second

// actAsKubelet starts a bound pod, and removes a terminating one.
func (p *player) actAsKubelet(ctx context.Context, pod *v1.Pod) {
	pods := p.client.CoreV1().Pods(pod.Namespace)
	switch {
	case pod.Spec.NodeName == "":
	case pod.DeletionTimestamp != nil:
		p.background.Go(func() {
			if sleep(ctx, stopTime) == nil {
				p.stop(ctx, pod)
			}
		})
	case pod.Status.Phase == v1.PodPending:
		running := pod.DeepCopy()
		now := metav1.Now()
		running.Status.Phase = v1.PodRunning
		running.Status.StartTime = &now
		running.Status.Conditions = append(running.Status.Conditions, v1.PodCondition{Type: v1.PodReady, Status: v1.ConditionTrue, LastTransitionTime: now})
		_, err := pods.UpdateStatus(ctx, running, metav1.UpdateOptions{})
		if !apierrors.IsInvalid(err) { // A real kubelet too runs a pod that the server will not update.
			p.checkKubelet(pod, err)
		}
	}
}

// stop removes a terminating pod. Where controllers run it fails first, since the Job controller may wait for that.
func (p *player) stop(ctx context.Context, pod *v1.Pod) {
	pods := p.client.CoreV1().Pods(pod.Namespace)
	if p.controlled && !isFinished(pod) {
		failed := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "status": {"phase": "Failed"}}`, pod.UID)
		_, err := pods.Patch(ctx, pod.Name, types.MergePatchType, failed, metav1.PatchOptions{}, "status")
		if !apierrors.IsInvalid(err) { // Another pod has its name.
			p.checkKubelet(pod, err)
		}
	}
	options := metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	p.checkKubelet(pod, pods.Delete(ctx, pod.Name, options))
}

// checkKubelet passes over a pod that has changed or gone meanwhile: the watch brings its new state.
func (p *player) checkKubelet(pod *v1.Pod, err error) {
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		p.fail(fmt.Errorf("the kubelet of %s: %w", pod.Name, err))
	}
}

// replace adds a pod for an evicted one, as a controller would.
func (p *player) replace(ctx context.Context, set *PodSet) {
	unbound := *set
	unbound.Spec.NodeName = ""
	if err := p.addPod(ctx, &unbound); err != nil {
		p.fail(fmt.Errorf("replace a pod of %s: %w", set.Name, err))
	}
}
