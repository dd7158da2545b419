// Package ledger holds the records of pods and applications, and is the only
// code that changes a total.
//
// A pod's Standing says which totals count it. One function, move, gives a pod
// a new standing: it takes the old one off the books and puts the new one on.
// Every move is logged. Played backwards the log undoes a trial; read forwards
// it tells the engine what has changed. Audit recomputes every total from the
// records.
package ledger

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Mirror follows which pods are on which nodes, trials included.
type Mirror interface {
	// Place says that a pod's Node has changed, or the Spec of a pod on a node.
	Place(*Pod)
}

// Change is one move. The pod's record has where it stands now.
type Change struct {
	Pod  *Pod
	From Standing
}

// Ledger is the books.
type Ledger struct {
	Names        *resource.Names
	Nodes        *node.Index
	Tree         *queue.Tree
	Pods         order.Bag[*Pod]
	Applications order.Bag[*Application]
	Gangs        order.Bag[*Gang]
	// Leaving has the pods in that state, and Ends all that have an End, by it.
	Leaving order.Bag[*Pod]
	Ends    order.Tree[*Pod]
	// Placed counts the records that take room, and Held those in that state.
	Placed, Held, StandIns int
	// Now is the time in microseconds. The engine sets it.
	Now int64

	mirror Mirror
	byUID  directory
	apps   map[appKey]*Application
	inLeaf map[*queue.Queue]order.Bag[*Application]
	onNode []order.Bag[*Pod] // by the node's slot
	sizes  sizes
	log    []Change

	standIns uint64 // made so far
}

// New returns empty books.
func New(config *queue.Config, mirror Mirror) *Ledger {
	l := &Ledger{
		Names: resource.NewNames(), mirror: mirror, byUID: newDirectory(), apps: map[appKey]*Application{},
		inLeaf: map[*queue.Queue]order.Bag[*Application]{}, sizes: sizes{byKey: map[string]*Size{}},
	}
	l.Tree = queue.NewTree(config, l.Names)
	l.Nodes = node.NewIndex(l.Names, l.Tree.Layout())
	return l
}

// Pod returns the record of a pod, or nil.
func (l *Ledger) Pod(uid string) *Pod { return l.byUID.get(uid) }

// On returns the pods on a node.
func (l *Ledger) On(n *node.Node) []*Pod {
	if n.Slot < len(l.onNode) {
		return l.onNode[n.Slot]
	}
	return nil
}

// Record enters what the cluster says of a pod, whose record is nil if it is
// new. A binding is a fact, and is never refused. A pod that allot has placed
// stays placed while the cluster's word lags behind.
func (l *Ledger) Record(p *Pod, spec *PodSpec, app *Application) *Pod {
	if p == nil {
		p = &Pod{Standing: Standing{Spec: spec}}
	}
	to := p.Standing
	to.Spec, to.App, to.Seat = spec, app, nil
	if app != nil {
		to.Seat, app.Submitted = app.Seat, min(app.Submitted, spec.Created)
	}
	if p.Size == nil || !slices.Equal(p.Spec.Request, spec.Request) {
		to.Size = l.sizeIn(app, spec.Request)
	}
	if spec.Node != "" {
		to.State, to.Node = max(to.State, Running), l.Nodes.Named(spec.Node)
		if spec.Deleted != 0 {
			to.State = Leaving
		}
	}
	if to.State = max(to.State, Waiting); to.State != Waiting || p.State == Gone || to.Seat != p.Seat {
		to = to.inPool()
		l.time(p, &to)
	}
	l.move(p, to)
	return p
}

// Remove takes a pod off the books.
func (l *Ledger) Remove(p *Pod) {
	if p.Node != nil && p.App != nil { // Nothing of it has been read for a long time.
		prefetch.Of(p.Node)
		prefetch.Of(p.App)
		prefetch.Of(p.Seat)
		prefetchRemoval(l.Pods, p.inAll)
		prefetchRemoval(l.onNode[p.Node.Slot], p.inNode)
		prefetchRemoval(p.App.Pods, p.inApp)
	}
	l.move(p, Standing{Spec: p.Spec})
}

