package application

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// orderedQueue returns the leaf that an application was moved to, or nil.
func (s *Applications) orderedQueue(app *ledger.Application) *queue.Queue {
	path := s.controlOf(app).Queue
	if path == "" {
		return nil
	}
	return s.ledger.Tree().ConfiguredLeaf(path)
}

// ranInOrderedQueue reports whether any bound pod of an application has counted in the queue that it was moved to.
// None has if the rules have placed the application anew, after that queue had gone.
func (s *Applications) ranInOrderedQueue(app *ledger.Application) bool {
	control := s.controlOf(app)
	return control.Queue != "" && slices.ContainsFunc(app.Pods(), func(p *ledger.Pod) bool {
		grant := p.Spec().Granted()
		startedThere := grant != nil && grant.Queue == control.Queue
		movedThere := p.State() >= ledger.Running && p.Began() <= control.Moved
		return startedThere || movedThere
	})
}

// outlastsItsMove reports that an application is refused for the queue that it was moved to, and has no pod left there.
func (s *Applications) outlastsItsMove(app *ledger.Application) bool {
	return app.Placed() == 0 && app.Seat() != nil && app.HinderedBy(reason.ApplicationRefused) && app.Seat().Leaf.Path == s.controlOf(app).Queue
}

// Access is what a move asks of the application's user.
type Access uint8

// The kinds of access, the strictest first.
const (
	ByRules Access = iota // the placement rules would give the queue to a pod that names it
	ByACL                 // the user may submit to it
	Granted               // nothing
)

// CheckMove returns why an application may not be moved to a queue, or nil. It changes nothing.
func (s *Applications) CheckMove(app *ledger.Application, path string, access Access) error {
	tree := s.ledger.Tree()
	q := tree.ConfiguredLeaf(path)
	user := app.First().Submission.User
	applicant := &queue.Applicant{ID: app.ID(), Queue: path, User: user, Groups: app.Groups(), Namespace: s.namespace(app.Namespace())}
	switch {
	case q == nil:
		return errors.New("the configuration lists no such leaf")
	case app.Groups() == nil:
		return errors.New("the groups of user " + user + " are not known yet")
	case app.HinderedBy(reason.LifetimeExceeded):
		return errors.New("it has outlived its lifetime")
	case access != Granted && !q.Admits(applicant):
		return errors.New("user " + user + " may not submit there")
	case access == ByRules && tree.Destination(applicant) != path:
		return errors.New("the placement rules do not let user " + user + " choose that queue")
	}
	if err := s.checkSurvival(app, q); err != nil {
		return err
	}
	seat := tree.Seat(q, user, app.Groups())
	defer seat.Leave()
	if why := seat.RefusesMove(s.mover(app, seat)); why != nil {
		return errors.New(why.String())
	}
	return nil
}

// mover describes an application for the seat that it is to be moved to.
func (s *Applications) mover(app *ledger.Application, to *queue.Seat) *queue.Mover {
	m := &queue.Mover{From: app.Seat(), Usage: app.Usage(), Started: app.Started()}
	for _, p := range app.Pods() {
		m.Largest.Raise(p.Size().Request)
		m.MaxRuntime = max(m.MaxRuntime, p.Spec().MaxRuntime)
		if p.State().Placed() {
			m.Placed = append(m.Placed, budget.Work{Request: p.Size().Request, Runtime: s.ledger.TimeLeftIn(p, to)})
		}
	}
	return m
}

// checkSurvival returns why an application would be evicted as soon as it was in a leaf, or nil.
func (s *Applications) checkSurvival(app *ledger.Application, leaf *queue.Queue) error {
	now := s.timers.Now()
	lifetime := leaf.Settings().MaxLifetime
	if lifetime > 0 && now.Sub(time.UnixMicro(app.Submitted())) >= lifetime {
		return fmt.Errorf("it is older than the lifetime of %s that the queue allows", lifetime)
	}
	for _, w := range s.ledger.Config().Windows {
		// A window that is not for the old queue evicts the pods whether or not they are moved.
		leavesWindow := app.Seat() != nil && w.IsFor(app.Seat().Leaf.Path) && !w.IsFor(leaf.Path)
		if !leavesWindow || !w.Evict || !w.Next(now).Has(now) {
			continue
		}
		for _, p := range app.Pods() {
			exposed := p.State() == ledger.Binding || p.State() == ledger.Running && s.evictor.Evictable(p)
			if exposed && p.Node().Spec != nil && w.Selects(p.Node().Spec) {
				return fmt.Errorf("window %s would evict its pod %s, since it sets that node aside for queue %s", w.Name, p.Spec().Name, w.Queue)
			}
		}
	}
	return nil
}
