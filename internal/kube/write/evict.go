package write

import (
	"context"
	"fmt"
	"log/slog"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

const evictWorkers = 4

// Evictor evicts pods, and keeps asking while a disruption budget refuses.
type Evictor struct {
	*chores[core.Evict]
	client kubernetes.Interface
	events *Events
}

// NewEvictor returns an evictor, which must be Run.
func NewEvictor(client kubernetes.Interface, events *Events) *Evictor {
	return &Evictor{newChores[core.Evict](), client, events}
}

// Evict asks for a pod to go.
func (e *Evictor) Evict(evict *core.Evict) { e.add(evict.Victims[0].Pod.UID, evict, 0) }

// Run evicts until the context ends.
func (e *Evictor) Run(ctx context.Context, log *slog.Logger) { e.run(ctx, log, evictWorkers, e.write) }

func (e *Evictor) write(ctx context.Context, evict *core.Evict) error {
	pod := translate.Object(evict.Victims[0].Pod)
	if pod.DeletionTimestamp != nil {
		return nil
	}
	// client-go would wait out a budget's 429 ten times over, and hold up other pods.
	err := e.client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
		}).Do(ctx).Error()
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("evict pod %s/%s: %w", pod.Namespace, pod.Name, err)
	default:
		e.events.Eventf(pod, nil, v1.EventTypeWarning, string(evict.Why.Kind), "Evicting", "%s", evict.Why)
	}
	return nil
}
