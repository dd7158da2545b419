// Package scheduler wires the core to a Kubernetes cluster, real or mock, and
// owns the one goroutine that the engine runs on.
//
// Informers, binds and look-ups run on goroutines of their own and leave what
// they learn in an inbox. The loop gives the engine a part of the inbox, steps it,
// and hands its decisions to the writers. It never waits for the API server.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

// Options say which cluster to schedule, and how.
type Options struct {
	Cluster *rest.Config
	// Namespace contains the ConfigMaps and the Lease.
	Namespace string
	// SchedulerNames are the names that allot answers to.
	SchedulerNames []string
	Grouping       translate.Grouping
	LeaderElect    bool
	// DaemonSetNamespaces are those, beside kube-system, whose DaemonSets are the administrator's.
	DaemonSetNamespaces []string
	// LDAPDir has the settings of the LDAP resolver.
	LDAPDir string
	Log     *slog.Logger
}

// Scheduler schedules one cluster. Its methods are safe for concurrent use.
type Scheduler struct {
	options      Options
	client       *kube.Client
	watching     *kube.Client
	identity     string
	inbox        *inbox
	metrics      *metrics
	shown        *shown
	lease        *lease // nil without election
	ready, leads atomic.Bool
	lastGood     *goodConfig          // belongs to the loop
	leading      atomic.Pointer[loop] // from the end of its load until its own
	stopped      chan struct{}
}

// New returns a scheduler that has not yet touched the cluster.
func New(options Options) (*Scheduler, error) {
	host, _ := os.Hostname() // The random part is what makes the identity unique.
	s := &Scheduler{
		options: options, identity: fmt.Sprintf("%.100s_%s", host, rand.String(8)),
		inbox: newInbox(), metrics: newMetrics(), stopped: make(chan struct{}),
	}
	var err error
	cluster := rest.CopyConfig(options.Cluster)
	if options.LeaderElect {
		s.lease, err = newLease(&options, s.identity)
		if err != nil {
			return nil, err
		}
		cluster.Wrap(func(next http.RoundTripper) http.RoundTripper { return fence{next, s.lease} })
	}
	s.client, err = kube.NewClient(cluster)
	if err != nil {
		return nil, err
	}
	// On a connection shared with a flood of writes, a watch's events take turns with the answers, and fall seconds behind.
	s.watching, err = kube.NewClient(kube.Apart(cluster))
	if err != nil {
		return nil, err
	}
	s.shown = newShown(s)
	return s, nil
}

// ErrUnreachable is in the error of a Run that found no API server.
var ErrUnreachable = errors.New("cannot reach the API server")

// Run schedules until the context ends, and then returns nil once its binds
// have had a moment to finish. It may be called once.
func (s *Scheduler) Run(ctx context.Context) error {
	defer close(s.stopped)
	defer s.ready.Store(false)
	ctx = klog.NewContext(ctx, logr.FromSlogHandler(s.options.Log.Handler()))
	served, err := watch.Discover(ctx, s.client)
	switch {
	case err != nil:
		err = fmt.Errorf("%w at %s: %w", ErrUnreachable, s.options.Cluster.Host, err)
	case s.options.LeaderElect:
		err = s.lead(ctx, func(term context.Context, elected <-chan struct{}) error { return s.serve(ctx, term, served, elected) })
	default:
		err = s.serve(ctx, context.WithoutCancel(ctx), served, nil)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Ready reports whether the scheduler has loaded the cluster, to schedule it or to stand by.
func (s *Scheduler) Ready() bool { return s.ready.Load() }

// Metrics returns the scheduler's metrics.
func (s *Scheduler) Metrics() prometheus.Gatherer { return s.metrics.registry }

// Inspect calls look on the engine's goroutine between two steps, and returns
// its result. It waits while the scheduler stands by. During a load, the engine has only a part of the cluster.
func Inspect[T any](ctx context.Context, s *Scheduler, look func(*core.Engine) T) (T, error) {
	result := make(chan T, 1)
	s.inbox.put(inspection(func(engine *core.Engine) { result <- look(engine) }))
	var none T
	select {
	case seen := <-result:
		return seen, nil
	case <-s.stopped:
		return none, errors.New("the scheduler has stopped")
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

type inspection func(*core.Engine)
