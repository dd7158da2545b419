package watch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// podInformer is client-go's reflector, feeding a cache and the sink directly. A
// shared informer would pass every change through two queues and three
// goroutines first.
//
// It stands in the factory so that plugins can read its cache, and it calls no
// handlers. It embeds no informer, so a method that client-go adds fails to
// compile until somebody has decided what it should do here.
type podInformer struct {
	source    cache.ListerWatcher
	store     podStore
	reflector *cache.Reflector
	stopped   atomic.Bool
	// wantsHandler is set once a handler has been refused. Callers often ignore
	// that error, so the watcher then refuses to start.
	wantsHandler atomic.Bool
}

var errNoHandlers = errors.New("the informer of pods calls no handlers; changes of pods go only to the watcher's sink")

func newPodInformer(client rest.Interface, sink func(Change)) *podInformer {
	source := cache.NewFilteredListWatchFromClient(client, "pods", metav1.NamespaceAll, func(options *metav1.ListOptions) {
		// It has no selector: a pod that leaves one is reported as it was before, which would hide how it has ended.
		// Version 0 would let a lagging API server hide the last leader's binds.
		if !options.Watch && options.ResourceVersion == "0" {
			options.ResourceVersion = ""
		}
	})
	indexer := cache.NewIndexer(cache.DeletionHandlingMetaNamespaceKeyFunc, cache.Indexers{})
	p := &podInformer{source: source, store: podStore{Indexer: indexer, sink: sink, listed: make(chan struct{})}}
	p.reflector = cache.NewReflectorWithOptions(source, &v1.Pod{}, &p.store, cache.ReflectorOptions{Name: "pods"})
	return p
}

func (p *podInformer) RunWithContext(ctx context.Context) {
	defer p.stopped.Store(true)
	p.reflector.RunWithContext(ctx)
}

func (p *podInformer) Run(stop <-chan struct{})            { p.RunWithContext(wait.ContextForChannel(stop)) }
func (p *podInformer) IsStopped() bool                     { return p.stopped.Load() }
func (p *podInformer) HasSyncedChecker() cache.DoneChecker { return &p.store }
func (p *podInformer) HasSynced() bool                     { return cache.IsDone(&p.store) }
func (p *podInformer) LastSyncResourceVersion() string     { return p.reflector.LastSyncResourceVersion() }
func (p *podInformer) GetController() cache.Controller     { return p }
func (p *podInformer) GetStore() cache.Store               { return p.store.Indexer }
func (p *podInformer) GetIndexer() cache.Indexer           { return p.store.Indexer }

// AddIndexers adds none, so reading by such an index is an error. The plugins'
// only index is for kube-scheduler's queue, which allot does not run.
func (p *podInformer) AddIndexers(cache.Indexers) error { return nil }

// SetTransform is called by the factory, which ignores the error.
func (p *podInformer) SetTransform(cache.TransformFunc) error {
	return errors.New("pods are trimmed as they are decoded, and take no transform")
}

func (p *podInformer) refuseHandler() error {
	p.wantsHandler.Store(true)
	return errNoHandlers
}

func (p *podInformer) AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	return nil, p.refuseHandler()
}

func (p *podInformer) AddEventHandlerWithResyncPeriod(cache.ResourceEventHandler, time.Duration) (cache.ResourceEventHandlerRegistration, error) {
	return nil, p.refuseHandler()
}

func (p *podInformer) AddEventHandlerWithOptions(cache.ResourceEventHandler, cache.HandlerOptions) (cache.ResourceEventHandlerRegistration, error) {
	return nil, p.refuseHandler()
}

func (p *podInformer) RemoveEventHandler(cache.ResourceEventHandlerRegistration) error {
	return errNoHandlers
}

func (p *podInformer) SetWatchErrorHandler(cache.WatchErrorHandler) error { return p.refuseHandler() }

func (p *podInformer) SetWatchErrorHandlerWithContext(cache.WatchErrorHandlerWithContext) error {
	return p.refuseHandler()
}

// podStore is written by the reflector alone. A pod that succeeds or fails reaches the sink as deleted, in that last state.
type podStore struct {
	cache.Indexer
	sink   func(Change)
	listed chan struct{}
	once   sync.Once
}

func (s *podStore) Name() string          { return "pods" }
func (s *podStore) Done() <-chan struct{} { return s.listed }

func (s *podStore) Add(pod any) error { return s.Update(pod) }

// isSpent reports that nothing is left to do about a pod, so that it need not be kept.
func isSpent(object any) bool {
	pod := object.(*v1.Pod)
	return pod.Status.Phase == v1.PodFailed || pod.Status.Phase == v1.PodSucceeded && !workload.Untracked(pod)
}

func (s *podStore) Update(pod any) error {
	if isSpent(pod) {
		return s.Delete(pod)
	}
	err := s.Indexer.Update(pod)
	s.sink(Change{New: pod})
	return err
}

func (s *podStore) Delete(pod any) error {
	if _, kept, err := s.Get(pod); !kept {
		return err
	}
	s.sink(Change{Old: pod})
	return s.Indexer.Delete(pod)
}

// Replace takes in a whole list, and with it the deletions that the watch has missed.
func (s *podStore) Replace(listed []any, version string) error {
	known := map[cache.ObjectName]any{}
	for _, old := range s.List() {
		known[cache.MetaObjectToName(old.(*v1.Pod))] = old
	}
	pods := make([]any, 0, len(listed))
	for _, object := range listed {
		pod := object.(*v1.Pod)
		name := cache.MetaObjectToName(pod)
		if !isSpent(pod) {
			pods = append(pods, pod)
		} else if old, ok := known[name].(*v1.Pod); ok && old.UID == pod.UID {
			known[name] = pod
		}
	}
	if err := s.Indexer.Replace(pods, version); err != nil {
		return err
	}
	for _, pod := range pods {
		name := cache.MetaObjectToName(pod.(*v1.Pod))
		s.sink(Change{known[name], pod})
		delete(known, name)
	}
	for _, old := range known {
		s.sink(Change{Old: old})
	}
	s.once.Do(func() { close(s.listed) })
	return nil
}
