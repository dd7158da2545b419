package write

import (
	"context"
	"fmt"
	"log/slog"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/allot-scheduler/allot/internal/kube/workload"
)

const suspendWorkers = 8

// Suspender suspends and resumes workloads.
type Suspender struct {
	*chores[suspension]
	client dynamic.Interface
	events *Events
}

type suspension struct {
	object *workload.Object
	patch  []byte
	warned bool
}

// NewSuspender returns a suspender, which must be Run.
func NewSuspender(client dynamic.Interface, events *Events) *Suspender {
	return &Suspender{newChores[suspension](), client, events}
}

// Set suspends or resumes a workload and gives it a note, in one write. That holds only for this version
// of the object, so it never undoes what an owner has just done. The caller asks again when it sees the next.
func (s *Suspender) Set(object *workload.Object, suspended bool, note workload.Note) {
	s.add(string(object.UID), &suspension{object: object, patch: object.Patch(suspended, note)}, 0)
}

// Run writes until the context ends.
func (s *Suspender) Run(ctx context.Context, log *slog.Logger) {
	s.run(ctx, log, suspendWorkers, s.write)
}

func (s *Suspender) write(ctx context.Context, chore *suspension) error {
	object := chore.object
	objects := s.client.Resource(object.Kind().Resource).Namespace(object.Namespace)
	_, err := objects.Patch(ctx, object.Name, types.MergePatchType, chore.patch, metav1.PatchOptions{FieldManager: Component})
	if err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	if isAboutOnePod(err) && !chore.warned {
		chore.warned = true
		s.events.Eventf(object.Reference(), nil, v1.EventTypeWarning, "SuspensionRefused", "Scheduling",
			"allot could not change the suspension, and will try again: %v", err)
	}
	return fmt.Errorf("change the suspension of %s %s/%s: %w", object.GetKind(), object.Namespace, object.Name, err)
}
