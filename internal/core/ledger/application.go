package ledger

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/prefetch"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Application is the pods with one ID in one namespace.
type Application struct {
	Namespace, ID string
	Name          string // namespace/ID
	// First is the pod that defines the application, as it was then.
	First     *PodSpec
	Submitted int64 // when its oldest pod was created
	Groups    []string

	// Seat is nil until the application has a queue. Ledger.Seat changes it.
	Seat *queue.Seat
	// Hindrance keeps all its pods waiting while it is set. Hinder changes it.
	Hindrance *reason.Reason

	// Gangs are those of its gangs that are declared or named, by name.
	Gangs map[string]*Gang

	Pods       order.Bag[*Pod] // stand-ins too
	Usage      queue.Usage
	Priorities order.Priorities
	Placed     int
	// Started is true from its first placement until it has no pods.
	Started bool
	// Ran is true once a pod of it has been bound.
	Ran bool

	// Backlog belongs to package backlog, and Life to the engine.
	Backlog any
	Life    Life

	lastSize      *Size
	wants         bool // it has waiting pods, and no hindrance
	place, inLeaf int32
}

// Life is what the engine keeps of an application's course.
type Life struct {
	// Unsettled is set while the application is listed for placement.
	Unsettled bool
	// Headless is set when the pod that defined it has gone before it had a queue.
	Headless bool
	// Expired is set once it has outlived what its queue allows.
	Expired  bool
	Finished bool
	// End ends it after its last pod, Deadline when its lifetime is over, and
	// Retry looks up its groups again.
	End, Deadline, Retry *order.Timer
}

// Phase is an application's state, by YuniKorn's names.
type Phase string

// The phases.
const (
	PhaseNew        Phase = "New"
	PhaseAccepted   Phase = "Accepted"
	PhaseRunning    Phase = "Running"
	PhaseCompleting Phase = "Completing"
	PhaseCompleted  Phase = "Completed"
	PhaseFailing    Phase = "Failing"
	PhaseFailed     Phase = "Failed"
	PhaseRejected   Phase = "Rejected"
)

// Phase is the state of an application that has not ended.
func (a *Application) Phase() Phase {
	switch {
	case a.Seat == nil && a.Hindrance != nil && a.Hindrance.Kind == reason.ApplicationRefused:
		return PhaseRejected
	case a.Seat == nil:
		return PhaseNew
	case a.Life.Expired:
		return PhaseFailing
	case len(a.Pods) == 0:
		return PhaseCompleting
	case a.Ran || a.Placed > 0:
		return PhaseRunning
	}
	return PhaseAccepted
}

// Same reports whether two claims ask for the same.
func (c *Claim) Same(other *Claim) bool {
	return c.ID == other.ID && c.Queue == other.Queue && c.User == other.User && slices.Equal(c.Groups, other.Groups)
}

// Contradicts reports whether a later claim names another user or another queue.
func (c *Claim) Contradicts(later *Claim) bool {
	return c.User != later.User || later.Queue != "" && c.Queue != later.Queue
}

type appKey struct{ namespace, id string }

func placeOfApp(a *Application) *int32 { return &a.place }

// Application returns an application, or nil.
func (l *Ledger) Application(namespace, id string) *Application { return l.apps[appKey{namespace, id}] }

// Open adds the application that a pod names. It has no pods and no queue yet.
func (l *Ledger) Open(first *PodSpec) *Application {
	a := &Application{
		Namespace: first.Namespace, ID: first.Claim.ID, Name: first.Namespace + "/" + first.Claim.ID,
		First: first, Submitted: first.Created,
	}
	l.apps[appKey{a.Namespace, a.ID}] = a
	l.Applications.Add(a, placeOfApp)
	return a
}

// Close removes an application that has no pods.
func (l *Ledger) Close(a *Application) {
	l.Seat(a, nil)
	delete(l.apps, appKey{a.Namespace, a.ID})
	l.Applications.Remove(a, placeOfApp)
}

// Seat moves an application, with all its pods, to a seat that was taken for it.
func (l *Ledger) Seat(a *Application, seat *queue.Seat) {
	old := a.Seat
	a.countStart(-1)
	a.Seat = seat
	a.countStart(1)
	l.reseat(a, old)
	for i, p := range a.Pods {
		lookAhead(a.Pods, i)
		to := p.Standing
		to.Seat = seat
		l.move(p, to.inPool())
	}
	if old != nil {
		old.Leave()
	}
}

// In returns the applications of a leaf.
func (l *Ledger) In(leaf *queue.Queue) []*Application { return l.inLeaf[leaf] }

func (l *Ledger) reseat(a *Application, old *queue.Seat) {
	place := func(a *Application) *int32 { return &a.inLeaf }
	if old != nil {
		apps := l.inLeaf[old.Leaf]
		apps.Remove(a, place)
		if l.inLeaf[old.Leaf] = apps; len(apps) == 0 {
			delete(l.inLeaf, old.Leaf)
		}
	}
	if a.Seat != nil {
		apps := l.inLeaf[a.Seat.Leaf]
		apps.Add(a, place)
		l.inLeaf[a.Seat.Leaf] = apps
	}
}

// lookAhead prefetches what a walk over pods will read a few steps on.
func lookAhead(pods []*Pod, at int) {
	const steps = 3
	prefetch.Of(pods[min(at+2*steps, len(pods)-1)])
	prefetch.Start(pods[min(at+steps, len(pods)-1)].Spec, HotBytes)
}

func (a *Application) countStart(sign int64) {
	if a.Started && a.Seat != nil {
		a.Seat.Start(sign)
	}
	a.countWant(sign)
}

func (a *Application) countWant(sign int64) {
	if a.wants && a.Seat != nil {
		a.Seat.Want(a.Started, sign)
	}
}

// Hinder keeps all the application's pods waiting for a reason, or with none lets them go.
func (a *Application) Hinder(why *reason.Reason) {
	a.Hindrance = why
	a.settle()
}

// settle keeps Started true to the application's pods. A first bind that fails
// gives the application's place back.
func (a *Application) settle() {
	if started := a.Placed > 0 || a.Ran && len(a.Pods) > 0; started != a.Started {
		a.countStart(-1)
		a.Started = started
		a.countStart(1)
	}
	if wants := a.Placed < len(a.Pods) && a.Hindrance == nil; wants != a.wants {
		a.countWant(-1)
		a.wants = wants
		a.countWant(1)
	}
}
