package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/allot-scheduler/allot/internal/kube"
)

const (
	leaseName     = "allot"
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = time.Second
)

var errLeaseLost = errors.New("the lease could not be renewed, so another replica may be scheduling")

// lease is the lock, with the time until which it is known to be held.
type lease struct {
	resourcelock.Interface
	identity string
	until    atomic.Pointer[time.Time]
}

func newLease(options *Options, identity string) (*lease, error) {
	// On a connection of its own, no flood of binds is ahead of a renewal.
	config := kube.Apart(options.Cluster)
	config.Timeout = renewDeadline / 2
	client, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	return &lease{identity: identity, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: options.Namespace, Name: leaseName},
		Client:     client.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}}, nil
}

func (l *lease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *lease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *lease) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	until := time.Now().Add(renewDeadline + retryPeriod)
	err := send(ctx, record)
	if err == nil && record.HolderIdentity == l.identity {
		l.until.Store(&until)
	}
	return err
}

// fence refuses every write while the lease is not known to be held. The
// elector alone would let a process that was paused write before it has noticed.
type fence struct {
	http.RoundTripper
	lease *lease
}

func (f fence) RoundTrip(request *http.Request) (*http.Response, error) {
	if until := f.lease.until.Load(); request.Method != http.MethodGet && (until == nil || time.Now().After(*until)) {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, errLeaseLost
	}
	return f.RoundTripper.RoundTrip(request)
}

// lead calls serve at once, with a channel that is closed when this replica
// leads and a context that ends when it has lost the lease. The lease is given
// up only after serve has returned.
func (s *Scheduler) lead(ctx context.Context, serve func(term context.Context, elected <-chan struct{}) error) error {
	term, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)
	elected := make(chan struct{})
	// The elector's own release runs before it ends the term, when binds may
	// still be going out, so the release is done here.
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: s.lease, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(elected) },
			OnStoppedLeading: func() { end(errLeaseLost) },
		},
	})
	if err != nil {
		return fmt.Errorf("set up leader election: %w", err)
	}
	running, resign := context.WithCancel(context.WithoutCancel(ctx))
	resigned := make(chan struct{})
	go func() {
		defer close(resigned)
		elector.Run(running)
	}()
	defer func() {
		resign()
		<-resigned
		if elector.IsLeader() {
			s.release(ctx, s.lease)
		}
	}()

	err = serve(term, elected)
	return cmp.Or(context.Cause(term), err)
}

// release lets a standby take over without waiting out the lease.
func (s *Scheduler) release(ctx context.Context, lock resourcelock.Interface) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*retryPeriod)
	defer cancel()
	record, _, err := lock.Get(ctx)
	if err == nil && record.HolderIdentity == s.identity {
		record.HolderIdentity = ""
		record.LeaseDurationSeconds = 1
		err = lock.Update(ctx, *record)
	}
	if err != nil {
		s.options.Log.Warn("The lease was not released, and will run out", "error", err)
	}
}
