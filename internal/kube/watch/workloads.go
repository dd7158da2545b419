package watch

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// FollowWorkloads follows a kind, whose objects reach the sink as [workload.Object]. Call it before Start.
func (w *Watcher) FollowWorkloads(kind *workload.Kind) *Optional {
	o := w.FollowOptional(kind.Resource.GroupResource(), kind.Resource.Version)
	o.transform = kind.Trim
	// An operator whose conversion webhook is down must not stop all scheduling.
	o.dispensable = kind.Example == nil
	if kind.Example != nil {
		o.example = kind.Example
		o.source = func(string) *cache.ListWatch {
			return cache.NewListWatchFromClient(kind.Client(w.client), kind.Resource.Resource, metav1.NamespaceAll, fields.Everything())
		}
	}
	w.workloads = append(w.workloads, o)
	return o
}

// AwaitWorkloads returns once the sink has had the workloads that were there at the start.
func (w *Watcher) AwaitWorkloads(ctx context.Context) error { return await(ctx, w.workloads) }
