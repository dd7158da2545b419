package ledger

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Application is the pods with one ID in one namespace.
type Application struct {
	key       ApplicationKey
	name      string
	serial    uint64
	first     *PodSpec
	submitted int64
	served    int64
	groups    []string
	seat      *queue.Seat
	owner     *Owner // nil without a seat
	hindrance *reason.Reason
	// These two are by an operator's order.
	pause      *reason.Reason
	precedence *Precedence

	estimate *Estimate

	pods       order.Bag[*Pod]
	usage      queue.Usage
	priorities order.Priorities
	placed     int
	held       int // of those that are placed

	started bool
	ran     bool // a pod of it has been bound
	wants   bool // it has waiting pods, and no hindrance
	closed  bool

	announced     announcement
	inAll, inLeaf int32
}

// ApplicationKey tells apart the applications that are under way. A later one may have the key of one that has ended.
type ApplicationKey struct{ Namespace, ID string }

func indexOfApplication(a *Application) *int32 { return &a.inAll }
func indexInLeaf(a *Application) *int32        { return &a.inLeaf }

// Key is the application's namespace and ID.
func (a *Application) Key() ApplicationKey { return a.key }

// Namespace is that of the application's pods.
func (a *Application) Namespace() string { return a.key.Namespace }

// ID is unique in the namespace, among the applications that are under way.
func (a *Application) ID() string { return a.key.ID }

// Name is the namespace and the ID, with a slash between.
func (a *Application) Name() string { return a.name }

// Serial is a number above 0 that no other application of the ledger has had.
func (a *Application) Serial() uint64 { return a.serial }

// First is the pod that defines the application, as it was then.
func (a *Application) First() *PodSpec { return a.first }

// Submitted is when the oldest of its pods and their workloads was created.
func (a *Application) Submitted() int64 { return a.submitted }

// Served is when the last of its pods was bound, or 0 if none has been.
func (a *Application) Served() int64 { return a.served }

// Groups are its user's. They are nil until they are known.
func (a *Application) Groups() []string { return a.groups }

// Seat is nil until the application has a queue.
func (a *Application) Seat() *queue.Seat { return a.seat }

// Owner is what its pods are granted in its present seat.
func (a *Application) Owner() *Owner { return a.owner }

// Hindrance keeps all its pods waiting while it is not nil.
func (a *Application) Hindrance() *reason.Reason { return cmp.Or(a.hindrance, a.pause) }

// HinderedBy reports whether the application has a hindrance of one kind.
func (a *Application) HinderedBy(kind reason.Kind) bool {
	return a.hindrance != nil && a.hindrance.Kind == kind
}

// Pods returns its records, stand-ins too.
func (a *Application) Pods() []*Pod { return a.pods }

// Placed counts those of Pods that take room.
func (a *Application) Placed() int { return a.placed }

// Usage is what its pods use and wait for. It is to be read only.
func (a *Application) Usage() *queue.Usage { return &a.usage }

// Priorities counts its waiting pods by priority. It is to be read only.
func (a *Application) Priorities() order.Priorities { return a.priorities }

// Started is true from its first placement until it has no pods.
func (a *Application) Started() bool { return a.started }

// Closed reports that the application has left the books.
func (a *Application) Closed() bool { return a.closed }

// Application returns an application, or nil.
func (l *Ledger) Application(namespace, id string) *Application {
	return l.byName[ApplicationKey{namespace, id}]
}

// Applications returns all that are under way.
func (l *Ledger) Applications() []*Application { return l.applications }

// In returns the applications of a leaf.
func (l *Ledger) In(leaf *queue.Queue) []*Application { return l.inLeaf[leaf] }

// Open adds the application that a pod names. It has no pods and no queue yet.
func (l *Ledger) Open(first *PodSpec) *Application {
	l.opened++
	a := &Application{
		key:       ApplicationKey{first.Namespace, first.Submission.ID},
		name:      first.Namespace + "/" + first.Submission.ID,
		serial:    l.opened,
		first:     first,
		submitted: first.since(),
	}
	l.byName[a.key] = a
	l.applications.Add(a, indexOfApplication)
	return a
}

// Close removes an application that has no pods.
func (l *Ledger) Close(a *Application) {
	l.stream.noteClosed(a)
	l.Seat(a, nil)
	a.closed = true
	delete(l.byName, a.key)
	l.applications.Remove(a, indexOfApplication)
}

// Define makes a pod the one whose submission holds for its application.
func (l *Ledger) Define(a *Application, first *PodSpec) { a.first = first }

// SetGroups gives the groups of an application's user, or with nil forgets them.
func (l *Ledger) SetGroups(a *Application, groups []string) { a.groups = groups }

// Hinder keeps all of an application's pods waiting for a reason, or with none lets them go.
func (l *Ledger) Hinder(a *Application, why *reason.Reason) {
	a.hindrance = why
	a.settle()
	l.stream.noteChanged(a)
}

// Seat moves an application, with all its pods, to a seat that was taken for it, or to none.
func (l *Ledger) Seat(a *Application, seat *queue.Seat) {
	old := a.seat
	a.countStart(-1)
	a.seat = seat
	a.countStart(1)
	if old != nil {
		l.inLeaf.Remove(old.Leaf, a, indexInLeaf)
	}
	a.owner = nil
	if seat != nil {
		a.owner = &Owner{Application: a.ID(), Queue: seat.Leaf.Path, User: seat.User.Name, Group: seat.Group}
		l.inLeaf.Add(seat.Leaf, a, indexInLeaf)
	}
	for _, p := range a.pods {
		to := p.standing
		l.reseat(p, &to, seat)
		l.move(p, to.inPool())
	}
	if old != nil {
		old.Leave()
	}
	l.stream.noteChanged(a)
}

// reseat gives a copy of a pod's standing another seat, whose default max runtime may change its end.
func (l *Ledger) reseat(p *Pod, to *Standing, seat *queue.Seat) {
	to.Seat = seat
	if to.maxRuntime() != p.MaxRuntime() {
		l.time(p, to)
	}
}

func (a *Application) countStart(sign int64) {
	if a.started && a.seat != nil {
		a.seat.Start(sign)
	}
	a.countWant(sign)
}

func (a *Application) countWant(sign int64) {
	if a.wants && a.seat != nil {
		a.seat.Want(a.started, sign)
	}
}

// settle keeps the seat's counts of applications true to the pods. An application
// whose first bind fails no longer counts as started. One that has had no pods must start again,
// and so must one that was ended for its lifetime.
func (a *Application) settle() {
	expired := a.placed == 0 && a.HinderedBy(reason.LifetimeExceeded)
	a.ran = a.ran && len(a.pods) > 0 && !expired
	started := a.placed > 0 || a.ran
	if started != a.started {
		a.countStart(-1)
		a.started = started
		a.countStart(1)
	}
	wants := a.placed < len(a.pods) && a.Hindrance() == nil
	if wants != a.wants {
		a.countWant(-1)
		a.wants = wants
		a.countWant(1)
	}
}
