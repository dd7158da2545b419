package application

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Running pods that no rule places are counted in the recovery queue. No pod starts there.
// If other pods of their application ask for another queue, the application is split, so that the
// rules place those.

// recoverySuffix ends the ID of the application that has the running pods after a split.
const recoverySuffix = "@recovery"

func inRecovery(app *ledger.Application) bool {
	return app.Seat() != nil && app.Seat().Leaf.Path == queue.RecoveryPath
}

// queueOf is the queue that a pod was granted, or else the one that it asks for.
func queueOf(spec *ledger.PodSpec) string {
	if grant := spec.Granted(); grant != nil {
		return grant.Queue
	}
	return spec.Submission.Queue
}

// asksOtherwise reports whether a pod might get a queue where its application's first pod gets none.
func asksOtherwise(p *ledger.Pod) bool {
	spec, first := p.Spec(), p.App().First()
	if spec.StandIn || p.State().Placed() && spec.Granted() == nil {
		return false
	}
	return queueOf(spec) != "" && queueOf(spec) != queueOf(first) || spec.Submission.User != first.Submission.User
}

// split moves the running pods of an application that gets no queue to one of their own,
// if some other pod asks otherwise. It reports whether it has.
func (s *Applications) split(app *ledger.Application) bool {
	stays := func(p *ledger.Pod) bool { return p.State() < ledger.Binding || asksOtherwise(p) }
	moved := slices.DeleteFunc(slices.Clone(app.Pods()), stays)
	if len(moved) == 0 || !slices.ContainsFunc(app.Pods(), asksOtherwise) {
		return false
	}
	first := *app.First()
	first.Submission.ID += recoverySuffix
	aside := s.ledger.Application(first.Namespace, first.Submission.ID)
	if aside == nil {
		aside = s.open(&first)
	}
	for _, p := range moved {
		s.ledger.Record(p, p.Spec(), aside)
		s.gangs.Enrol(p, p.Spec())
	}
	s.ledger.Seat(app, nil)
	s.lives[app].firstGone = true
	s.list(app)
	return true
}
