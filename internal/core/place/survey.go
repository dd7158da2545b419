package place

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// What rules out a node, apart from the constraints' own causes.
const (
	causeRoom      = "without enough free room"
	causePool      = "in a pool that is closed to the queue or at its max"
	causeOtherNode = "not the node that the pod names"
)

// Suitable returns the pools that have a node which the pod may use, and some
// of each resource that it asks for, however full they are.
func (p *Placer) Suitable(pod *ledger.Pod, m *Memory) uint64 {
	if pod.Size.Unknown {
		return 0
	}
	var pools uint64
	p.eachRating(pod, m, func(pool int, rating node.Rating, nodes int) {
		if nodes > 0 && rating.Refusal == "" && p.ledger.Nodes.Pools[pool].Offers(pod.Size.Request) {
			pools |= 1 << pool
		}
	})
	return pools
}

// HasRoom reports whether a node of some pools has room for a pod, and is not
// known to refuse it.
func (p *Placer) HasRoom(pod *ledger.Pod, pools uint64, m *Memory) bool {
	found := false
	p.candidates(pod, pools, m, func(n *node.Node) bool {
		found = !m.refused.Has(n)
		return found
	}, func() bool { return false })
	return found
}

// NoRoom is the reason of a pod that found no node in some pools. The counts
// come from the sieve and from the plans that failed.
func (p *Placer) NoRoom(pod *ledger.Pod, pools uint64, m *Memory) *reason.Reason {
	why := &reason.Reason{Kind: reason.NoRoom, Request: pod.Size.List, Nodes: p.ledger.Nodes.Len(), Refused: slices.Clone(m.causes)}
	rated, full := 0, 0
	for _, refusal := range m.causes {
		full -= refusal.Nodes
	}
	p.eachRating(pod, m, func(pool int, rating node.Rating, nodes int) {
		rated += nodes
		switch {
		case rating.Refusal != "":
			why.Refused = reason.Count(why.Refused, rating.Refusal, nodes)
		case pools&(1<<pool) == 0:
			why.Refused = reason.Count(why.Refused, causePool, nodes)
		default:
			full += nodes
		}
	})
	why.Refused = reason.Count(why.Refused, causeRoom, full)
	why.Refused = reason.Count(why.Refused, causeOtherNode, why.Nodes-rated)
	return why
}

func (p *Placer) eachRating(pod *ledger.Pod, m *Memory, each func(pool int, rating node.Rating, nodes int)) {
	if pinned := pod.Spec.Class.Pinned; pinned != "" {
		if n := p.ledger.Nodes.Lookup(pinned); n != nil && n.Spec != nil {
			each(n.Pool, p.constraints.Rate(pod.Spec, n.Spec), 1)
		}
		return
	}
	for _, tier := range p.sieveOf(pod.Spec, m).Tiers {
		for pool := range p.ledger.Nodes.Pools {
			each(pool, tier.Rating, tier.Nodes(pool))
		}
	}
}
