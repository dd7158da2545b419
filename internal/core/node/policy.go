package node

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Order says which node of a pool is tried first.
type Order uint8

// The orders.
const (
	// PackGPUs is Fair among the nodes without GPUs. See Index.Pack for the others.
	PackGPUs   Order = iota
	Fair             // the least used
	Binpacking       // the most used
)

// Policy orders the nodes of a pool. The zero value is the default.
type Policy struct {
	Order   Order
	Weights map[string]float64 // of each resource in a node's usage; empty means vcore and memory alike
}

type weight struct {
	id    resource.ID
	value float64
}

func (x *Index) weightsOf(policy Policy) []weight {
	if len(policy.Weights) == 0 {
		return []weight{{resource.VCore, 1}, {resource.Memory, 1}}
	}
	var weights []weight
	for _, name := range slices.Sorted(maps.Keys(policy.Weights)) {
		weights = append(weights, weight{x.names.Add(name), policy.Weights[name]})
	}
	return weights
}

// These are beyond any rank that usage gives.
const (
	gpuRank  = 1 << 10
	lastRank = 1 << 20
)

// rankOf applies the node policy. The node with the lowest rank is tried first.
func (x *Index) rankOf(n *Node) float64 {
	pool := &x.Pools[n.Pool]
	var usage, weights float64
	for _, w := range pool.weights {
		if capacity := n.Capacity.At(w.id); capacity > 0 {
			// The conversion forbids a fused multiply-add, which would round
			// differently from one processor to another.
			usage += float64(w.value * (float64(n.Used.At(w.id)) / float64(capacity)))
			weights += w.value
		}
	}
	rank := 0.0
	if weights > 0 {
		rank = usage / weights
	}
	switch {
	case pool.order == Binpacking:
		rank = -rank
	case pool.order == PackGPUs && n.hasGPUs():
		rank += gpuRank
	}
	if n.last {
		rank += lastRank
	}
	return rank
}
