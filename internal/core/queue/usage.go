package queue

import (
	"math"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Kind is a kind of usage.
type Kind uint8

// The kinds.
const (
	Used    Kind = iota // by pods on nodes
	Pending             // by waiting pods, in the pool that each would go to first
	Held                // the part of Used that is kept for pods that are not on their node yet
	Leaving             // the part of Used whose pods have been told to go
	kinds

	commonKinds = Held
)

// Usage is what a queue, a user or an application uses and waits for, by pool.
// The vectors that it returns are its own, to be read only.
type Usage struct {
	total amounts
	// pools stays empty while all is in the default pool, where most clusters
	// have everything.
	pools []amounts
	// rare has Held and Leaving, in the places of the first two kinds.
	rare *Usage
}

// amounts is a vector of each kind, with storage for them while they are
// short, to save a read of memory. It must not be copied once it is in use.
type amounts struct {
	of      [commonKinds]resource.Vector
	storage [commonKinds][4]int64
}

func (a *amounts) add(kind Kind, request resource.Vector, sign int64) {
	sum := a.of[kind%commonKinds]
	if len(sum) < len(request) {
		sum = a.grow(kind, len(request))
	}
	for id, amount := range request {
		sum[id] = resource.Sum(sum[id], sign*amount)
	}
}

func (a *amounts) grow(kind Kind, resources int) resource.Vector {
	if a.of[kind] == nil {
		a.of[kind] = a.storage[kind][:0]
	}
	a.of[kind].Grow(resources)
	return a.of[kind]
}

// Book adds a request if sign is 1, and takes it away if sign is -1.
func (u *Usage) Book(kind Kind, pool int, request resource.Vector, sign int64) {
	if kind >= commonKinds {
		if u.rare == nil {
			u.rare = &Usage{}
		}
		u, kind = u.rare, kind-commonKinds
	}
	if pool > 0 && pool >= len(u.pools) {
		u.split(pool + 1)
	}
	if pool < len(u.pools) {
		u.pools[pool].add(kind, request, sign)
	}
	u.total.add(kind, request, sign)
}

// split keeps the usage of some pools apart.
func (u *Usage) split(count int) {
	pools := make([]amounts, count)
	for i := range pools {
		for kind := range commonKinds {
			pools[i].add(kind, u.In(kind, i), 1)
		}
	}
	u.pools = pools
}

// Total is the sum over all pools.
func (u *Usage) Total(kind Kind) resource.Vector {
	switch {
	case kind < commonKinds:
		return u.total.of[kind]
	case u.rare == nil:
		return nil
	}
	return u.rare.total.of[kind-commonKinds]
}

// In is the usage in one pool.
func (u *Usage) In(kind Kind, pool int) resource.Vector {
	switch {
	case kind >= commonKinds && u.rare == nil:
	case kind >= commonKinds:
		return u.rare.In(kind-commonKinds, pool)
	case pool < len(u.pools):
		return u.pools[pool].of[kind]
	case pool == 0:
		return u.total.of[kind]
	}
	return nil
}

// Add adds all of another usage.
func (u *Usage) Add(other *Usage) {
	for kind := range kinds {
		for pool := range max(1, len(other.pools)) {
			if amount := other.In(kind, pool); len(amount) > 0 {
				u.Book(kind, pool, amount, 1)
			}
		}
	}
}

// Prefetch says that the usage is about to be booked.
func (u *Usage) Prefetch() { prefetch.All(u.pools) }

// Equal reports whether two usages are the same in every kind and pool.
func (u *Usage) Equal(other *Usage) bool {
	for kind := range kinds {
		for pool := range max(len(u.pools), len(other.pools)) {
			if !u.In(kind, pool).Equal(other.In(kind, pool)) {
				return false
			}
		}
		if !u.Total(kind).Equal(other.Total(kind)) {
			return false
		}
	}
	return true
}

// Account is what one user has in the whole tree.
type Account struct {
	Name  string
	Usage Usage
	seats int
}

// Gate is something that pods can be parked on until it eases.
type Gate struct {
	// Queue is set for the gate of a queue's max.
	Queue *Queue
	// Watched is set by whoever parks pods here. Other gates are not reported.
	Watched bool
	eased   bool
	limit   *Allowance // nil but for the gate of a limit
}

func (t *Tree) ease(g *Gate) {
	if g.Watched && !g.eased {
		g.eased, t.eased = true, append(t.eased, g)
	}
}

// TakeEased calls each for the watched gates that may have opened since the last call.
func (t *Tree) TakeEased(each func(*Gate)) {
	for i, g := range t.eased {
		g.eased, t.eased[i] = false, nil
		each(g)
	}
	t.eased = t.eased[:0]
}

// Priority is what the queue's parent sees: the highest priority that waits in
// it plus its offset, or behind a fence the offset alone.
func (q *Queue) Priority() int32 {
	settings := q.Settings()
	switch {
	case len(q.Priorities) == 0:
		return order.NoPriority
	case settings.PriorityFence:
		return settings.PriorityOffset
	}
	sum := int64(q.Priorities.Highest()) + int64(settings.PriorityOffset)
	return int32(max(math.MinInt32, min(sum, math.MaxInt32))) //nolint:gosec // It is clamped.
}

// wait counts a waiting pod in a leaf, and passes any change of priority up.
func (q *Queue) wait(priority int32, delta int64) {
	waited, before := len(q.Priorities) > 0, q.Priority()
	q.Priorities.Add(priority, delta)
	waits, after := len(q.Priorities) > 0, q.Priority()
	if q.Parent == nil || waited == waits && before == after {
		return
	}
	if waits {
		q.Parent.wait(after, 1)
	}
	if waited {
		q.Parent.wait(before, -1)
	}
}
