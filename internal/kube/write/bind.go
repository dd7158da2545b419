package write

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/core/decision"
)

// mostBinds limits the binds that have a goroutine: those in the window, and
// those that have left it while their outcome is in doubt.
const mostBinds = 4 * largestWindow

// Result is how a member's bind ended.
type Result struct {
	decision.Member
	Err  error // nil if the pod is bound to the member's node
	Took time.Duration
}

// Binder binds gangs. A gang takes room in the window for all its members at
// once, and their Bindings are sent in order, a window's worth at a time.
type Binder struct {
	client   kubernetes.Interface
	window   *Window
	done     func(Result)
	preBinds preBinds
	running  sync.WaitGroup

	mu      sync.Mutex
	queue   []*binding // not yet sent
	active  int        // binds that have a goroutine
	sending int        // those of them that are still in the window
}

// NewBinder returns a binder. Done gets one result for each member, on any
// goroutine, once it is known for certain. It gets none after the context has ended.
func NewBinder(client kubernetes.Interface, window *Window, done func(Result)) *Binder {
	return &Binder{client: client, window: window, done: done, preBinds: preBinds{window: window, lanes: map[string]*lane{}}}
}

// Start binds a gang. All its members finish pre-bind before any is bound.
//
// The members must be in the order in which their trials were reserved, since a
// pre-bind may wait for an earlier one. Every call must have the same context.
func (b *Binder) Start(ctx context.Context, members []decision.Member) {
	began := time.Now()
	var preparers []Preparer
	for _, m := range members {
		if p, ok := m.Trial.(Preparer); ok && p.Prepares() {
			preparers = append(preparers, p)
		}
	}
	if len(preparers) == 0 {
		b.enqueue(ctx, members, began)
		return
	}
	b.running.Add(1)
	b.preBinds.add(ctx, members[0].Pod, preparers, func(err error) {
		defer b.running.Done()
		if err == nil {
			b.enqueue(ctx, members, began)
			return
		}
		for _, m := range members {
			b.finish(ctx, m, err, began)
		}
	})
}

// Wait returns when no bind is queued or under way.
func (b *Binder) Wait() { b.running.Wait() }

func (b *Binder) enqueue(ctx context.Context, members []decision.Member, began time.Time) {
	b.window.enter(len(members))
	b.running.Add(len(members))
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, m := range members {
		b.queue = append(b.queue, &binding{Binder: b, Member: m, began: began, inWindow: true})
	}
	b.dispatch(ctx)
}

// dispatch starts as many queued binds as the limits allow. The caller has the lock.
func (b *Binder) dispatch(ctx context.Context) {
	for len(b.queue) > 0 && b.sending < b.window.Size() && b.active < mostBinds {
		next := b.queue[0]
		b.queue[0] = nil
		b.queue = b.queue[1:]
		b.sending++
		b.active++
		go b.bind(ctx, next)
	}
}

func (b *Binder) bind(ctx context.Context, attempt *binding) {
	defer b.running.Done()
	err := attempt.run(ctx)
	b.finish(ctx, attempt.Member, err, attempt.began)
	attempt.leaveWindow(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.active--
	b.dispatch(ctx)
}

// leaveWindow gives the bind's room to the next. A second call does nothing.
func (b *binding) leaveWindow(ctx context.Context) {
	if !b.inWindow {
		return
	}
	b.inWindow = false
	b.mu.Lock()
	b.sending--
	b.dispatch(ctx)
	b.mu.Unlock()
	b.window.leave(1)
}

func (b *Binder) finish(ctx context.Context, m decision.Member, err error, began time.Time) {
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
