// Package application gives each pod its application, and each application its queue,
// its user's groups and its end.
package application

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// completing is how long an application keeps its queue after its last pod.
const completing = 30 * time.Second

// Applications are all that are under way.
type Applications struct {
	ledger  *ledger.Ledger
	backlog *backlog.Backlog
	gangs   *gang.Gangs
	evictor *evict.Evictor
	timers  *timer.Queue
	outbox  *decision.Outbox

	lives      map[*ledger.Application]*life
	namespaces map[string]*queue.Namespace
	lookups    map[decision.Lookup][]*ledger.Application
	due        []*ledger.Application // for Admit
	// heldUp are refused until a queue goes, and pruned is how many had gone when they were last tried.
	heldUp map[*ledger.Application]bool
	pruned uint64

	controls Controls
	requeued map[*ledger.Pod]*reason.Reason // while they were being bound

	estimates
}

// life is what is kept of an application beside its record.
type life struct {
	estimated bool // it is among the turns of the estimates
	listed    bool // for Admit
	// firstGone is set when the pod that defined it has gone before it had a queue.
	firstGone bool
	// since is the time from which its lifetime is counted; 0 until it is.
	since int64
	// end closes it after its last pod, deadline ends its lifetime, and retry looks up its groups again.
	end, deadline, retry *timer.Timer
}

// New returns an empty set.
func New(l *ledger.Ledger, b *backlog.Backlog, gangs *gang.Gangs, evictor *evict.Evictor, timers *timer.Queue, outbox *decision.Outbox) *Applications {
	return &Applications{
		ledger: l, backlog: b, gangs: gangs, evictor: evictor, timers: timers, outbox: outbox,
		lives:      map[*ledger.Application]*life{},
		namespaces: map[string]*queue.Namespace{},
		lookups:    map[decision.Lookup][]*ledger.Application{},
		requeued:   map[*ledger.Pod]*reason.Reason{},
		heldUp:     map[*ledger.Application]bool{},
	}
}

// For returns the application that a pod counts in, or nil, and opens it if need be. The pod's record is nil if it is new.
func (s *Applications) For(p *ledger.Pod, spec *ledger.PodSpec) *ledger.Application {
	switch {
	case spec.Foreign:
		return nil
	case p != nil && p.State().Placed() && p.App() != nil:
		return p.App() // A new label does not carry a running pod out of its quota.
	case spec.Problem != "" && spec.Node == "":
		return nil
	}
	app := s.ledger.Application(spec.Namespace, spec.Submission.ID)
	if app != nil && len(app.Pods()) == 0 && app.First().Submission.Contradicts(&spec.Submission) {
		s.close(app) // The ID is being used for something new.
		app = nil
	}
	if app == nil {
		app = s.open(spec)
	}
	return app
}

func (s *Applications) open(first *ledger.PodSpec) *ledger.Application {
	app := s.ledger.Open(first)
	s.lives[app] = &life{}
	s.list(app)
	return app
}

// byAuthority is negative if one pod rather than another defines their application: one with a grant, and then the older.
func byAuthority(a, b *ledger.PodSpec) int {
	switch granted := a.Granted() != nil; {
	case granted == (b.Granted() != nil):
		return a.CompareAge(b)
	case granted:
		return -1
	}
	return 1
}

// Described follows up a pod that is new or has changed. It may come to define its application.
func (s *Applications) Described(p *ledger.Pod) {
	app, spec := p.App(), p.Spec()
	if app == nil {
		return
	}
	first := app.First()
	switch {
	case app.Seat() == nil && byAuthority(spec, first) < 0:
		s.define(app, spec)
	case !app.Started() && spec.UID == first.UID && !spec.Submission.Same(&first.Submission):
		s.define(app, spec)
	case app.Seat() == nil && p.State().Placed(), inRecovery(app) && asksOtherwise(p):
		s.list(app)
	}
	if since := s.lives[app].since; app.Seat() != nil && since > app.Submitted() {
		s.watchLifetime(app) // It is older than was known.
	}
}

// define makes a pod the one whose submission holds. If that differs, the application needs a queue anew.
func (s *Applications) define(app *ledger.Application, first *ledger.PodSpec) {
	if !first.Submission.Same(&app.First().Submission) {
		s.ledger.Seat(app, nil)
		s.ledger.SetGroups(app, nil)
		s.list(app)
	}
	s.ledger.Define(app, first)
}

// Follow implements ledger.Follower.
func (s *Applications) Follow(change *ledger.Change) {
	p := change.Pod
	s.followRequeue(p)
	from, app := change.From.App, p.App()
	if from != app && from != nil && !from.Closed() {
		s.left(from, p)
	}
	if app == nil {
		return
	}
	if from != app {
		s.lives[app].end.Stop()
	}
	if p.State() == ledger.Running && app.HinderedBy(reason.LifetimeExceeded) {
		s.evictor.End(app.Hindrance(), p)
	}
}

// left follows up a pod that is no longer in an application.
func (s *Applications) left(app *ledger.Application, p *ledger.Pod) {
	empty := len(app.Pods()) == 0
	switch {
	case empty && app.Seat() == nil:
		s.close(app)
	case empty:
		s.oweRenewals()
		life := s.lives[app]
		life.end.Stop()
		life.end = s.timers.After(completing, func() { s.close(app) })
	case app.Seat() == nil && p.Spec().UID == app.First().UID, s.outlastsItsMove(app):
		s.lives[app].firstGone = true
		s.list(app)
	}
}

// close ends an application that has no pods.
func (s *Applications) close(app *ledger.Application) {
	life := s.lives[app]
	life.end.Stop()
	life.deadline.Stop()
	life.retry.Stop()
	delete(s.lives, app)
	delete(s.heldUp, app)
	s.gangs.CloseAll(app)
	s.ledger.Close(app)
}

// hinder keeps all of an application's pods waiting for a reason, or with none lets them go.
func (s *Applications) hinder(app *ledger.Application, why *reason.Reason) {
	hindered := app.Hindrance() != nil
	s.ledger.Hinder(app, why)
	s.refile(app, hindered)
}

// refile follows a change of an application's hindrance, given whether it had one.
func (s *Applications) refile(app *ledger.Application, hindered bool) {
	if hindered != (app.Hindrance() != nil) {
		for _, p := range app.Pods() {
			s.backlog.File(p)
		}
	}
}
