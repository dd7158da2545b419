package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Miss is a node that does not take a pod.
type Miss struct {
	Node  string
	Lacks resource.List
	// Cause rules the node out whatever room it has. It is empty if nothing of the node itself does.
	Cause    string
	Reserved bool
	// TooSmall is set if the node could not fit the pod even if it were empty.
	TooSmall bool

	distance float64
}

// missOf measures what a node lacks, as the sum of the missing parts of a request.
func missOf(n *Node, request resource.List) Miss {
	miss := Miss{Node: n.Name, Reserved: n.Reserved}
	for _, need := range request {
		capacity, _ := n.Capacity.Get(need.Name)
		used, _ := n.Used.Get(need.Name)
		if lack := need.Value - (capacity - used); need.Value > 0 && lack > 0 && !slices.Contains(n.uncounted, need.Name) {
			miss.Lacks = append(miss.Lacks, resource.Amount{Name: need.Name, Value: lack})
			miss.distance += float64(lack) / float64(need.Value)
			miss.TooSmall = miss.TooSmall || need.Value > capacity
		}
	}
	return miss
}

// NearestMiss returns the node that a waiting pod may use and that lacks least for
// it, or if it may use none, the one that lacks least of all. For a gang only nodes
// that lack something count, since the rest take members already. It may return nil.
func (r *Reader) NearestMiss(ctx context.Context, spec *ledger.PodSpec, gang bool) (*Miss, error) {
	nodes, err := r.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	return share(ctx, r, [2]string{"miss", spec.UID}, func(v *visit) (nearest *Miss) {
		var misses []Miss
		for i := range nodes {
			if miss := missOf(&nodes[i], spec.Request); (!gang || miss.Lacks != nil) && (spec.Class.Pinned == "" || spec.Class.Pinned == miss.Node) {
				misses = append(misses, miss)
			}
		}
		slices.SortStableFunc(misses, compareMisses)
		const ratingWork = 32
		walk(v, func(*core.Engine) []Miss { return misses }, func(e *core.Engine, miss Miss) int {
			if nearest != nil && nearest.Cause == "" {
				return 0
			}
			p := e.Books().Pod(spec.UID)
			n := e.Books().Nodes.Lookup(miss.Node)
			if p == nil || p.State != ledger.Waiting || p.Seat == nil || n == nil || n.Spec == nil {
				return 1
			}
			miss.Cause = e.Refusal(p, n)
			if miss.Cause == "" && !spec.Daemon && p.Seat.Usable&(1<<n.Pool) == 0 {
				miss.Cause = "in a pool that is closed to the queue"
			}
			if nearest == nil || miss.Cause == "" {
				nearest = new(miss)
			}
			return ratingWork
		})
		return nearest
	})
}

func compareMisses(a, b Miss) int {
	switch {
	case a.TooSmall == b.TooSmall:
		return cmp.Compare(a.distance, b.distance)
	case a.TooSmall:
		return 1
	}
	return -1
}
