package whatif

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// AllPools stands for a pool's name in the total over several.
const AllPools = "*"

// QueueChange is a queue that comes, goes or drains.
type QueueChange struct {
	Queue string `json:"queue"`
	// Change is added, removed or draining.
	Change string `json:"change"`
}

// CapacityChange is one resource of a queue in a pool, of which some figure differs.
type CapacityChange struct {
	Queue    string   `json:"queue"`
	Pool     string   `json:"pool"`
	Resource string   `json:"resource"`
	Before   Capacity `json:"before"`
	After    Capacity `json:"after"`
}

// MarshalJSON counts a device as 1, as the API does.
func (c CapacityChange) MarshalJSON() ([]byte, error) {
	type plain CapacityChange
	type shown struct {
		Guarantee float64 `json:"guarantee"`
		Max       float64 `json:"max"`
		Used      float64 `json:"used"`
	}
	if !resource.Divisible(c.Resource) {
		return json.Marshal(plain(c))
	}
	show := func(figures Capacity) shown {
		return shown{resource.Shown(c.Resource, figures.Guarantee), resource.Shown(c.Resource, figures.Max), resource.Shown(c.Resource, figures.Used)}
	}
	return json.Marshal(struct {
		plain
		Before shown `json:"before"`
		After  shown `json:"after"`
	}{plain(c), show(c.Before), show(c.After)})
}

// Capacity is in thousandths for vcore and GPUs, and in bytes for memory. It is all 0 where there is no such queue or pool.
type Capacity struct {
	Guarantee int64 `json:"guarantee"`
	Max       int64 `json:"max"`
	Used      int64 `json:"used"`
}

func byPath(tree *inspect.Tree) map[string]*inspect.Queue {
	queues := map[string]*inspect.Queue{}
	for _, q := range tree.Queues {
		queues[q.Path] = q
	}
	return queues
}

func keysOf[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func compareQueues(before, after *inspect.Tree) ([]QueueChange, []CapacityChange) {
	queues := []QueueChange{}
	capacities := []CapacityChange{}
	were := byPath(before)
	are := byPath(after)
	pools := slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Pools, after.Pools))))
	if len(pools) > 1 {
		pools = append(pools, AllPools)
	}
	for _, path := range keysOf(were, are) {
		was := were[path]
		is := are[path]
		switch {
		case was == nil:
			was = &inspect.Queue{Spec: &queue.Spec{}}
			queues = append(queues, QueueChange{path, "added"})
		case is == nil:
			is = &inspect.Queue{Spec: &queue.Spec{}}
			queues = append(queues, QueueChange{path, "removed"})
		case is.Origin == queue.Draining:
			queues = append(queues, QueueChange{path, "draining"})
		}
		for _, pool := range pools {
			a := figures(was, pool)
			b := figures(is, pool)
			for _, name := range keysOf(a, b) {
				if a[name] != b[name] && (resource.Notable(name) || mentions(was, pool, name) || mentions(is, pool, name)) {
					capacities = append(capacities, CapacityChange{path, pool, name, a[name], b[name]})
				}
			}
		}
	}
	return queues, capacities
}

func figures(q *inspect.Queue, pool string) map[string]Capacity {
	view := q.In(pool)
	if pool == AllPools {
		view = q.Capacity
	}
	all := map[string]Capacity{}
	for _, amount := range slices.Concat(view.Guarantee, view.Max, view.Used) {
		var c Capacity
		c.Guarantee, _ = view.Guarantee.Get(amount.Name)
		c.Max, _ = view.Max.Get(amount.Name)
		c.Used, _ = view.Used.Get(amount.Name)
		all[amount.Name] = c
	}
	return all
}

func mentions(q *inspect.Queue, pool, name string) bool {
	in := q.Spec.Pools[pool]
	return slices.ContainsFunc([]queue.Capacity{q.Spec.Guaranteed, q.Spec.Max, in.Guaranteed, in.Max}, func(c queue.Capacity) bool {
		_, named := c.ByName[name]
		return named
	})
}
