package scheduler

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	listers "k8s.io/client-go/listers/core/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/view"
)

// Views returns the reader of the scheduler's state.
func (s *Scheduler) Views() *view.Reader { return s.shown.reader }

// shown is the scheduler as the source of views.
type shown struct {
	scheduler *Scheduler
	recorder  *view.Recorder
	reader    *view.Reader
	// pods is set from the end of the load until the end of the term.
	pods atomic.Pointer[listers.PodLister]
	// looks are taken between two turns of the loop, when the engine has settled.
	looks chan func(*core.Engine)

	mu      sync.Mutex
	leader  string
	askedAt time.Time
}

func newShown(s *Scheduler) *shown {
	source := &shown{scheduler: s, recorder: view.NewRecorder(), looks: make(chan func(*core.Engine))}
	source.reader = view.NewReader(source, source.recorder)
	return source
}

// open lets readers in, until the returned function is called.
func (s *shown) open(pods listers.PodLister) func() {
	s.pods.Store(&pods)
	return func() { s.pods.Store(nil) }
}

func (s *shown) Available() error {
	switch ready := s.scheduler.Ready(); {
	case s.pods.Load() != nil:
		return nil
	case ready && !s.scheduler.leads.Load():
		return view.ErrStandby
	}
	return view.ErrLoading
}

// Leader reads the Lease, no more often than the elector does.
func (s *shown) Leader(ctx context.Context) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.askedAt) >= retryPeriod {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), retryPeriod)
		defer cancel()
		lease, err := s.scheduler.client.CoordinationV1().Leases(s.scheduler.options.Namespace).Get(ctx, leaseName, metav1.GetOptions{})
		s.leader = ""
		s.askedAt = time.Now()
		if err == nil && lease.Spec.HolderIdentity != nil {
			s.leader = *lease.Spec.HolderIdentity
		}
	}
	return s.leader
}

func (s *shown) Inspect(ctx context.Context, look func(*core.Engine)) error {
	done := make(chan struct{})
	lookAndTell := func(engine *core.Engine) {
		defer close(done)
		look(engine)
	}
	select {
	case s.looks <- lookAndTell:
		<-done
		return nil
	case <-s.scheduler.stopped:
		return errors.New("the scheduler has stopped")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *shown) Pod(namespace, name string) *v1.Pod {
	pods := s.pods.Load()
	if pods == nil {
		return nil
	}
	pod, _ := (*pods).Pods(namespace).Get(name) // Its only error is that there is none.
	return pod
}
