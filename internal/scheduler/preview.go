package scheduler

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/estimate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

// Preview is the scheduler with a clock of its own, and with its decisions
// answered instead of carried out. It sees its cluster as it was at the start,
// and cannot write to it. It is not safe for concurrent use.
type Preview struct {
	loop  *loop
	ctx   context.Context
	end   context.CancelFunc
	now   time.Time
	fates map[string]*Fate
	made  int // pods, for workloads that are resumed
	// Lookups are the answers to the look-ups of groups.
	Lookups []core.GroupsFound
}

// OpenPreview loads a cluster at a time, under a configuration that stands for
// its ConfigMaps. It decides nothing yet, and no more once the context has ended.
// The preview must be closed.
func OpenPreview(ctx context.Context, options Options, queues *queue.Config, now time.Time) (*Preview, error) {
	options.Cluster = rest.CopyConfig(options.Cluster)
	options.Cluster.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next} })
	s, err := New(options)
	if err != nil {
		return nil, err
	}
	p := &Preview{now: now, fates: map[string]*Fate{}}
	p.ctx, p.end = context.WithCancel(klog.NewContext(ctx, logr.FromSlogHandler(options.Log.Handler())))
	if err := p.load(s, queues); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Preview) load(s *Scheduler, queues *queue.Config) error {
	served, err := watch.Discover(p.ctx, s.client)
	if err != nil {
		return err
	}
	l, watcher, err := s.openLoop(p.ctx, served, nil, func(change watch.Change) { s.inbox.put(change) })
	p.loop = l
	if err != nil {
		return err
	}
	if err := watcher.AwaitAll(p.ctx); err != nil {
		return err
	}
	l.constraints.Devices().ReleaseAtOnce = true
	l.queues.config = queues
	l.engine = core.New(queues, l.constraints)
	l.engine.Estimate(estimate.New())
	l.takeIn(p.now, workloadsFirst(inOrder(l.inbox.take())))
	return nil
}

// inOrder sorts what the informers have listed, so that a preview is repeatable.
func inOrder(items []any) []any {
	type keyed struct {
		kind, namespace, name string
		item                  any
	}
	all := make([]keyed, len(items))
	for i, item := range items {
		all[i].item = item
		change, _ := item.(watch.Change)
		if object, ok := change.Latest().(metav1.Object); ok {
			all[i] = keyed{reflect.TypeOf(object).String(), object.GetNamespace(), object.GetName(), item}
		}
	}
	slices.SortStableFunc(all, func(a, b keyed) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	for i := range all {
		items[i] = all[i].item
	}
	return items
}

// Close ends the preview's goroutines.
func (p *Preview) Close() {
	p.end()
	if p.loop != nil {
		p.loop.close()
	}
}

// Engine is for its views.
func (p *Preview) Engine() *core.Engine { return p.loop.engine }

// Configure reloads the configuration.
func (p *Preview) Configure(queues *queue.Config) {
	p.loop.queues.config = queues
	p.take(core.Configured{Config: queues})
}

// Recall tells the engine of what the store has.
func (p *Preview) Recall(events []core.Event) {
	for _, event := range events {
		p.take(event)
	}
}

// Change adds, changes or deletes pods and nodes, as if a watch had said so.
func (p *Preview) Change(changes ...watch.Change) {
	for _, change := range changes {
		p.take(change)
	}
}

func (p *Preview) take(items ...any) { p.loop.takeIn(p.now, items) }

// readOnly lets no write through.
type readOnly struct{ next http.RoundTripper }

func (r readOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return r.next.RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return nil, errors.New("a preview does not write")
}
