package write

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// chores keeps one outstanding write for each key, such as a pod's UID, the latest replacing any
// before it, and tries each until it is done or dropped.
type chores[T any] struct {
	queue workqueue.TypedRateLimitingInterface[string]

	mu    sync.Mutex
	byUID map[string]*T
}

func newChores[T any]() *chores[T] {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstPause, time.Minute)
	return &chores[T]{queue: workqueue.NewTypedRateLimitingQueue(backoff), byUID: map[string]*T{}}
}

func (c *chores[T]) add(uid string, chore *T, delay time.Duration) {
	c.mu.Lock()
	c.byUID[uid] = chore
	c.mu.Unlock()
	c.queue.AddAfter(uid, delay)
}

// Drop forgets what was to be written for a key.
func (c *chores[T]) Drop(uid string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byUID, uid)
}

func (c *chores[T]) get(uid string) *T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byUID[uid]
}

// run does the chores until the context ends.
func (c *chores[T]) run(ctx context.Context, log *slog.Logger, workers int, do func(context.Context, *T) error) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for c.next(ctx, log, do) {
			}
		})
	}
	<-ctx.Done()
	c.queue.ShutDown()
	running.Wait()
}

func (c *chores[T]) next(ctx context.Context, log *slog.Logger, do func(context.Context, *T) error) bool {
	uid, stopped := c.queue.Get()
	if stopped || ctx.Err() != nil {
		return false
	}
	defer c.queue.Done(uid)
	chore := c.get(uid)
	if chore != nil {
		call, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if err := do(call, chore); err != nil {
			// A first failure is usually a conflict with somebody's update.
			const worthAWarning = 3
			if c.queue.NumRequeues(uid) == worthAWarning {
				log.Warn("A write keeps failing, and will be tried again", "error", err)
			}
			c.queue.AddRateLimited(uid)
			if !isAboutOnePod(err) {
				sleep(ctx, time.Second)
			}
			return true
		}
	}
	c.queue.Forget(uid)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byUID[uid] == chore {
		delete(c.byUID, uid)
	}
	return true
}
