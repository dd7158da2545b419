package watch

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// lookAgain is the pause between two looks for a resource that is missed.
const lookAgain = 5 * time.Second

// Optional follows a resource that allot may have no right to, or that the cluster
// may begin or cease to serve at any time. Its objects reach the sink unstructured.
type Optional struct {
	// Missed says that somebody waits for such an object. Only then is a resource
	// that was not served looked for again.
	Missed atomic.Bool

	client   dynamic.Interface
	resource schema.GroupResource
	versions []string
	sink     func(Change)
	loaded   chan struct{}
	once     sync.Once
	warned   bool
}

// FollowOptional follows the first of some versions that is served. Call it before Start.
func (w *Watcher) FollowOptional(resource schema.GroupResource, versions ...string) *Optional {
	o := &Optional{resource: resource, versions: versions, sink: w.sink, loaded: make(chan struct{})}
	var err error
	o.client, err = dynamic.NewForConfigAndClient(w.client.Config, w.client.HTTP)
	if err != nil {
		w.err = fmt.Errorf("make a client for %s: %w", resource, err)
	}
	w.optional = append(w.optional, o)
	w.synced = append(w.synced, o)
	return o
}

// Name implements cache.DoneChecker.
func (o *Optional) Name() string { return o.resource.String() }

// Done is closed once the sink has had the first list, or it is known that there is none.
func (o *Optional) Done() <-chan struct{} { return o.loaded }

func (o *Optional) finishLoading() { o.once.Do(func() { close(o.loaded) }) }

func (o *Optional) run(ctx context.Context) {
	ticker := time.NewTicker(lookAgain)
	defer ticker.Stop()
	for {
		if !cache.IsDone(o) || o.Missed.Load() {
			o.look(ctx)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// look follows the resource for as long as it is served.
func (o *Optional) look(ctx context.Context) {
	for _, version := range o.versions {
		client := o.client.Resource(o.resource.WithVersion(version))
		call, cancel := context.WithTimeout(ctx, patience)
		_, err := client.List(call, metav1.ListOptions{Limit: 1})
		cancel()
		switch {
		case err == nil:
			o.follow(ctx, client)
			return
		case apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err):
			// The server forbids even a resource that it does not serve, so warn only once a pod needs it.
			if o.Missed.Load() && !o.warned {
				o.warned = true
				klog.FromContext(ctx).Error(err, "allot may not read objects that bear on some pods, and takes it that there are none", "resource", o.Name())
			}
		default:
			if ctx.Err() == nil {
				klog.FromContext(ctx).Error(err, "A resource could not be listed, and will be again", "resource", o.Name())
			}
			return
		}
	}
	o.finishLoading()
}

func (o *Optional) follow(ctx context.Context, client dynamic.ResourceInterface) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: &unstructured.Unstructured{}, Handler: handlerFor(o.sink), Transform: trim,
		ListerWatcher: &cache.ListWatch{
			WatchFuncWithContext: client.Watch,
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				list, err := client.List(ctx, options)
				if apierrors.IsNotFound(err) {
					stop()
				}
				return list, err
			},
		},
	})
	go func() {
		if cache.WaitFor(ctx, "", informer.HasSyncedChecker()) {
			o.finishLoading()
		}
	}()
	informer.RunWithContext(ctx)
	for _, object := range store.List() {
		o.sink(Change{Old: object})
	}
}
