package view

import (
	"context"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Usage is what is used and what waits. Held and Leaving are parts of Used.
type Usage struct{ Used, Held, Leaving, Pending resource.List }

func totalOf(names *resource.Names, u *queue.Usage) Usage {
	return Usage{names.List(u.Total(queue.Used)), names.List(u.Total(queue.Held)), names.List(u.Total(queue.Leaving)), names.List(u.Total(queue.Pending))}
}

// Capacity is usage against an effective guarantee and max.
type Capacity struct {
	Usage
	Guarantee, Max resource.List
}

// Queue is one queue. Its own figures are sums over all pools.
type Queue struct {
	Path     string
	Parent   *Queue
	Children []*Queue
	Depth    int
	Origin   queue.Origin
	Spec     *queue.Spec
	Capacity
	// Pools is in the order of Tree.Pools. With one pool it has the queue's own figures.
	Pools    []Capacity
	Started  int64
	Priority int32
	// Label is the path under which metrics count the queue: its own, or an ancestor's.
	Label string
}

// Leaf reports whether applications may be placed in the queue.
func (q *Queue) Leaf() bool { return !q.Spec.Parent && len(q.Children) == 0 }

// Terms returns what is configured for the queue in a pool.
func (q *Queue) Terms(pool string) queue.PoolTerms {
	terms := q.Spec.Pools[pool]
	unset := func(c queue.Capacity) bool { return c.Every == nil && len(c.ByName) == 0 }
	if pool == queue.DefaultPool && unset(terms.Guaranteed) {
		terms.Guaranteed = q.Spec.Guaranteed
	}
	if unset(terms.Max) {
		terms.Max = q.Spec.Max
	}
	return terms
}

// Within reports whether a path is that of a queue or of one below it.
func Within(path, ancestor string) bool {
	rest, ok := strings.CutPrefix(path, ancestor)
	return ok && (rest == "" || rest[0] == '.')
}

// Tree is all queues.
type Tree struct {
	// Queues has root first, and each queue before its children.
	Queues []*Queue
	Pools  []string
	byPath map[string]*Queue
}

// Lookup returns the queue with a path, in any case, or nil.
func (t *Tree) Lookup(path string) *Queue { return t.byPath[strings.ToLower(path)] }

// Tree returns all queues.
func (r *Reader) Tree(ctx context.Context) (*Tree, error) {
	return share(ctx, r, "tree", func(v *visit) *Tree {
		tree := &Tree{}
		var parents []string
		walk(v, func(e *core.Engine) []*queue.Queue {
			tree.Pools = e.Books().Tree.Pools
			return slices.Collect(e.Books().Tree.All())
		}, func(e *core.Engine, q *queue.Queue) int {
			if q.Origin == queue.Remnant { // Its parent has its path, and counts its usage.
				return 1
			}
			copied := queueOf(e.Books().Names, q, len(tree.Pools))
			copied.Label = r.recorder.counts.labelOf(q)
			tree.Queues = append(tree.Queues, copied)
			parents = append(parents, "")
			if q.Parent != nil {
				parents[len(parents)-1] = q.Parent.Path
			}
			return 4 * len(tree.Pools)
		})
		tree.byPath = make(map[string]*Queue, len(tree.Queues))
		for i, q := range tree.Queues {
			q.Parent = tree.byPath[parents[i]]
			tree.byPath[q.Path] = q
			if q.Parent != nil {
				q.Parent.Children = append(q.Parent.Children, q)
			}
		}
		return tree
	})
}

func queueOf(names *resource.Names, q *queue.Queue, pools int) *Queue {
	copied := &Queue{
		Path: q.Path, Depth: q.Depth, Origin: q.Origin, Spec: q.Spec, Started: q.Started, Priority: q.Priority(),
		Capacity: Capacity{totalOf(names, &q.Usage), names.List(q.Guarantee), names.List(q.Max)}, Pools: make([]Capacity, pools),
	}
	if pools == 1 {
		copied.Pools[0] = copied.Capacity
		return copied
	}
	for pool := range q.InPool {
		in := func(kind queue.Kind) resource.List { return names.List(q.Usage.In(kind, pool)) }
		copied.Pools[pool] = Capacity{
			Usage{in(queue.Used), in(queue.Held), in(queue.Leaving), in(queue.Pending)},
			names.List(q.InPool[pool].Guarantee), names.List(q.InPool[pool].Max),
		}
	}
	return copied
}

// Labelled returns the queues that have series of their own in metrics.
func (t *Tree) Labelled() []*Queue {
	return slices.DeleteFunc(slices.Clone(t.Queues), func(q *Queue) bool { return q.Origin == queue.Dynamic && q.Label != q.Path })
}
