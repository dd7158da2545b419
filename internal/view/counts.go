package view

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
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

func (c *counts) configure(tree *queue.Tree) {
	c.perApplication = slices.ContainsFunc(tree.Config.Rules, func(first queue.Rule) bool {
		for rule := &first; rule != nil; rule = rule.Parent {
			if rule.Kind == queue.Application && rule.Create {
				return true
			}
		}
		return false
	})
}

func (c *counts) tallyOf(q *queue.Queue, now time.Time) *tally {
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
func (c *counts) labelOf(q *queue.Queue) string {
	for q.Origin == queue.Dynamic && c.tallies[q.Path] == nil {
		q = q.Parent
	}
	return q.Path
}

// expire reports whether a tally's queue has been gone for long, and then drops it.
func (c *counts) expire(tree *queue.Tree, path string, now time.Time) bool {
	t := c.tallies[path]
	if tree.Lookup(path) != nil {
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
		walk(v, func(*core.Engine) []string { return slices.Collect(maps.Keys(c.tallies)) }, func(e *core.Engine, path string) int {
			if !c.expire(e.Books().Tree, path, now) {
				t := c.tallies[path].Tally
				t.Evictions = maps.Clone(t.Evictions)
				tallies[path] = t
			}
			return 4
		})
		return tallies
	})
}

// Waiters are waiting pods with one queue and one kind of reason. Either may be empty.
type Waiters struct {
	Queue string
	Kind  reason.Kind
}

// Census is how many pods wait, and since when the oldest in each queue does.
type Census struct {
	Pods   map[Waiters]int
	Oldest map[string]time.Time
}

// Census counts the waiting pods. It reads every pod.
func (r *Reader) Census(ctx context.Context) (*Census, error) {
	return share(ctx, r, "census", func(v *visit) *Census {
		census := &Census{map[Waiters]int{}, map[string]time.Time{}}
		walk(v, everyPod, func(_ *core.Engine, p *ledger.Pod) int {
			if !waits(p.State) || p.Spec.StandIn {
				return 1
			}
			var key Waiters
			if p.Seat != nil {
				key.Queue = r.recorder.counts.labelOf(p.Seat.Leaf)
			}
			if p.Told != nil {
				key.Kind = p.Told.Kind
			}
			census.Pods[key]++
			created := time.UnixMicro(p.Spec.Created)
			if oldest, ok := census.Oldest[key.Queue]; !ok || created.Before(oldest) {
				census.Oldest[key.Queue] = created
			}
			return 2
		})
		return census
	})
}

// Summary is the engine's sizes and totals, and its reservation.
type Summary struct {
	core.Counts
	Totals
	Queues      int
	Running     int64 // applications that have started
	Pools       []Pool
	Config      *queue.Config
	Reservation *Reservation // or nil
}

// Summary returns the summary, which costs next to nothing.
func (r *Reader) Summary(ctx context.Context) (*Summary, error) {
	return share(ctx, r, "summary", func(v *visit) *Summary {
		s := &Summary{}
		v.look(func(e *core.Engine) {
			books := e.Books()
			s.Counts = e.Counts()
			s.Totals = r.recorder.counts.Totals
			s.Queues = len(r.recorder.queues)
			s.Running = books.Tree.Root.Started
			s.Config = books.Tree.Config
			s.Reservation = reservationOf(e)
			for i, name := range books.Tree.Pools {
				s.Pools = append(s.Pools, Pool{name, books.Nodes.Pools[i].Nodes, books.Names.List(books.Nodes.Pools[i].Capacity)})
			}
		})
		return s
	})
}
