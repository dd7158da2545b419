package view

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

const (
	// mostDynamic is how many queues that rules made may have series of their own.
	mostDynamic = 500
	// A queue that has gone keeps its series for tallyAge.
	tallyAge = time.Hour
)

// WaitBuckets are the upper limits of Tally.Waits, in seconds.
var WaitBuckets = [...]float64{1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600}

// Totals count what has happened since the recorder was made.
type Totals struct {
	Allocated, Released, BindsFailed                 int64 // pods
	Submitted, Accepted, Rejected, Completed, Failed int64 // applications
	Decommissioned                                   int64 // nodes
}

// Tally counts what has happened in one queue, and in those below it that have no tally.
type Tally struct {
	Allocated, Released, Completed, Failed int64
	// Waits is a histogram of how long bound pods had waited. The last bucket has the waits above every limit.
	Waits       [len(WaitBuckets) + 1]uint64
	WaitSeconds float64
	Evictions   map[reason.Kind]int64
}

type tally struct {
	Tally
	dynamic bool
	seen    time.Time // when its queue was last known to exist
}

func (t *tally) observeWait(wait time.Duration) {
	seconds := max(wait.Seconds(), 0)
	bucket, _ := slices.BinarySearch(WaitBuckets[:], seconds)
	t.Waits[bucket]++
	t.WaitSeconds += seconds
}

func (t *tally) countEviction(kind reason.Kind) {
	if t.Evictions == nil {
		t.Evictions = map[reason.Kind]int64{}
	}
	t.Evictions[kind]++
}

// counts are the recorder's totals and tallies. Only a queue with a tally gets series in
// the metrics, so queues that are made for each application get none.
type counts struct {
	Totals
	tallies   map[string]*tally
	queueless tally // of applications with no queue; it is not shown
	dynamic   int
	// perApplication is set while a rule names queues after applications.
	perApplication bool
}

func newCounts() counts { return counts{tallies: map[string]*tally{}} }

// releaseAll counts every bound pod as released, since a new engine reports each as bound again.
func (c *counts) releaseAll() {
	c.Released = c.Allocated
	for _, t := range c.tallies {
		t.Released = t.Allocated
	}
}

func (c *counts) configure(config *queue.Config) {
	c.perApplication = slices.ContainsFunc(config.Rules, func(first queue.Rule) bool {
		for rule := &first; rule != nil; rule = rule.Parent {
			if rule.Kind == queue.Application && rule.Create {
				return true
			}
		}
		return false
	})
}

func (c *counts) tallyOf(q *queue.Identity, now time.Time) *tally {
	dynamic := q.Origin == queue.Dynamic
	if c.tallies[q.Path] == nil {
		if dynamic && (c.perApplication || c.dynamic >= mostDynamic) {
			return c.tallyOf(q.Parent, now)
		}
		c.tallies[q.Path] = &tally{dynamic: dynamic, seen: now}
		if dynamic {
			c.dynamic++
		}
	}
	return c.tallies[q.Path]
}

// labelOf returns the path of the queue under which one is counted.
func (c *counts) labelOf(q *queue.Identity) string {
	for q.Origin == queue.Dynamic && c.tallies[q.Path] == nil {
		q = q.Parent
	}
	return q.Path
}

// expire reports whether a tally's queue has been gone for long, and then drops it.
func (c *counts) expire(i inspect.Inspector, path string, now time.Time) bool {
	t := c.tallies[path]
	if i.Identity(path) != nil {
		t.seen = now
	}
	if now.Sub(t.seen) < tallyAge {
		return false
	}
	delete(c.tallies, path)
	if t.dynamic {
		c.dynamic--
	}
	return true
}

// Tallies returns the tallies by queue.
func (r *Reader) Tallies(ctx context.Context) (map[string]Tally, error) {
	return share(ctx, r, "tallies", func(v *visit) map[string]Tally {
		c := &r.recorder.counts
		now := time.Now()
		tallies := map[string]Tally{}
		var paths []string
		v.look(func(inspect.Inspector) { paths = slices.Collect(maps.Keys(c.tallies)) })
		walk(v, paths, func(i inspect.Inspector, path string) int {
			if !c.expire(i, path, now) {
				t := c.tallies[path].Tally
				t.Evictions = maps.Clone(t.Evictions)
				tallies[path] = t
			}
			return 4
		})
		return tallies
	})
}

// unlabelled returns the queues that have no series of their own.
func (c *counts) unlabelled(tree *inspect.Tree) map[*inspect.Queue]bool {
	queues := map[*inspect.Queue]bool{}
	for _, q := range tree.Queues {
		if q.Origin == queue.Dynamic && c.tallies[q.Path] == nil {
			queues[q] = true
		}
	}
	return queues
}
