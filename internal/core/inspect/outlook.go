package inspect

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Name tells apart the applications that are under way.
type Name struct{ Namespace, ID string }

// Waiter is an application that has a pod without room.
type Waiter struct {
	Name
	Serial uint64
	Queue  string
	// Place counts from 1, among the Of applications that are in line in its leaf. Both are 0 if it is not in line.
	Place, Of int
	// Reason is that of one of its waiting pods, or nil.
	Reason *reason.Reason
}

// Waiters returns them in no order.
func (i Inspector) Waiters() []Waiter {
	var all []Waiter
	listed := map[*ledger.Application]bool{}
	var visit func(*backlog.Branch)
	visit = func(br *backlog.Branch) {
		br.EachChild(visit)
		batches := batchesOf(br)
		for at, t := range batches {
			w := i.waiterOf(t.App())
			w.Place = at + 1
			w.Of = len(batches)
			all = append(all, w)
			listed[t.App()] = true
		}
	}
	visit(i.backlog.Root())
	for p, hindrance := range i.backlog.Aside() {
		if app := p.App(); app != nil && !listed[app] {
			w := i.waiterOf(app)
			w.Reason = hindrance
			all = append(all, w)
			listed[app] = true
		}
	}
	return all
}

// batchesOf returns one batch for each application that is in line in a leaf, in order.
func batchesOf(br *backlog.Branch) []*backlog.Batch {
	byApp := map[*ledger.Application]*backlog.Batch{}
	br.EachLine(func(l *backlog.Line) {
		for _, t := range l.Batches() {
			byApp[t.App()] = t
		}
	})
	return slices.SortedFunc(maps.Values(byApp), (*backlog.Batch).Compare)
}

func (i Inspector) waiterOf(app *ledger.Application) Waiter {
	w := Waiter{Name: Name{app.Namespace(), app.ID()}, Serial: app.Serial()}
	if seat := app.Seat(); seat != nil {
		w.Queue = seat.Leaf.Path
	}
	for _, p := range slices.Backward(app.Pods()) {
		if p.State() == ledger.Waiting {
			w.Reason = i.explainer.Told(p)
			break
		}
	}
	return w
}

// Estimates returns those of the applications that have one.
func (i Inspector) Estimates() map[Name]*ledger.Estimate {
	all := map[Name]*ledger.Estimate{}
	for _, app := range i.ledger.Applications() {
		if estimate := app.Estimate(); estimate != nil {
			all[Name{app.Namespace(), app.ID()}] = estimate
		}
	}
	return all
}

// Run is what is known of how long a placed pod stays. Its times are in microseconds.
type Run struct {
	Began int64
	// End is the time by which it will have gone; 0 if that is not known.
	End int64
	// Lasting is set if it never ends by itself.
	Lasting bool
	// Estimate is nil if there is none, or if the pod is leaving.
	Estimate *ledger.Estimate
}

// Run is zero for a pod that has no room.
func (i Inspector) Run(uid string) Run {
	p := i.ledger.Pod(uid)
	if p == nil || !p.State().Placed() {
		return Run{}
	}
	run := Run{Began: p.Began(), End: p.End(), Lasting: p.Lasting()}
	if app := p.App(); app != nil && p.State() != ledger.Leaving {
		run.Estimate = app.Estimate()
	}
	return run
}

// Ratings returns what the class of a pod makes of each node, by the node's name.
func (i Inspector) Ratings(pod *ledger.PodSpec) map[string]node.Rating {
	all := make(map[string]node.Rating, i.ledger.Nodes().Len())
	for n := range i.ledger.Nodes().All() {
		if n.Spec != nil {
			all[n.Name] = i.placer.Rating(pod, n)
		}
	}
	return all
}
