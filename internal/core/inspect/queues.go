package inspect

import (
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Usage is what is used and what waits. Held, Leaving and Unevictable are parts of Used.
type Usage struct{ Used, Held, Leaving, Unevictable, Pending resource.List }

func usageOf(names *resource.Names, of func(queue.Kind) resource.Vector) Usage {
	return Usage{
		Used: names.List(of(queue.Used)), Held: names.List(of(queue.Held)), Leaving: names.List(of(queue.Leaving)),
		Unevictable: names.List(of(queue.Unevictable)), Pending: names.List(of(queue.Pending)),
	}
}

func totalOf(names *resource.Names, u *queue.Usage) Usage { return usageOf(names, u.Total) }

// Capacity is usage against an effective guarantee and max.
type Capacity struct {
	Pool string // empty in a sum over all pools
	Usage
	Guarantee, Max resource.List
	// Unlent is the part of Guarantee that the queue does not lend. Kept is what stays free for its subtree now.
	Unlent, Kept resource.List
	// Closed is set for a pool that no pod of the subtree may use, whatever Max says.
	Closed bool
}

// Lendable is the most of its guarantee that the queue lends. It lists only the resources of which that is not all.
func (c *Capacity) Lendable() resource.List {
	var lendable resource.List
	for _, unlent := range c.Unlent {
		guarantee, _ := c.Guarantee.Get(unlent.Name)
		lendable = append(lendable, resource.Amount{Name: unlent.Name, Value: max(guarantee-unlent.Value, 0)})
	}
	return lendable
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
}

// Leaf reports whether applications may be placed in the queue.
func (q *Queue) Leaf() bool { return !q.Spec.Parent && len(q.Children) == 0 }

// In returns the queue's figures in a pool. They are zero if there is no such pool.
func (q *Queue) In(pool string) Capacity {
	if at := slices.IndexFunc(q.Pools, func(c Capacity) bool { return c.Pool == pool }); at >= 0 {
		return q.Pools[at]
	}
	return Capacity{}
}

// Terms returns what is configured for the queue in a pool.
func (q *Queue) Terms(pool string) queue.PoolTerms {
	terms := q.Spec.Pools[pool]
	unset := func(c queue.Capacity) bool { return c.Every == nil && len(c.ByName) == 0 }
	if pool == queue.DefaultPool && unset(terms.Guaranteed) {
		terms.Guaranteed = q.Spec.Guaranteed
	}
	if pool == queue.DefaultPool && unset(terms.Lendable) {
		terms.Lendable = q.Spec.Lendable
	}
	if unset(terms.Max) {
		terms.Max = q.Spec.Max
	}
	return terms
}

// UserLimit returns the queue's own limit on a user, or nil.
func (q *Queue) UserLimit(user string) *queue.Limit {
	for _, name := range []string{user, queue.Wildcard} {
		if limit := q.limit(func(l *queue.Limit) bool { return slices.Contains(l.Users, name) }); limit != nil {
			return limit
		}
	}
	return nil
}

// GroupLimit returns the queue's own limit on a group, or nil.
func (q *Queue) GroupLimit(group string) *queue.Limit {
	return q.limit(func(l *queue.Limit) bool { return slices.Contains(l.Groups, group) })
}

func (q *Queue) limit(matches func(*queue.Limit) bool) *queue.Limit {
	for i := range slices.Backward(q.Spec.Limits) {
		if matches(&q.Spec.Limits[i]) {
			return &q.Spec.Limits[i]
		}
	}
	return nil
}

// Tree is all queues.
type Tree struct {
	// Queues has root first, and each queue before its children.
	Queues []*Queue
	Pools  []string
	byPath map[string]*Queue
}

// Root returns the root queue.
func (t *Tree) Root() *Queue { return t.Queues[0] }

// Lookup returns the queue with a path, in any case, or nil.
func (t *Tree) Lookup(path string) *Queue { return t.byPath[strings.ToLower(path)] }

// Tree copies all queues.
func (i Inspector) Tree() *Tree {
	tree := &Tree{Pools: i.ledger.Tree().Pools, byPath: map[string]*Queue{}}
	for q := range i.ledger.Tree().All() {
		if q.Origin == queue.Remnant { // Its parent has its path, and counts its usage.
			continue
		}
		copied := i.copyQueue(q, tree.Pools)
		if q.Parent != nil {
			copied.Parent = tree.byPath[q.Parent.Path]
			copied.Parent.Children = append(copied.Parent.Children, copied)
		}
		tree.Queues = append(tree.Queues, copied)
		tree.byPath[q.Path] = copied
	}
	return tree
}

func (i Inspector) copyQueue(q *queue.Queue, pools []string) *Queue {
	names := i.ledger.Names()
	var unlent, kept resource.Vector
	for pool := range q.InPool {
		unlent.Add(q.Unlent(pool), 1)
		kept.Add(q.Kept(pool), 1)
	}
	copied := &Queue{
		Path: q.Path, Depth: q.Depth, Origin: q.Origin, Spec: q.Spec, Started: q.Started, Priority: q.Priority(),
		Capacity: Capacity{"", totalOf(names, &q.Usage), names.List(q.Guarantee), names.List(q.Max), names.List(unlent), names.List(kept), false},
	}
	if len(q.InPool) == 1 {
		copied.Pools = []Capacity{copied.Capacity}
		copied.Pools[0].Pool = queue.DefaultPool
		return copied
	}
	for pool, in := range q.InPool {
		usage := usageOf(names, func(kind queue.Kind) resource.Vector { return q.Usage.In(kind, pool) })
		copied.Pools = append(copied.Pools, Capacity{
			pools[pool], usage, names.List(in.Guarantee), names.List(in.Max), names.List(q.Unlent(pool)), names.List(q.Kept(pool)), !q.Reaches(pool),
		})
	}
	return copied
}

// Identity returns that of the queue with a path, or nil.
func (i Inspector) Identity(path string) *queue.Identity {
	if q := i.ledger.Tree().Lookup(path); q != nil {
		return q.Identity()
	}
	return nil
}

// Identities returns those of all queues, parents before their children.
func (i Inspector) Identities() []*queue.Identity {
	var all []*queue.Identity
	for q := range i.ledger.Tree().All() {
		if q.Origin != queue.Remnant {
			all = append(all, q.Identity())
		}
	}
	return all
}

// Starved reports whether, in some pool, pods of a queue wait for resources that it
// is guaranteed, and it has reached its guarantee in none of those.
func (i Inspector) Starved(path string) bool {
	q := i.ledger.Tree().Lookup(path)
	for pool := 0; q != nil && pool < len(q.InPool); pool++ {
		used, pending := q.Usage.In(queue.Used, pool), q.Usage.In(queue.Pending, pool)
		var wants, reached bool
		for at, guaranteed := range q.InPool[pool].Guarantee {
			if id := resource.ID(at); guaranteed > 0 && pending.At(id) > 0 {
				wants = true
				reached = reached || used.At(id) >= guaranteed
			}
		}
		if wants && !reached {
			return true
		}
	}
	return false
}

// Used is what all queues use together.
func (i Inspector) Used() resource.List {
	return i.ledger.Names().List(i.ledger.Tree().Root.Usage.Total(queue.Used))
}
