package scenario

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// ErrNotServed means that the cluster lacks an API which the scenario needs.
var ErrNotServed = errors.New("the cluster does not serve a needed API")

// Scheduler starts and kills the scheduler under test.
type Scheduler interface {
	// Run runs a new scheduler until the context ends, and then kills it without warning. It returns once the
	// scheduler is gone. A return before the context ends fails the scenario.
	Run(ctx context.Context) error
}

// SchedulerFunc makes a [Scheduler] of a function.
type SchedulerFunc func(ctx context.Context) error

// Run calls f.
func (f SchedulerFunc) Run(ctx context.Context) error { return f(ctx) }

// Stage is where a scenario is played.
type Stage struct {
	// Config reaches a fresh cluster, in which no kubelet or controller runs.
	Config    *rest.Config
	Scheduler Scheduler
	// Controllers runs those of workloads until the context ends, for a scenario that asks for them.
	Controllers func(context.Context) error
	// AfterExpect, if set, is called after each expectation that was met while a scheduler ran.
	AfterExpect func() error
}

// player is one scenario under way.
type player struct {
	Stage
	client  kubernetes.Interface
	dynamic dynamic.Interface
	// fail ends the scenario from another goroutine.
	fail context.CancelCauseFunc
	// kill is nil while no scheduler runs.
	kill func()
	// background counts the goroutines that end with the scenario.
	background sync.WaitGroup
	// controlled says that controllers run.
	controlled bool
	*view
}

// Play takes the steps in order, and returns the first failure. It leaves no goroutine and no scheduler running.
func (s *Scenario) Play(ctx context.Context, stage Stage) error {
	p, err := newPlayer(stage)
	if err != nil {
		return err
	}
	if err := p.checkServed(ctx, s.Needs); err != nil {
		return err
	}
	ctx, p.fail = context.WithCancelCause(ctx)
	defer p.background.Wait()
	defer p.fail(nil)
	if s.Controllers {
		p.startControllers(ctx)
	}
	if err := p.setUp(ctx, s.Queues); err != nil {
		return fmt.Errorf("set up: %w", err)
	}
	for i, step := range s.Steps {
		err := p.take(ctx, step)
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

func newPlayer(stage Stage) (*player, error) {
	config := rest.CopyConfig(stage.Config)
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	anyKind, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &player{Stage: stage, client: client, dynamic: anyKind, view: newView()}, nil
}

func (p *player) checkServed(ctx context.Context, paths []string) error {
	for _, path := range paths {
		err := p.client.Discovery().RESTClient().Get().AbsPath("/apis", path).Do(ctx).Error()
		if apierrors.IsNotFound(err) {
			return fmt.Errorf("%w: %s", ErrNotServed, path)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *player) setUp(ctx context.Context, queues string) error {
	if err := p.ensureNamespace(ctx, Namespace); err != nil {
		return err
	}
	if err := p.setQueues(ctx, queues); err != nil {
		return err
	}
	if err := p.startWatching(ctx); err != nil {
		return err
	}
	return p.startScheduler(ctx)
}

func (p *player) take(ctx context.Context, s Step) error {
	switch {
	case s.Nodes != nil:
		return p.addNodes(ctx, s.Nodes)
	case s.Pods != nil:
		return p.addPods(ctx, s.Pods)
	case s.Apply != nil:
		return p.apply(ctx, s.Apply)
	case s.Patch != nil:
		return p.patch(ctx, s.Patch)
	case s.Delete != nil:
		return p.delete(ctx, s.Delete)
	case s.Queues != "":
		return p.setQueues(ctx, s.Queues)
	case s.Finish != nil:
		return p.finishNamed(ctx, s.Finish)
	case s.FinishSet != "":
		return p.end(ctx, &Ending{Set: s.FinishSet, As: string(v1.PodSucceeded)})
	case s.End != nil:
		return p.end(ctx, s.End)
	case s.DeleteNode != "":
		return p.delete(ctx, &Deletion{Target: Target{APIVersion: "v1", Kind: "Node", Name: s.DeleteNode}})
	case s.Scheduler == "start":
		return p.startScheduler(ctx)
	case s.Scheduler == "kill":
		p.killScheduler()
		return nil
	case s.Expect != nil:
		return p.expect(ctx, s.Expect)
	}
	return sleep(ctx, s.Sleep.Duration)
}

func (p *player) startControllers(ctx context.Context) {
	p.controlled = true
	p.background.Go(func() {
		if err := p.Controllers(ctx); err != nil && ctx.Err() == nil {
			p.fail(fmt.Errorf("the controllers stopped: %w", err))
		}
	})
}

func (p *player) startScheduler(ctx context.Context) error {
	if p.kill != nil {
		return errors.New("the scheduler is already running")
	}
	life, end := context.WithCancel(ctx)
	gone := make(chan struct{})
	p.kill = func() {
		end()
		<-gone
	}
	p.background.Go(func() {
		defer close(gone)
		switch err := p.Scheduler.Run(life); {
		case life.Err() != nil:
		case err != nil:
			p.fail(fmt.Errorf("the scheduler stopped: %w", err))
		default:
			p.fail(errors.New("the scheduler stopped"))
		}
	})
	return nil
}

func (p *player) killScheduler() {
	if p.kill != nil {
		p.kill()
		p.kill = nil
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
