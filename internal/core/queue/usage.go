package queue

import (
	"math"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Kind is a kind of usage.
type Kind uint8

// The kinds.
const (
	Used        Kind = iota // by pods on nodes
	Pending                 // by waiting pods, in the pool that each would go to first
	Held                    // the part of Used that is kept for pods that are not on their node yet
	Leaving                 // the part of Used whose pods have been told to go
	Unevictable             // the part of Used whose pods are never preempted
	WithDevices             // the part of Used whose pods ask for devices, and are not leaving
	kinds
)

// commonKinds are those that most usage has. They come first.
const commonKinds = Unevictable

// Usage is what a queue, a user or an application uses and waits for, by pool.
// The vectors that it returns are its own, to be read only.
type Usage struct {
	total amounts
	// pools is empty while everything is in the default pool, as it is in most clusters.
	pools []amounts
}

// amounts has a vector for each kind.
type amounts [kinds]resource.Vector

// grow makes room for some resources in the common kinds. They share one block, since they are read together.
func (a *amounts) grow(resources int) {
	if len(a[Used]) >= resources {
		return
	}
	block := make(resource.Vector, int(commonKinds)*resources)
	for kind := range int(commonKinds) {
		grown := block[kind*resources:][:resources:resources]
		copy(grown, a[kind])
		a[kind] = grown
	}
}

// Book adds a request if sign is 1, and takes it away if sign is -1.
func (u *Usage) Book(kind Kind, pool int, request resource.Vector, sign int64) {
	u.total.grow(len(request))
	if pool > 0 && pool >= len(u.pools) {
		u.split(pool + 1)
	}
	if pool < len(u.pools) {
		u.pools[pool].grow(len(request))
		u.pools[pool][kind].Add(request, sign)
	}
	u.total[kind].Add(request, sign)
}

// split keeps the usage of some pools apart.
func (u *Usage) split(count int) {
	pools := make([]amounts, count)
	for pool := range pools {
		for kind := range kinds {
			pools[pool].grow(len(u.total[kind]))
			pools[pool][kind].Add(u.In(kind, pool), 1)
		}
	}
	u.pools = pools
}

// Total is the sum over all pools.
func (u *Usage) Total(kind Kind) resource.Vector { return u.total[kind] }

// In is the usage in one pool.
func (u *Usage) In(kind Kind, pool int) resource.Vector {
	switch {
	case pool < len(u.pools):
		return u.pools[pool][kind]
	case pool == 0:
		return u.total[kind]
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

// Account stands for one user in the whole tree.
type Account struct {
	Name  string
	seats int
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
	waited := len(q.Priorities) > 0
	before := q.Priority()
	q.Priorities.Add(priority, delta)
	waits := len(q.Priorities) > 0
	after := q.Priority()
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
