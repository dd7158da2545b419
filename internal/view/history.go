package view

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

const (
	sampleEvery = 2 * time.Second
	// The queues share allSamples equally, but each keeps from fewestSamples to mostSamples.
	// A sample is added only when usage has changed.
	allSamples, fewestSamples, mostSamples = 100_000, 10, 900
	keptMinutes                            = 1440
)

// Sample is a queue's usage from one time until the next sample.
type Sample struct {
	Time time.Time
	Level
	// Pools is nil where there is only one.
	Pools map[string]Level
}

// In returns the level in a pool, or with no name in all.
func (s *Sample) In(pool string) Level {
	if pool == "" || s.Pools == nil && pool == queue.DefaultPool {
		return s.Level
	}
	return s.Pools[pool]
}

// Level is what is used, the part of that which is promised, and what is pending.
type Level struct{ Used, Promised, Pending resource.List }

func (l Level) equal(other Level) bool {
	return slices.Equal(l.Used, other.Used) && slices.Equal(l.Promised, other.Promised) && slices.Equal(l.Pending, other.Pending)
}

// books are the queues alone, as the engine adds them up. They are far cheaper than a moment.
type books struct {
	*inspect.Tree
	promised map[queueIn]resource.List
}

type queueIn struct {
	queue *inspect.Queue
	pool  int
}

func (r *Reader) books(ctx context.Context) (books, error) {
	return share(ctx, r, "books", func(v *visit) books {
		b := books{promised: map[queueIn]resource.List{}}
		var promised []inspect.Pod
		v.look(func(i inspect.Inspector) {
			b.Tree = i.Tree()
			promised = i.Promised()
		})
		for _, p := range promised {
			for q := b.Lookup(p.Queue); q != nil; q = q.Parent {
				b.promise(queueIn{q, p.Pool}, p.Size.List)
				b.promise(queueIn{q, AllPools}, p.Size.List)
			}
		}
		return b
	})
}

func (b books) promise(in queueIn, request resource.List) {
	sum := b.promised[in]
	sum.Add(request, 1)
	b.promised[in] = sum
}

func (b books) sample(now time.Time, q *inspect.Queue) Sample {
	s := Sample{Time: now, Level: Level{q.Used, b.promised[queueIn{q, AllPools}], q.Pending}}
	if len(q.Pools) > 1 {
		s.Pools = map[string]Level{}
		for pool, in := range q.Pools {
			s.Pools[in.Pool] = Level{in.Used, b.promised[queueIn{q, pool}], in.Pending}
		}
	}
	return s
}

// Minute is the running applications and their bound pods at one time.
type Minute struct {
	Time               time.Time
	Applications, Pods int64
}

// history has slices that are only ever appended to, so readers share them.
type history struct {
	mu      sync.Mutex
	queues  map[string][]Sample
	minutes []Minute
}

// History returns the recent usage of a queue, oldest first.
func (r *Reader) History(path string) []Sample {
	r.history.mu.Lock()
	defer r.history.mu.Unlock()
	return r.history.queues[path]
}

// Minutes returns a sample for each minute of the last day, oldest first.
func (r *Reader) Minutes() []Minute {
	r.history.mu.Lock()
	defer r.history.mu.Unlock()
	return r.history.minutes
}

// sample is the only writer of the history. What cannot be read now is left out.
func (r *Reader) sample(ctx context.Context) {
	h := &r.history
	now := time.Now()
	tree, err := r.books(ctx)
	if err != nil {
		return
	}
	queues := make(map[string][]Sample, len(tree.Queues))
	minutes := h.minutes
	keep := min(max(allSamples/len(tree.Queues), fewestSamples), mostSamples)
	for _, q := range tree.Queues {
		samples := h.queues[q.Path]
		next := tree.sample(now, q)
		if last := len(samples) - 1; last < 0 || !samples[last].equal(next.Level) || !maps.EqualFunc(samples[last].Pools, next.Pools, Level.equal) {
			samples = append(samples, next)
		}
		queues[q.Path] = samples[max(len(samples)-keep, 0):]
	}
	if len(minutes) == 0 || now.Sub(minutes[len(minutes)-1].Time) >= time.Minute {
		minute := Minute{Time: now, Applications: tree.Root().Started}
		v := &visit{ctx: ctx, source: r.source}
		v.look(func(inspect.Inspector) { minute.Pods = r.recorder.counts.Allocated - r.recorder.counts.Released })
		if v.err == nil {
			minutes = append(minutes[max(len(minutes)+1-keptMinutes, 0):], minute)
			_, _ = r.Tallies(ctx) // Reading the tallies drops those of queues that have gone, even if nobody reads metrics.
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.queues = queues
	h.minutes = minutes
}
