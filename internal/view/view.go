// Package view shows a running engine to any number of readers without holding it up.
//
// A Recorder listens on the engine's goroutine, and keeps what the books forget:
// events, the course of each application, evictions and counts. A Reader copies
// both at once between two steps, and adds the copy up beside the engine. That is a
// Moment, which all who ask within a second share, and which is never changed.
// What is no figure of the engine's, such as a forecast, is a view of its own, shared in the same way.
package view

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
)

const (
	// piece is how many records one inspection reads.
	piece = 4096
	// A view is shared for a second, or longer if it would otherwise take over a hundredth of the engine's time.
	shortestLife, longestLife = time.Second, 30 * time.Second
	engineShare               = 100
	// While a view is made anew, its readers wait for renewalPatience, and then take the last, unless that expired over grace ago.
	renewalPatience, grace = 100 * time.Millisecond, 10 * time.Second
	buildTimeout           = 20 * time.Second
	// While the scheduler starts, a reader checks again at each startPoll, for up to startPatience.
	startPoll, startPatience = 50 * time.Millisecond, 5 * time.Second
)

// Source is a scheduler.
type Source interface {
	// Available returns ErrLoading or ErrStandby while there is no engine to show.
	Available() error
	// Leader returns the holder of the Lease, or nothing if that is not known.
	Leader(context.Context) string
	// Inspect calls look on the engine's goroutine between two steps. Once it has returned, look is not called and not running.
	Inspect(ctx context.Context, look func(*core.Engine)) error
	// Pod returns a pod that has not finished, whoever schedules it, or nil.
	Pod(namespace, name string) *corev1.Pod
}

// Why there may be no engine to show.
var (
	ErrLoading = errors.New("the scheduler is loading the cluster")
	ErrStandby = errors.New("this replica stands by")
)

// Reader makes views. It is safe for concurrent use.
type Reader struct {
	// Started is when the reader was made.
	Started time.Time

	source   Source
	recorder *Recorder
	history  history
	moments  moments
	health   atomic.Pointer[Health]
	drift    atomic.Int64
	rival    atomic.Bool

	mu     sync.Mutex
	shared map[any]*copied
}

// NewReader returns a reader of the engine that a recorder listens to.
func NewReader(source Source, recorder *Recorder) *Reader {
	return &Reader{Started: time.Now(), source: source, recorder: recorder, shared: map[any]*copied{}}
}

// Available returns ErrLoading or ErrStandby while there is no engine to show.
func (r *Reader) Available() error { return r.source.Available() }

// Await is like Available, but gives an engine that is loading a moment.
func (r *Reader) Await(ctx context.Context) error {
	awaitStart(ctx, func() bool { return !errors.Is(r.Available(), ErrLoading) })
	return r.Available()
}

// awaitStart returns once there reports true, or startPatience has passed.
func awaitStart(ctx context.Context, there func() bool) {
	if !there() {
		_ = wait.PollUntilContextTimeout(ctx, startPoll, startPatience, false, func(context.Context) (bool, error) { return there(), nil })
	}
}

// Leader returns the holder of the Lease, or nothing if that is not known.
func (r *Reader) Leader(ctx context.Context) string { return r.source.Leader(ctx) }

// SetRival says whether YuniKorn's scheduler runs, so that allot binds nothing.
func (r *Reader) SetRival(runs bool) { r.rival.Store(runs) }

// HasRival returns what SetRival has said.
func (r *Reader) HasRival() bool { return r.rival.Load() }

// Run samples usage and checks health until the context ends.
func (r *Reader) Run(ctx context.Context) {
	var checker checker
	for {
		r.moments.forgetUnread()
		pause := startPoll
		if r.Available() == nil {
			pause = sampleEvery
			r.sample(ctx)
			r.checkHealth(ctx, &checker)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// copied is a view that is being made, or has been.
type copied struct {
	done    chan struct{}
	value   any
	err     error
	began   time.Time
	expires time.Time // zero until it is done
	// last is the view that it is to replace, if that is good, until it is done.
	last *copied
}

func (c *copied) expired(now time.Time) bool { return !c.expires.IsZero() && !now.Before(c.expires) }

// share returns the view with a key. It builds one, unless a recent one exists or is being built.
func share[T any](ctx context.Context, r *Reader, key any, build func(*visit) T) (T, error) {
	c, last := r.renew(ctx, key, func(v *visit) any { return build(v) })
	var late <-chan time.Time
	if last != nil {
		late = time.After(renewalPatience - time.Since(c.began))
	}
	select {
	case <-c.done:
		return c.value.(T), c.err
	case <-late:
		return last.value.(T), nil
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// renew returns the view with a key, and while that is being made, the last one if it will do.
func (r *Reader) renew(ctx context.Context, key any, build func(*visit) any) (c, last *copied) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	c = r.shared[key]
	if c == nil || c.expired(now) {
		next := &copied{done: make(chan struct{}), began: now}
		if c != nil && c.err == nil {
			next.last = c
		}
		c = next
		maps.DeleteFunc(r.shared, func(_ any, old *copied) bool { return old.expired(now.Add(-grace)) })
		r.shared[key] = c
		// Others may wait for it, so it does not end with the request that began it.
		go r.make(context.WithoutCancel(ctx), c, build)
	}
	if c.last == nil || c.last.expired(now.Add(-grace)) {
		return c, nil
	}
	return c, c.last
}

func (r *Reader) make(ctx context.Context, c *copied, build func(*visit) any) {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	v := &visit{ctx: ctx, source: r.source}
	c.value = build(v)
	life := max(engineShare*v.cost, shortestLife)
	c.err = v.err
	if c.err != nil {
		life = 0
	}
	life = min(max(life, v.leastLife), longestLife)
	r.mu.Lock()
	c.expires = time.Now().Add(life)
	c.last = nil
	r.mu.Unlock()
	close(c.done)
}

// visit is the inspections that make one view. After one has failed, the rest do nothing.
type visit struct {
	ctx    context.Context
	source Source
	cost   time.Duration // of the engine's time
	err    error
	// leastLife is how long the view is shared even if it has failed, for what it has cost beside the engine.
	leastLife time.Duration
}

// look is lookAtEngine for what an inspector gives.
func (v *visit) look(read func(inspect.Inspector)) {
	v.lookAtEngine(func(e *core.Engine) { read(e.Inspect()) })
}

// lookAtEngine calls read on the engine's goroutine.
func (v *visit) lookAtEngine(read func(*core.Engine)) {
	if v.err != nil {
		return
	}
	err := v.source.Inspect(v.ctx, func(e *core.Engine) {
		defer func(began time.Time) {
			v.cost += time.Since(began)
			// Reading changes nothing, so a fault in it need not stop the scheduler.
			if fault := recover(); fault != nil {
				v.err = fmt.Errorf("a view failed: %v", fault)
			}
		}(time.Now())
		read(e)
	})
	v.err = errors.Join(v.err, err)
}

// walk visits a list on the engine's goroutine, a piece at a time. Each call of visit returns its cost in records.
func walk[T any](v *visit, rest []T, visit func(inspect.Inspector, T) int) {
	for len(rest) > 0 && v.err == nil {
		v.look(func(i inspect.Inspector) {
			for cost := 0; cost < piece && len(rest) > 0; rest = rest[1:] {
				cost += visit(i, rest[0])
			}
		})
	}
}
