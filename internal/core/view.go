package core

import (
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Views are copies. They may be read on any goroutine, and for as long as is wanted.

// UsageView is what is used and what waits.
type UsageView struct {
	Used, Pending resource.List
}

// QueueView is a queue with its subtree. Its own figures are sums over all pools.
type QueueView struct {
	Path   string
	Origin queue.Origin
	Spec   queue.Spec
	CapacityView
	Pools    map[string]CapacityView
	Started  int64
	Children []*QueueView
}

// CapacityView is a queue's effective capacities and its usage.
type CapacityView struct {
	Guarantee, Max resource.List
	UsageView
}

// Counts are the sizes of the engine's state.
type Counts struct {
	Nodes, Applications, Waiting, Placed int
	// NodesVisited counts the nodes that searches for room have looked at.
	NodesVisited int64
}

// Counts returns the sizes of the engine's state, at no cost.
func (e *Engine) Counts() Counts {
	l := e.ledger
	return Counts{
		Nodes: l.Nodes.Len(), Applications: len(l.Applications), NodesVisited: l.Nodes.Visited,
		Waiting: len(l.Pods) - l.Placed, Placed: l.Placed,
	}
}

// Queues returns the tree.
func (e *Engine) Queues() *QueueView {
	e.settle()
	return e.viewQueue(e.ledger.Tree.Root)
}

func (e *Engine) viewQueue(q *queue.Queue) *QueueView {
	names := e.ledger.Names
	view := &QueueView{
		Path: q.Path, Origin: q.Origin, Spec: *q.Spec, Started: q.Started, Pools: map[string]CapacityView{},
		CapacityView: CapacityView{names.List(q.Guarantee), names.List(q.Max), e.viewTotal(&q.Usage)},
	}
	for pool, name := range e.ledger.Tree.Pools {
		in := &q.InPool[pool]
		view.Pools[name] = CapacityView{names.List(in.Guarantee), names.List(in.Max), e.viewPool(&q.Usage, pool)}
	}
	for _, child := range q.Children {
		view.Children = append(view.Children, e.viewQueue(child))
	}
	return view
}

func (e *Engine) viewTotal(u *queue.Usage) UsageView {
	return UsageView{e.ledger.Names.List(u.Total(queue.Used)), e.ledger.Names.List(u.Total(queue.Pending))}
}

func (e *Engine) viewPool(u *queue.Usage, pool int) UsageView {
	return UsageView{e.ledger.Names.List(u.In(queue.Used, pool)), e.ledger.Names.List(u.In(queue.Pending, pool))}
}
