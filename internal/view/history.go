package view

import (
	"context"
	"slices"
	"sync"
	"time"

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
	Time          time.Time
	Used, Pending resource.List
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
	tree, err := r.Tree(ctx)
	if err != nil {
		return
	}
	queues := make(map[string][]Sample, len(tree.Queues))
	minutes := h.minutes
	keep := min(max(allSamples/len(tree.Queues), fewestSamples), mostSamples)
	for _, q := range tree.Queues {
		samples := h.queues[q.Path]
		if last := len(samples) - 1; last < 0 || !slices.Equal(samples[last].Used, q.Used) || !slices.Equal(samples[last].Pending, q.Pending) {
			samples = append(samples, Sample{now, q.Used, q.Pending})
		}
		queues[q.Path] = samples[max(len(samples)-keep, 0):]
	}
	if len(minutes) == 0 || now.Sub(minutes[len(minutes)-1].Time) >= time.Minute {
		if s, err := r.Summary(ctx); err == nil {
			minutes = append(minutes[max(len(minutes)+1-keptMinutes, 0):], Minute{now, s.Started, s.Allocated - s.Released})
			_, _ = r.Tallies(ctx) // Reading the tallies drops those of queues that have gone, even if nobody reads metrics.
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.queues = queues
	h.minutes = minutes
}
