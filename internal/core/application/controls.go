package application

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Controls are all that operators have ordered. They never change, and may name what does not exist.
type Controls struct {
	Applications map[Name]Control
	// PausedQueues says who has paused each queue, by its path.
	PausedQueues map[string]string
}

// Name names an application. With its user in it, no other user's inherits a control by taking the same ID.
type Name struct{ Namespace, ID, User string }

// Control is what was ordered for one application. Each field is zero if nothing was.
type Control struct {
	PausedBy string
	// Queue is where it counts whatever the rules say, and Moved since when. If that is
	// no longer a configured leaf, it holds only while pods run that have counted there.
	Queue      string
	Moved      int64
	Precedence *ledger.Precedence
	// Submitted is the place in line that it had when it was requeued.
	Submitted int64
	// Requeued is when that was.
	Requeued   int64
	RequeuedBy string
}

func (s *Applications) controlOf(app *ledger.Application) Control {
	return s.controls.Applications[Name{app.Namespace(), app.ID(), app.First().Submission.User}]
}

// Controls returns those in force.
func (s *Applications) Controls() Controls { return s.controls }

// SetControls replaces all controls. An application whose move is no longer among them stays where it is.
func (s *Applications) SetControls(controls Controls) {
	s.controls = controls
	for _, app := range slices.Clone(s.ledger.Applications()) {
		ordered := s.orderedQueue(app)
		switch {
		case ordered != nil && app.Seat() == nil:
			s.list(app)
		case ordered != nil && ordered != app.Seat().Leaf:
			s.admit(app)
		case app.Seat() == nil:
		case app.Seat().Leaf.Path != s.controlOf(app).Queue && s.ranInOrderedQueue(app):
			s.admit(app) // The order was read late, and its queue has gone.
		default:
			s.obey(app)
		}
	}
}

// obey holds an application that has a queue to the other controls.
func (s *Applications) obey(app *ledger.Application) {
	control := s.controlOf(app)
	pause := s.queuePause(app.Seat().Leaf)
	if pause == nil && control.PausedBy != "" {
		pause = &reason.Reason{Kind: reason.Paused, Subject: control.PausedBy}
	}
	if pause == nil && app.Paused() {
		s.gangs.Unpaused(app)
	}
	hindered := app.Hindrance() != nil
	s.ledger.Pause(app, pause)
	s.refile(app, hindered)

	before := app.Priority()
	submitted := app.Submitted()
	s.ledger.SetPrecedence(app, control.Precedence)
	if control.Submitted != 0 {
		s.ledger.Backdate(app, control.Submitted)
	}
	if app.Priority() != before || app.Submitted() != submitted {
		s.backlog.Reorder(app)
	}
}

// queuePause returns the pause of the nearest queue, from one upward, that has one.
func (s *Applications) queuePause(q *queue.Queue) *reason.Reason {
	for ; q != nil && len(s.controls.PausedQueues) > 0; q = q.Parent {
		if by := s.controls.PausedQueues[q.Path]; by != "" {
			return &reason.Reason{Kind: reason.Paused, Queue: q.Path, Subject: by}
		}
	}
	return nil
}

// Requeue evicts all of an application's pods, and gives up the holds of a gang that has started. Pods that are still being bound are evicted once they run.
func (s *Applications) Requeue(app *ledger.Application, by string) {
	why := &reason.Reason{Kind: reason.Requeued, Subject: by}
	var victims []*ledger.Pod
	for _, p := range app.Pods() {
		switch {
		case p.State() == ledger.Binding:
			s.requeued[p] = why
		case p.State() == ledger.Running, p.Spec().StandIn && s.evictor.Evictable(p):
			victims = append(victims, p)
		}
	}
	s.evictor.End(why, victims...)
}

// finishRequeue evicts the pods that ran when the application was requeued, and that an earlier engine has left running.
func (s *Applications) finishRequeue(app *ledger.Application) {
	control := s.controlOf(app)
	if control.Requeued == 0 {
		return
	}
	// The cluster rounds a pod's start down to a second.
	left := slices.DeleteFunc(slices.Clone(app.Pods()), func(p *ledger.Pod) bool {
		return p.State() != ledger.Running || p.Began()+time.Second.Microseconds() > control.Requeued
	})
	s.evictor.End(&reason.Reason{Kind: reason.Requeued, Subject: control.RequeuedBy}, left...)
}

// followRequeue evicts a pod whose bind was under way when it was requeued, and has succeeded.
func (s *Applications) followRequeue(p *ledger.Pod) {
	why := s.requeued[p]
	if why == nil || p.State() == ledger.Binding {
		return
	}
	delete(s.requeued, p)
	if p.State() == ledger.Running {
		s.evictor.End(why, p)
	}
}