func prefetchRemoval(pods order.Bag[*Pod], at int32) {
	prefetch.Of(&pods[at])
	prefetch.Of(&pods[len(pods)-1].inAll)
}

// Bind gives a waiting pod room on a node.
func (l *Ledger) Bind(p *Pod, n *node.Node) { l.step(p, Binding, n) }

// Hold keeps room on a node for a waiting pod.
func (l *Ledger) Hold(p *Pod, n *node.Node) { l.step(p, Held, n) }

// Lift takes a pod off a node that the cluster has, for a trial.
func (l *Ledger) Lift(p *Pod) { l.step(p, Away, nil) }

// Restore puts a lifted pod back as it stood, without undoing what came after.
func (l *Ledger) Restore(p *Pod, stood Standing) { l.move(p, stood) }

// Overstay records that a pod's End has passed, and that no other is known.
func (l *Ledger) Overstay(p *Pod) {
	to := p.Standing
	to.End = 0
	l.move(p, to)
}

// Unbind gives back the room of a pod that is not bound.
func (l *Ledger) Unbind(p *Pod) { l.step(p, Waiting, nil) }

// Confirm records that a pod's bind has succeeded, or that it is not leaving after all.
func (l *Ledger) Confirm(p *Pod) { l.step(p, Running, p.Node) }

// Dismiss records that a running pod has been told to go.
func (l *Ledger) Dismiss(p *Pod) { l.step(p, Leaving, p.Node) }

// Expect counts a waiting pod in another pool.
func (l *Ledger) Expect(p *Pod, pool int) {
	to := p.Standing
	to.Pool = pool
	l.move(p, to)
}

func (l *Ledger) step(p *Pod, state State, n *node.Node) {
	to := p.Standing
	to.State, to.Node = state, n
	l.time(p, &to)
	l.move(p, to.inPool())
}

// SetNode adds or changes a node. If its pool changes, its pods' usage moves too.
func (l *Ledger) SetNode(spec *node.Spec) *node.Node {
	n := l.Nodes.Set(spec)
	l.followNode(n)
	l.Resolve()
	return n
}

// RemoveNode records that a node is gone. Its pods stay on the books.
func (l *Ledger) RemoveNode(n *node.Node) {
	l.Nodes.Remove(n)
	l.followNode(n)
}

func (l *Ledger) followNode(n *node.Node) {
	if pods := l.On(n); len(pods) > 0 && pods[0].Pool != n.Pool {
		for _, p := range pods {
			l.move(p, p.inPool())
		}
	}
}

// Reconfigure moves everything to a new tree, each application to the queue
// that it had. The totals are built afresh, so no trace of the old tree is left.
func (l *Ledger) Reconfigure(config *queue.Config) {
	old := l.Tree
	l.Tree = queue.NewTree(config, l.Names)
	l.Tree.Succeed(old)
	l.Nodes.Arrange(l.Tree.Layout())
	for _, a := range l.Applications {
		var seat *queue.Seat
		if a.Seat != nil {
			seat = l.Tree.Seat(l.Tree.Lookup(a.Seat.Leaf.Path), a.First.Claim.User, a.Groups)
		}
		l.Seat(a, seat)
	}
	for _, p := range l.Pods {
		if p.App == nil {
			l.move(p, p.inPool())
		}
	}
	l.Resolve()
}

// Mark returns a point in the log to roll back to.
func (l *Ledger) Mark() int { return len(l.log) }

// Rollback undoes the moves since a mark, last first.
func (l *Ledger) Rollback(mark int) {
	for i := len(l.log) - 1; i >= mark; i-- {
		l.move(l.log[i].Pod, l.log[i].From)
	}
	clear(l.log[mark:])
	l.log = l.log[:mark]
}

// TakeChanges calls each for the moves since the last call, in order.
func (l *Ledger) TakeChanges(each func(*Change)) {
	for i := 0; i < len(l.log); i++ { //nolint:intrange // A follower may add moves.
		each(&l.log[i])
	}
	clear(l.log)
	const keep = 1024
	if l.log = l.log[:0]; cap(l.log) > keep {
		l.log = nil
	}
}
