package write

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/core"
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
	Client kubernetes.Interface
	Window *Window
	// Done gets one result for each member, on any goroutine, once it is known
	// for certain. It gets none after the context has ended.
	Done func(Result)

	running sync.WaitGroup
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

func (b *Binder) bindAll(ctx context.Context, members []core.Member, began time.Time) {
	b.Window.enter(len(members))
	for i := range members {
		b.running.Go(func() {
			attempt := binding{Binder: b, Member: &members[i], inWindow: true}
			err := attempt.run(ctx)
			b.finish(ctx, members[i], err, began)
			attempt.leaveWindow()
		})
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
	b.Done(Result{m, err, time.Since(began)})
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
	inWindow bool
	pause    time.Duration
	// doubt is the time until which a Binding that was sent may still take effect.
	doubt time.Time
}

func (b *binding) leaveWindow() {
	if b.inWindow {
		b.inWindow = false
		b.Window.leave()
	}
}

// run sends the same Binding until the server gives a clear answer. While the
// server is overloaded or out of reach it stays in the window, which stops the
// engine; trouble with this one pod does not.
func (b *binding) run(ctx context.Context) error {
	for answers := 0; ; {
		sent := time.Now()
		err := b.send(ctx)
		if err == nil {
			b.Window.succeeded(time.Since(sent))
			return nil
		}
		status, answered := errors.AsType[*apierrors.StatusError](err)
		switch {
		case !answered:
			b.doubtUntil(sent.Add(callTimeout + lateWrite))
			b.Window.overloaded(sent)
		case status.ErrStatus.Code == http.StatusTooManyRequests:
			answers++
			b.Window.overloaded(sent)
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

func (b *binding) send(ctx context.Context) error {
	pod := b.Pod
	// client-go's own retries would hide the server's overload from the window.
	return b.Client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("binding").MaxRetries(0).Timeout(callTimeout).
		Body(&v1.Binding{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, UID: types.UID(pod.UID)},
			Target:     v1.ObjectReference{Kind: "Node", Name: b.Node},
		}).Do(ctx).Error()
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
	return b.Client.CoreV1().Pods(b.Pod.Namespace).Get(ctx, b.Pod.Name, metav1.GetOptions{})
}

// wait pauses twice as long as the last time, or as long as the server asks.
func (b *binding) wait(ctx context.Context, err error) bool {
	b.pause = min(max(firstPause, 2*b.pause), longestPause)
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return sleep(ctx, max(b.pause, min(time.Duration(seconds)*time.Second, callTimeout)))
}
