package core

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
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

// ApplicationView is an application, under way or finished.
type ApplicationView struct {
	Namespace, ID, Queue, User string
	Phase                      ledger.Phase
	Submitted, Finished        time.Time
	UsageView
	Pools map[string]UsageView // nil for a finished application
}

// UserView is what one user has in the whole tree.
type UserView struct {
	UsageView
	Pools map[string]UsageView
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

// Applications returns the finished applications that are still remembered,
// oldest first, and then those under way.
func (e *Engine) Applications() []ApplicationView {
	views := slices.DeleteFunc(slices.Clone(e.history), func(v ApplicationView) bool { return e.now.Sub(v.Finished) > historyAge })
	for _, app := range e.ledger.Applications {
		view := e.describe(app)
		view.UsageView, view.Pools = e.viewTotal(&app.Usage), e.viewPools(&app.Usage)
		views = append(views, view)
	}
	return views
}

// Users returns the users that have an application in a queue, by name.
func (e *Engine) Users() map[string]UserView {
	views := map[string]UserView{}
	for name, user := range e.ledger.Tree.Users {
		views[name] = UserView{e.viewTotal(&user.Usage), e.viewPools(&user.Usage)}
	}
	return views
}

func (e *Engine) describe(app *ledger.Application) ApplicationView {
	view := ApplicationView{
		Namespace: app.Namespace, ID: app.ID, User: app.First.Claim.User,
		Phase: app.Phase(), Submitted: time.UnixMicro(app.Submitted),
	}
	if app.Seat != nil {
		view.Queue = app.Seat.Leaf.Path
	}
	return view
}

func (e *Engine) viewTotal(u *queue.Usage) UsageView {
	return UsageView{e.ledger.Names.List(u.Total(queue.Used)), e.ledger.Names.List(u.Total(queue.Pending))}
}

func (e *Engine) viewPool(u *queue.Usage, pool int) UsageView {
	return UsageView{e.ledger.Names.List(u.In(queue.Used, pool)), e.ledger.Names.List(u.In(queue.Pending, pool))}
}

func (e *Engine) viewPools(u *queue.Usage) map[string]UsageView {
	views := map[string]UsageView{}
	for pool, name := range e.ledger.Tree.Pools {
		views[name] = e.viewPool(u, pool)
	}
	return views
}
