package inspect

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Miss is how a node's room falls short of a request.
type Miss struct {
	Node  *Node
	Lacks resource.List // nil if it has room
	// Distance is the sum of the parts of the request that are lacking.
	Distance float64
	// TooSmall is set if the node could not fit the request even if it were empty.
	TooSmall bool
	// Deviceless is set if the node has none at all of a device that the request asks for.
	Deviceless bool
	// Nominees are other schedulers' pods for which some of what it lacks is kept.
	Nominees []*ledger.PodSpec
}

// Miss compares a pod of the copy with one of its nodes.
func (c *Copy) Miss(n *Node, pod *Pod) Miss {
	size := pod.Size
	miss := Miss{Node: n, TooSmall: size.Unknown || !n.free.With(n.used).Fits(size.Request)}
	lack := n.free.Lack(size.Request)
	nominees := c.nominees[n.Name]
	var yielded resource.List // Room is kept only from work of no higher priority.
	for _, nominee := range nominees {
		if nominee.Priority < pod.Spec.Priority {
			yielded.Add(nominee.Request, 1)
		}
	}
	for _, need := range size.List {
		lacking := need.Value // No node has a resource that is not known.
		if id := slices.IndexFunc(c.resources, func(r resourceName) bool { return r.name == need.Name }); id >= 0 {
			yields, _ := yielded.Get(need.Name)
			lacking = lack.At(resource.ID(id)) - yields
			capacity, _ := n.Capacity.Get(need.Name)
			miss.Deviceless = miss.Deviceless || need.Value > 0 && c.resources[id].device && miss.TooSmall && capacity == 0
		}
		if lacking > 0 {
			miss.Lacks = append(miss.Lacks, resource.Amount{Name: need.Name, Value: lacking})
			miss.Distance += float64(lacking) / float64(need.Value)
		}
	}
	for _, nominee := range nominees {
		if nominee.Priority >= pod.Spec.Priority && asksForAny(nominee, miss.Lacks) {
			miss.Nominees = append(miss.Nominees, nominee)
		}
	}
	return miss
}

func asksForAny(pod *ledger.PodSpec, some resource.List) bool {
	return slices.ContainsFunc(some, func(amount resource.Amount) bool {
		asked, _ := pod.Request.Get(amount.Name)
		return asked > 0
	})
}
