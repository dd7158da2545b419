package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	leaseName     = "allot"
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

var errLeaseLost = errors.New("the lease could not be renewed, so another replica may be scheduling")

// lead waits for the lease and then calls serve, with a context that ends when
// the lease is lost. The lease is given up only after serve has returned.
func (s *Scheduler) lead(ctx context.Context, serve func(term context.Context) error) error {
	lock := &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: s.options.Namespace, Name: leaseName},
		Client:     s.client.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: s.identity},
	}
	elected := make(chan context.Context, 1)
	// The elector's own release runs before it ends the term, when binds may
	// still be going out, so the release is done here.
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { elected <- term },
			OnStoppedLeading: func() {},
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
			s.release(ctx, lock)
		}
	}()

	s.ready.Store(true)
	select {
	case <-ctx.Done():
		return nil
	case term := <-elected:
		s.ready.Store(false)
		if err := serve(term); term.Err() == nil {
			return err
		}
		return errLeaseLost
	}
}

// release lets a standby take over without waiting out the lease.
func (s *Scheduler) release(ctx context.Context, lock resourcelock.Interface) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retryPeriod)
	defer cancel()
	record, _, err := lock.Get(ctx)
	if err == nil && record.HolderIdentity == s.identity {
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		err = lock.Update(ctx, *record)
	}
	if err != nil {
		s.options.Log.Warn("The lease was not released, and will run out", "error", err)
	}
}
