package write

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"

	"github.com/allot-scheduler/allot/internal/core/explain"
)

const (
	// markDelay spares the writes for a pod that waits only a moment.
	markDelay   = 500 * time.Millisecond
	markWorkers = 4
)

// Marker writes each waiting pod's reason to its PodScheduled condition, and as an event.
type Marker struct {
	*chores[explain.Wait]
	client kubernetes.Interface
	pods   corelisters.PodLister
	window *Window
	events *Events
}

// NewMarker returns a marker, which must be Run.
func NewMarker(client kubernetes.Interface, pods corelisters.PodLister, window *Window, events *Events) *Marker {
	return &Marker{newChores[explain.Wait](), client, pods, window, events}
}

// Mark replaces whatever the pod was yet to be told.
func (m *Marker) Mark(wait explain.Wait) { m.add(wait.Pod.UID, &wait, markDelay) }

// Run writes until the context ends.
func (m *Marker) Run(ctx context.Context, log *slog.Logger) { m.run(ctx, log, markWorkers, m.write) }

func (m *Marker) write(ctx context.Context, wait *explain.Wait) error {
	m.window.yield(ctx)
	pod, err := m.pods.Pods(wait.Pod.Namespace).Get(wait.Pod.Name)
	if gone := err != nil || string(pod.UID) != wait.Pod.UID; gone || pod.Spec.NodeName != "" || m.get(wait.Pod.UID) != wait {
		return nil
	}
	condition := v1.PodCondition{
		Type: v1.PodScheduled, Status: v1.ConditionFalse, LastTransitionTime: metav1.Now(),
		Reason: string(wait.Reason.Kind), Message: clip(wait.Reason.String()),
	}
	for _, old := range pod.Status.Conditions {
		if old.Type != v1.PodScheduled {
			continue
		}
		if old.Reason == condition.Reason && old.Message == condition.Message {
			return nil
		}
		condition.LastTransitionTime = old.LastTransitionTime
	}
	// The resource version keeps a late write from calling a bound pod unscheduled.
	err = patchPod(ctx, m.client, pod, fields{
		"metadata": fields{"resourceVersion": pod.ResourceVersion}, "status": withCondition(condition),
	}, "status")
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("set the condition of pod %s/%s: %w", pod.Namespace, pod.Name, err)
	default:
		m.events.Eventf(pod, nil, v1.EventTypeWarning, "FailedScheduling", "Scheduling", "%s", condition.Message)
	}
	return nil
}
