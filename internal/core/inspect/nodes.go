package inspect

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Pool is the size of a pool.
type Pool struct {
	Name     string
	Nodes    int
	Capacity resource.List
}

// Pools returns all pools, the default one first.
func (i Inspector) Pools() []Pool {
	var pools []Pool
	for at, name := range i.ledger.Tree().Pools {
		pool := &i.ledger.Nodes().Pools[at]
		pools = append(pools, Pool{name, pool.Nodes, i.ledger.Names().List(pool.Capacity)})
	}
	return pools
}

// Node is a node and what is on it.
type Node struct {
	Name, Pool string
	Capacity   resource.List
	// Booked is the engine's own sum of what is on it.
	Booked             resource.List
	Spec               *node.Spec // nil if it is Deleted
	Cordoned, Reserved bool
	// GPU is the resource of its GPUs, if it has any. Devices names those that are handed out one by one.
	GPU     string
	Devices []string
	// Unusable is the part of its free GPUs that a typical pod could not use.
	Unusable int64
	// Deleted is set for a node that the cluster no longer has, while pods are bound to it.
	Deleted bool

	free node.Room
	used resource.Vector
}

// Nodes returns all nodes.
func (i Inspector) Nodes() []Node {
	l := i.ledger
	all := make([]Node, 0, l.Nodes().Len())
	for n := range l.Nodes().All() {
		copied := Node{
			Name: n.Name, Pool: l.Tree().Pools[n.Pool], Spec: n.Spec, Booked: l.Names().List(n.Used), Reserved: n.Reserved(), Deleted: n.Spec == nil,
			free: n.Free().Clone(), used: slices.Clone(n.Used),
		}
		if n.Spec != nil {
			copied.Capacity = n.Spec.Capacity
			copied.Cordoned = n.Spec.Cordoned
			copied.Devices = n.Spec.Devices.Names
		}
		if gpu, has := n.GPU(); has {
			copied.GPU = l.Names().Name(gpu)
			copied.Unusable = l.Nodes().Unusable(n)
		}
		all = append(all, copied)
	}
	return all
}

// Refusal says why a waiting pod may not use a node whatever room that has, or nothing.
// It is false if the pod does not wait in a queue, or the node has gone.
func (i Inspector) Refusal(uid, nodeName string) (cause string, ok bool) {
	p, n := i.ledger.Pod(uid), i.ledger.Nodes().Lookup(nodeName)
	if p == nil || p.State() != ledger.Waiting || p.Seat() == nil || n == nil || n.Spec == nil {
		return "", false
	}
	cause = i.placer.Refusal(p.Spec(), n)
	if cause == "" && !p.Spec().TrustedDaemon() && p.Seat().Usable&(1<<n.Pool) == 0 {
		cause = "in a pool that is closed to the queue"
	}
	if line := i.backlog.LineOf(p); cause == "" && line != nil {
		if spec := i.placer.Barring(line.Request(), n); spec != nil {
			cause = spec.Cause()
		}
	}
	return cause, true
}
