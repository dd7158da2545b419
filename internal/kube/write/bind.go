package write

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/kube"
)

// Preparer is a member's trial, where that has volumes or devices to see to.
type Preparer interface {
	Prepares() bool
	PreBind(context.Context) error
	Unreserve(context.Context)
}

// Result is how a member's bind ended.
type Result struct {
	core.Member
	Err  error // nil if the pod is bound to the member's node
	Took time.Duration
}

// Binder binds gangs.
type Binder struct {
	client  *kube.Client
	poster  *poster
	window  *Window
	done    func(Result)
	running sync.WaitGroup
	// idle hands a bind to a goroutine that has finished one, and has the stack for it.
	idle    chan *binding
	resting atomic.Int32
}

// NewBinder returns a binder. Done gets one result for each member, on any
// goroutine, once it is known for certain. It gets none after the context has ended.
func NewBinder(client *kube.Client, window *Window, done func(Result)) *Binder {
	return &Binder{client: client, poster: newPoster(client), window: window, done: done, idle: make(chan *binding)}
}

// Start binds a gang. All its members finish pre-bind, outside the window,
// before any is bound.
func (b *Binder) Start(ctx context.Context, members []core.Member) {
	var preparers []Preparer
	for _, m := range members {
		if p, ok := m.Trial.(Preparer); ok && p.Prepares() {
			preparers = append(preparers, p)
		}
	}
	began := time.Now()
	if len(preparers) == 0 {
		b.bindAll(ctx, members, began)
		return
	}
	b.running.Go(func() {
		group, preparing := errgroup.WithContext(ctx)
		for _, p := range preparers {
			group.Go(func() error { return p.PreBind(preparing) })
		}
		if err := group.Wait(); err != nil {
			for _, m := range members {
				b.finish(ctx, m, err, began)
			}
			return
		}
		b.bindAll(ctx, members, began)
	})
}

// Wait returns when no bind is under way.
func (b *Binder) Wait() { b.running.Wait() }

// Close waits, and ends the binder's goroutines. Nothing may be started after it.
func (b *Binder) Close() {
	b.Wait()
	close(b.idle)
}

func (b *Binder) bindAll(ctx context.Context, members []core.Member, began time.Time) {
	b.window.enter(len(members))
	b.running.Add(len(members))
	for i := range members {
		attempt := &binding{Binder: b, Member: &members[i], began: began, inWindow: true}
		select {
		case b.idle <- attempt:
		default:
			go b.work(ctx, attempt)
		}
	}
}

// work does one bind, and then others as they come. All must be under the same context.
func (b *Binder) work(ctx context.Context, attempt *binding) {
	for attempt != nil {
		b.finish(ctx, *attempt.Member, attempt.run(ctx), attempt.began)
		attempt.leaveWindow()
		b.running.Done()
		attempt = nil
		if b.resting.Add(1) <= largestWindow {
			attempt = <-b.idle
		}
		b.resting.Add(-1)
	}
}

func (b *Binder) finish(ctx context.Context, m core.Member, err error, began time.Time) {
	if ctx.Err() != nil {
		return
	}
	if p, ok := m.Trial.(Preparer); ok && err != nil {
		unreserving, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		p.Unreserve(unreserving)
	}
	b.done(Result{m, err, time.Since(began)})
}

const (
	// A Binding is sent this many times while the server refuses it for reasons that may pass.
	bindTries = 4
	// lateWrite is how long a write may still land after the server has answered it with an error of its own.
	lateWrite    = 5 * time.Second
	firstPause   = 250 * time.Millisecond
	longestPause = 10 * time.Second
)

// binding is the way of one pod's Binding to a certain outcome.
type binding struct {
	*Binder
	*core.Member
	began    time.Time
	inWindow bool
	pause    time.Duration
	// doubt is the time until which a Binding that was sent may still take effect.
	doubt time.Time
}

func (b *binding) leaveWindow() {
	if b.inWindow {
		b.inWindow = false
		b.window.leave()
	}
}

// run sends the same Binding until the server gives a clear answer. While the
// server is overloaded or out of reach it stays in the window, which stops the
// engine; trouble with this one pod does not.
func (b *binding) run(ctx context.Context) error {
	for answers := 0; ; {
		sent := time.Now()
		err := b.poster.post(ctx, sent, b.Pod, b.Node)
		if err == nil {
			b.window.succeeded(time.Since(sent))
			return nil
		}
		status, answered := errors.AsType[*apierrors.StatusError](err)
		switch {
		case !answered:
			b.doubtUntil(sent.Add(callTimeout + lateWrite))
			b.window.overloaded(sent)
		case status.ErrStatus.Code == http.StatusTooManyRequests:
			answers++
			b.window.overloaded(sent)
		case status.ErrStatus.Code >= http.StatusInternalServerError:
			answers++
			b.doubtUntil(time.Now().Add(lateWrite))
			b.leaveWindow()
		default:
			answers = bindTries
		}
		if answers >= bindTries {
			b.leaveWindow()
			return b.settle(ctx, err)
		}
		if !b.wait(ctx, err) {
			return ctx.Err()
		}
	}
}

func (b *binding) doubtUntil(at time.Time) {
	if at.After(b.doubt) {
		b.doubt = at
	}
}

// settle finds out what a refusal means. A conflict may be with our own earlier
// Binding, and a read that shows no node counts only once none can still land.
func (b *binding) settle(ctx context.Context, refusal error) error {
	if b.doubt.IsZero() && !apierrors.IsConflict(refusal) {
		return refusal
	}
	for {
		asked := time.Now()
		pod, err := b.read(ctx)
		switch {
		case apierrors.IsNotFound(err):
			return refusal
		case err != nil:
		case string(pod.UID) != b.Pod.UID:
			return refusal
		case pod.Spec.NodeName == b.Node:
			return nil
		case pod.Spec.NodeName != "":
			return fmt.Errorf("the pod is already bound to %s", pod.Spec.NodeName)
		case pod.DeletionTimestamp != nil || !asked.Before(b.doubt):
			return refusal
		}
		if !b.wait(ctx, err) {
			return ctx.Err()
		}
	}
}

func (b *binding) read(ctx context.Context) (*v1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return b.client.CoreV1().Pods(b.Pod.Namespace).Get(ctx, b.Pod.Name, metav1.GetOptions{})
}

// wait pauses twice as long as the last time, or as long as the server asks.
func (b *binding) wait(ctx context.Context, err error) bool {
	b.pause = min(max(firstPause, 2*b.pause), longestPause)
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return sleep(ctx, max(b.pause, min(time.Duration(seconds)*time.Second, callTimeout)))
}
