package watch

import (
	"context"
	"sync"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// podInformer is client-go's reflector feeding a cache and the sink directly. A
// shared informer would pass every change through two queues and three
// goroutines first. Plugins may read the cache; it calls no handlers.
type podInformer struct {
	cache.SharedIndexInformer // never run

	source    cache.ListerWatcher
	store     podStore
	reflector *cache.Reflector
}

func newPodInformer(client rest.Interface, sink func(Change)) *podInformer {
	source := cache.NewFilteredListWatchFromClient(client, "pods", metav1.NamespaceAll, func(options *metav1.ListOptions) {
		options.FieldSelector = "status.phase!=Succeeded,status.phase!=Failed"
		// Version 0 would let a lagging API server hide the last leader's binds.
		if !options.Watch && options.ResourceVersion == "0" {
			options.ResourceVersion = ""
		}
	})
	idle := cache.NewSharedIndexInformer(source, &v1.Pod{}, 0, cache.Indexers{})
	p := &podInformer{SharedIndexInformer: idle, source: source, store: podStore{Indexer: idle.GetIndexer(), sink: sink, listed: make(chan struct{})}}
	p.reflector = cache.NewReflectorWithOptions(source, &v1.Pod{}, &p.store, cache.ReflectorOptions{Name: "pods"})
	return p
}

func (p *podInformer) RunWithContext(ctx context.Context) { p.reflector.RunWithContext(ctx) }

// AddIndexers adds none. The plugins' only index is for kube-scheduler's queue.
func (p *podInformer) AddIndexers(cache.Indexers) error { return nil }

func (p *podInformer) HasSyncedChecker() cache.DoneChecker { return &p.store }
func (p *podInformer) HasSynced() bool                     { return cache.IsDone(&p.store) }

// podStore is written by the reflector alone.
type podStore struct {
	cache.Indexer
	sink   func(Change)
	listed chan struct{}
	once   sync.Once
}

func (s *podStore) Name() string          { return "pods" }
func (s *podStore) Done() <-chan struct{} { return s.listed }

func (s *podStore) Add(pod any) error { return s.Update(pod) }

func (s *podStore) Update(pod any) error {
	err := s.Indexer.Update(pod)
	s.sink(Change{New: pod})
	return err
}

func (s *podStore) Delete(pod any) error {
	s.sink(Change{Old: pod})
	return s.Indexer.Delete(pod)
}

// Replace takes in a whole list, and with it the deletions that the watch has missed.
func (s *podStore) Replace(pods []any, version string) error {
	known := map[cache.ObjectName]any{}
	for _, old := range s.List() {
		known[cache.MetaObjectToName(old.(*v1.Pod))] = old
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
