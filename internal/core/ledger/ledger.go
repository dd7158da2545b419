// Package ledger holds the records of pods and applications, and is the only
// code that changes them or a total.
//
// A pod's Standing says which totals count it. One function, move, gives a pod
// a new standing: it takes the old one off the books and puts the new one on.
// Every move is logged. Played backwards, the log undoes a trial. Publish plays
// it forwards: to the other packages of the core as changes, and to those outside
// it as a stream of entries. Audit recomputes every total from the records.
package ledger

import (
	"iter"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/work"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Mirror follows which pods are on which nodes, trials included.
type Mirror interface {
	// Moved says that a pod has come to a node, has changed there, or is on none if the name is empty.
	Moved(pod *PodSpec, node string)
	// Assigned says that a pod has other devices on its node, or none. It comes after any Moved.
	Assigned(pod *PodSpec, devices node.Assignment)
}

// Ledger is the books. The slices that it returns are its own, to be read only.
type Ledger struct {
	names  *resource.Names
	nodes  *node.Index
	tree   *queue.Tree
	mirror Mirror
	now    int64

	pods    order.Bag[*Pod]
	byUID   map[string]*Pod
	onNode  []order.Bag[*Pod] // by the node's slot
	leaving order.Bag[*Pod]
	ends    order.Tree[*Pod]
	slots   slots
	sizes   sizes
	counts  Counts

	applications order.Bag[*Application]
	byName       map[ApplicationKey]*Application
	inLeaf       order.Bags[*queue.Queue, *Application]

	log       []Change
	followers []Follower
	stream    stream

	// Each of these numbers the things of one kind.
	opened, standIns, attempts uint64
}

// Counts are the numbers of records of some kinds.
type Counts struct {
	Placed   int // that take room
	Held     int
	StandIns int
}

// New returns empty books.
func New(config *queue.Config, mirror Mirror) *Ledger {
	names := resource.NewNames()
	tree := queue.NewTree(config, names)
	return &Ledger{
		names:  names,
		tree:   tree,
		nodes:  node.NewIndex(names, tree.Layout()),
		mirror: mirror,
		byUID:  map[string]*Pod{},
		byName: map[ApplicationKey]*Application{},
		inLeaf: order.Bags[*queue.Queue, *Application]{},
		sizes:  sizes{byKey: map[string]*Size{}},
	}
}

// Names has the handles of the resources.
func (l *Ledger) Names() *resource.Names { return l.names }

// Nodes has the nodes and their room.
func (l *Ledger) Nodes() *node.Index { return l.nodes }

// Tree has the queues. A reload replaces it.
func (l *Ledger) Tree() *queue.Tree { return l.tree }

// Work counts all the core's work.
func (l *Ledger) Work() *work.Meter { return l.tree.Work }

// Config is the configuration in force.
func (l *Ledger) Config() *queue.Config { return l.tree.Config }

// Counts returns the numbers of records.
func (l *Ledger) Counts() Counts { return l.counts }

// Now is the time in microseconds since 1970, as all times in the ledger are.
func (l *Ledger) Now() int64 { return l.now }

// SetTime gives the time at which moves are booked from now on.
func (l *Ledger) SetTime(now time.Time) {
	l.now = now.UnixMicro()
	l.tree.SetTime(now)
}

// Pod returns the record of a pod, or nil.
func (l *Ledger) Pod(uid string) *Pod { return l.byUID[uid] }

// Pods returns all records, stand-ins too.
func (l *Ledger) Pods() []*Pod { return l.pods }

// Leaving returns the pods in that state.
func (l *Ledger) Leaving() []*Pod { return l.leaving }

// On returns the pods on a node.
func (l *Ledger) On(n *node.Node) []*Pod {
	if n.Slot < len(l.onNode) {
		return l.onNode[n.Slot]
	}
	return nil
}

// AnyEnds reports whether any pod has a likely end.
func (l *Ledger) AnyEnds() bool { return !l.ends.Empty() }

// Ending yields the pods that have a likely end, the earliest first. No pod may move meanwhile.
func (l *Ledger) Ending() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		l.ends.Walk(false, func(p *Pod) bool { return !yield(p) })
	}
}

// SetNode adds or changes a node. If its pool changes, its pods' usage moves too.
func (l *Ledger) SetNode(spec *node.Spec) *node.Node {
	n := l.nodes.Set(spec)
	l.tree.RoomFreed()
	l.followNode(n)
	l.Resolve()
	l.assignOn(n)
	return n
}

// RemoveNode records that a node is gone. Its pods stay on the books.
func (l *Ledger) RemoveNode(n *node.Node) {
	l.nodes.Remove(n)
	l.followNode(n)
}

func (l *Ledger) followNode(n *node.Node) {
	pods := l.On(n)
	if len(pods) == 0 || pods[0].Pool() == n.Pool {
		return
	}
	for _, p := range pods {
		l.move(p, p.standing.inPool())
	}
}

// Reconfigure moves everything to a new tree, each application to the queue
// that it had. The totals are built afresh, so no trace of the old tree is left.
// Followers hear nothing of those moves, and must begin anew.
func (l *Ledger) Reconfigure(config *queue.Config) {
	l.Publish()
	old := l.tree
	l.tree = queue.NewTree(config, l.names)
	l.tree.Succeed(old)
	l.nodes.Arrange(l.tree.Layout())
	for _, a := range l.applications {
		var seat *queue.Seat
		if a.seat != nil {
			seat = l.tree.Seat(l.tree.Lookup(a.seat.Leaf.Path), a.first.Submission.User, a.groups)
		}
		l.Seat(a, seat)
	}
	for _, p := range l.pods {
		if p.App() == nil {
			l.move(p, p.standing.inPool())
		}
	}
	l.Resolve()
	l.closeLog()
}

// Record enters what the cluster says of a pod, whose record is nil if it is
// new. A binding is a fact, and is never refused. A pod that allot has placed
// stays placed while the cluster's word lags behind.
func (l *Ledger) Record(p *Pod, spec *PodSpec, app *Application) *Pod {
	if p == nil {
		p = &Pod{standing: Standing{Spec: spec}, slot: l.slots.take()}
	}
	from := &p.standing
	to := p.standing
	to.Spec = spec
	to.App = app
	to.Seat = nil
	if app != nil {
		to.Seat = app.seat
		app.submitted = min(app.submitted, spec.since())
		app.served = max(app.served, spec.Began)
	}
	if from.Size == nil || !slices.Equal(from.Spec.Request, spec.Request) {
		to.Size = l.sizeOf(spec.Request)
	}
	if from.State <= Waiting || from.State == Held && spec.Node != "" {
		p.believe(&to)
	}
	to.State = max(to.State, Waiting)
	if spec.Node != "" {
		to.State = max(to.State, Running)
		to.Node = l.nodes.Named(spec.Node)
		if spec.Deleted != 0 {
			to.State = Leaving
		}
	}
	// A pod that goes on waiting in one seat stays in the pool that Expect has given it.
	if to.State != Waiting || from.State == Gone || to.Seat != from.Seat {
		to = to.inPool()
		l.time(p, &to)
	}
	l.assign(from, &to)
	l.move(p, to)
	return p
}
