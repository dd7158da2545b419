// Package watch follows the API server: it finds out what the cluster serves,
// runs the informers, and keeps of each object only what scheduling reads.
package watch

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/informers"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Change is an object that was added, changed or deleted. Old is nil for a new
// object and New for a deleted one. Both are shared, and only to be read.
type Change struct{ Old, New any }

// Watcher hands every change of the objects that it follows to one sink. Changes
// of one kind come in order; those of different kinds in any order.
type Watcher struct {
	// Factory has the informers. Others may ask it for more until Start.
	Factory informers.SharedInformerFactory

	configMaps []informers.SharedInformerFactory
	sink       func(Change)
	synced     []cache.DoneChecker
	err        error
}

// New prepares to follow pods, nodes, namespaces and some ConfigMaps. The sink
// is called on the informers' goroutines, and must not block.
func New(client kubernetes.Interface, namespace string, configMaps []string, sink func(Change)) *Watcher {
	w := &Watcher{Factory: informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trim)), sink: sink}
	// This comes first, so that whoever asks the factory for pods gets it.
	w.Follow(w.Factory.InformerFor(&v1.Pod{}, func(client kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
		return coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, resync, cache.Indexers{}, func(options *metav1.ListOptions) {
			options.FieldSelector = "status.phase!=Succeeded,status.phase!=Failed"
		})
	}))
	w.Follow(w.Factory.Core().V1().Nodes().Informer())
	w.Follow(w.Factory.Core().V1().Namespaces().Informer())
	for _, name := range configMaps {
		factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithNamespace(namespace),
			informers.WithTweakListOptions(func(options *metav1.ListOptions) {
				options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
			}))
		w.configMaps = append(w.configMaps, factory)
		w.Follow(factory.Core().V1().ConfigMaps().Informer())
	}
	return w
}

// Source is an informer, or a cache over one.
type Source interface {
	AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error)
}

// Follow sends the changes of one more source to the sink. Call it before Start.
func (w *Watcher) Follow(source Source) {
	registration, err := source.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { w.sink(Change{New: object}) },
		UpdateFunc: func(old, object any) { w.sink(Change{old, object}) },
		DeleteFunc: func(old any) {
			if missed, ok := old.(cache.DeletedFinalStateUnknown); ok {
				old = missed.Obj
			}
			w.sink(Change{Old: old})
		},
	})
	if err != nil {
		w.err = fmt.Errorf("follow an informer: %w", err)
		return
	}
	w.synced = append(w.synced, registration.HasSyncedChecker())
}

// Start runs the informers until the context ends. It returns once the sink
// has had every object that the cluster held at the start.
func (w *Watcher) Start(ctx context.Context) error {
	if w.err != nil {
		return w.err
	}
	for _, factory := range w.factories() {
		factory.StartWithContext(ctx)
	}
	if !cache.WaitFor(ctx, "", w.synced...) {
		return context.Cause(ctx)
	}
	return w.Factory.WaitForCacheSyncWithContext(ctx).AsError()
}

// Wait returns when the informers have stopped, after their context has ended.
func (w *Watcher) Wait() {
	for _, factory := range w.factories() {
		factory.Shutdown()
	}
}

func (w *Watcher) factories() []informers.SharedInformerFactory {
	return append([]informers.SharedInformerFactory{w.Factory}, w.configMaps...)
}
