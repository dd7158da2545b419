package write

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// fields is part of a patch.
type fields = map[string]any

func withCondition(condition v1.PodCondition) fields {
	return fields{"conditions": []v1.PodCondition{condition}}
}

func patchPod(ctx context.Context, client kubernetes.Interface, pod *v1.Pod, patch fields, subresource ...string) error {
	_, err := patchedPod(ctx, client, pod, patch, subresource...)
	return err
}

func patchedPod(ctx context.Context, client kubernetes.Interface, pod *v1.Pod, patch fields, subresource ...string) (*v1.Pod, error) {
	text, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	return client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, text,
		metav1.PatchOptions{FieldManager: Component}, subresource...)
}

// patchStatus is refused by a successor of the same name, whose UID it would change.
func patchStatus(ctx context.Context, client kubernetes.Interface, pod *v1.Pod, status fields) error {
	return patchPod(ctx, client, pod, fields{"metadata": fields{"uid": pod.UID}, "status": status}, "status")
}

const patchWorkers = 4

// Patcher fails pods, marks members of gangs that have formed, and deletes the placeholders that YuniKorn has left.
type Patcher struct {
	failures     *chores[decision.Fail]
	formed       *chores[decision.MarkFormed]
	placeholders *chores[v1.Pod]
	client       kubernetes.Interface
	window       *Window
	events       *Events
}

// NewPatcher returns a patcher, which must be Run.
func NewPatcher(client kubernetes.Interface, window *Window, events *Events) *Patcher {
	return &Patcher{newChores[decision.Fail](), newChores[decision.MarkFormed](), newChores[v1.Pod](), client, window, events}
}

// Fail sets a pod to the phase Failed.
func (p *Patcher) Fail(fail decision.Fail) { p.failures.add(fail.Pod.UID, &fail, 0) }

// MarkFormed marks a pod as a member of a gang that has formed.
func (p *Patcher) MarkFormed(mark decision.MarkFormed) { p.formed.add(mark.Pod.UID, &mark, 0) }

// Delete deletes a placeholder.
func (p *Patcher) Delete(placeholder *v1.Pod) {
	p.placeholders.add(string(placeholder.UID), placeholder, 0)
}

// Drop forgets what was to be written for a pod.
func (p *Patcher) Drop(uid string) {
	p.failures.Drop(uid)
	p.formed.Drop(uid)
	p.placeholders.Drop(uid)
}

// Run writes until the context ends.
func (p *Patcher) Run(ctx context.Context, log *slog.Logger) {
	var running sync.WaitGroup
	running.Go(func() { p.failures.run(ctx, log, patchWorkers, p.fail) })
	running.Go(func() { p.placeholders.run(ctx, log, patchWorkers, p.delete) })
	p.formed.run(ctx, log, patchWorkers, p.markFormed)
	running.Wait()
}

func (p *Patcher) fail(ctx context.Context, fail *decision.Fail) error {
	pod := translate.Object(fail.Pod)
	err := patchStatus(ctx, p.client, pod, fields{"phase": v1.PodFailed, "reason": fail.Why.Kind, "message": clip(fail.Why.String())})
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("fail pod %s/%s: %w", pod.Namespace, pod.Name, err)
	default:
		p.events.Warn(fail.Pod, fail.Why, "Failing")
	}
	return nil
}

func (p *Patcher) markFormed(ctx context.Context, mark *decision.MarkFormed) error {
	p.window.yield(ctx)
	pod := translate.Object(mark.Pod)
	err := patchPod(ctx, p.client, pod, fields{"metadata": fields{"uid": pod.UID, "annotations": fields{translate.FormedKey: "true"}}})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("annotate pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

func (p *Patcher) delete(ctx context.Context, pod *v1.Pod) error {
	err := p.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete placeholder %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}
