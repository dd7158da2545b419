package watch

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// lookAgain is the pause between two looks for a resource that is missed.
const lookAgain = 5 * time.Second

// mostFailures is how many lists of a dispensable resource a start waits for.
const mostFailures = 3

// Optional follows a resource that allot may have no right to, or that the cluster
// may begin or cease to serve at any time. Its objects reach the sink unstructured,
// unless they are workloads.
type Optional struct {
	// Missed says that somebody waits for such an object. Only then is a resource
	// that was not served looked for again.
	Missed atomic.Bool

	// source lists and watches one version, whose objects are like the example.
	source    func(version string) *cache.ListWatch
	example   runtime.Object
	transform cache.TransformFunc
	// dispensable lets a start go on without a resource that fails to be listed.
	dispensable bool
	failures    atomic.Int32

	resource schema.GroupResource
	versions []string
	sink     func(Change)
	loaded   chan struct{}
	once     sync.Once
	warned   bool
}

// FollowOptional follows the first of some versions that is served. Call it before Start.
func (w *Watcher) FollowOptional(resource schema.GroupResource, versions ...string) *Optional {
	o := &Optional{
		resource: resource, versions: versions, sink: w.sink, loaded: make(chan struct{}),
		example: &unstructured.Unstructured{}, transform: trim,
	}
	o.source = func(version string) *cache.ListWatch {
		objects := w.client.Dynamic.Resource(resource.WithVersion(version))
		list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return objects.List(ctx, options)
		}
		return &cache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: objects.Watch}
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
		source := o.source(version)
		call, cancel := context.WithTimeout(ctx, patience)
		_, err := source.ListWithContext(call, metav1.ListOptions{Limit: 1})
		cancel()
		switch {
		case err == nil:
			o.follow(ctx, source)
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
			o.noteFailure()
			return
		}
	}
	o.finishLoading()
}

// noteFailure follows a list that has failed.
func (o *Optional) noteFailure() {
	if o.dispensable && o.failures.Add(1) >= mostFailures {
		o.finishLoading()
	}
}

func (o *Optional) follow(ctx context.Context, source *cache.ListWatch) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: o.example, Handler: handlerFor(o.sink), Transform: o.transform,
		ListerWatcher: &cache.ListWatch{
			WatchFuncWithContext: source.WatchWithContext,
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				list, err := source.ListWithContext(ctx, options)
				if apierrors.IsNotFound(err) {
					stop()
				} else if err != nil {
					o.noteFailure()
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
