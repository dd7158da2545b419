// Package watch follows the API server: it finds out what the cluster serves,
// runs the informers, and keeps of each object only what scheduling reads.
package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/internal/kube"
)

// Change is an object that was added, changed or deleted. Old is nil for a new
// object and New for a deleted one. Both are shared, and only to be read. For a
// changed pod Old may be nil too, but never if a pod with another UID had its name.
type Change struct{ Old, New any }

// Latest is the object as it is now, or as it was when it was deleted.
func (c Change) Latest() any {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Watcher hands every change of the objects that it follows to one sink. Changes
// of one kind come in order; those of different kinds in any order.
type Watcher struct {
	// Factory has the informers. Others may ask it for more until Start.
	Factory informers.SharedInformerFactory

	configMaps []informers.SharedInformerFactory
	optional   []*Optional
	workloads  []cache.DoneChecker
	pods       *podInformer
	client     *kube.Client
	sink       func(Change)
	synced     []cache.DoneChecker // those of the ConfigMaps first
	err        error
}

// New prepares to follow pods, nodes, namespaces, PriorityClasses, disruption
// budgets and some ConfigMaps. The sink is called on the informers' goroutines,
// and must not block.
func New(client *kube.Client, namespace string, configMaps []string, sink func(Change)) *Watcher {
	w := &Watcher{Factory: informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trim)), client: client, sink: sink}
	for _, name := range configMaps {
		factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithNamespace(namespace),
			informers.WithTweakListOptions(func(options *metav1.ListOptions) {
				options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
			}))
		w.configMaps = append(w.configMaps, factory)
		w.Follow(factory.Core().V1().ConfigMaps().Informer())
	}
	pods, err := podClient(client)
	w.err = errors.Join(w.err, err)
	// Whoever asks the factory for pods from now on gets this informer.
	w.Factory.InformerFor(&v1.Pod{}, func(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
		w.pods = newPodInformer(pods, sink)
		return w.pods
	})
	w.Follow(w.Factory.Core().V1().Nodes().Informer())
	w.Follow(w.Factory.Core().V1().Namespaces().Informer())
	w.Follow(w.Factory.Scheduling().V1().PriorityClasses().Informer())
	w.Follow(w.Factory.Policy().V1().PodDisruptionBudgets().Informer())
	return w
}

// Source is an informer, or a cache over one.
type Source interface {
	AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error)
}

// Follow sends the changes of one more source to the sink. Call it before Start.
func (w *Watcher) Follow(source Source) {
	registration, err := source.AddEventHandler(handlerFor(w.sink))
	if err != nil {
		w.err = fmt.Errorf("follow an informer: %w", err)
		return
	}
	w.synced = append(w.synced, registration.HasSyncedChecker())
}

func handlerFor(sink func(Change)) cache.ResourceEventHandler {
	return cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { sink(Change{New: object}) },
		UpdateFunc: func(old, object any) { sink(Change{old, object}) },
		DeleteFunc: func(old any) {
			if missed, ok := old.(cache.DeletedFinalStateUnknown); ok {
				old = missed.Obj
			}
			sink(Change{Old: old})
		},
	}
}

// Start runs the informers until the context ends. Nobody should wait for them
// to stop: one that is backing off does not notice for up to a minute.
func (w *Watcher) Start(ctx context.Context) error {
	if w.err != nil {
		return w.err
	}
	if w.pods.wantsHandler.Load() {
		return errNoHandlers
	}
	w.Factory.StartWithContext(ctx)
	for _, factory := range w.configMaps {
		factory.StartWithContext(ctx)
	}
	for _, optional := range w.optional {
		go optional.run(ctx)
	}
	return nil
}

// AwaitConfigMaps returns once the sink has had the ConfigMaps that were there at the start.
func (w *Watcher) AwaitConfigMaps(ctx context.Context) error {
	return await(ctx, w.synced[:len(w.configMaps)])
}

// AwaitAll returns once the sink has had every object that was there at the start.
func (w *Watcher) AwaitAll(ctx context.Context) error {
	if err := await(ctx, w.synced); err != nil {
		return err
	}
	return w.Factory.WaitForCacheSyncWithContext(ctx).AsError()
}

func await(ctx context.Context, checkers []cache.DoneChecker) error {
	if !cache.WaitFor(ctx, "", checkers...) {
		return context.Cause(ctx)
	}
	return nil
}
