package application

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// list has an application given a queue at the next Admit. Waiting until then lets its
// oldest pod define it, in whatever order its pods are loaded.
func (s *Applications) list(app *ledger.Application) {
	if life := s.lives[app]; !life.listed {
		life.listed = true
		s.due = append(s.due, app)
	}
}

// Admit finds queues for the applications that need one, oldest first.
func (s *Applications) Admit() {
	if pruned := s.ledger.Tree().Pruned; pruned != s.pruned {
		s.pruned = pruned
		for app := range s.heldUp {
			s.list(app)
		}
	}
	for len(s.due) > 0 {
		s.admitDue()
	}
	s.renewEstimates()
}

func (s *Applications) admitDue() {
	due := s.due
	s.due = nil
	slices.SortFunc(due, func(a, b *ledger.Application) int { return a.First().CompareAge(b.First()) })
	for _, app := range due {
		if !app.Closed() {
			s.lives[app].listed = false
			s.admit(app)
			s.ledger.Publish()
		}
	}
}

func (s *Applications) admit(app *ledger.Application) {
	delete(s.heldUp, app)
	s.replaceFirst(app)
	known := s.resolveGroups(app)
	runs := app.Placed() > 0
	if !known && !runs {
		return
	}
	tree := s.ledger.Tree()
	first := app.First()
	grant := first.Granted()
	q, refusal := s.route(app, known)
	var hindrance *reason.Reason
	switch {
	case refusal == nil:
	case q != nil:
		hindrance = refused(refusal)
	case !runs:
		s.refuse(app, refusal)
		return
	case s.split(app):
		return
	default:
		q = tree.Recovery()
		hindrance = refused(refusal)
	}
	groups := app.Groups()
	if grant != nil && q.Tracks(grant.Group) {
		groups = []string{grant.Group}
	}
	s.ledger.Seat(app, tree.Seat(q, first.Submission.User, groups))
	s.followBudgets(app)
	s.obey(app)
	s.finishRequeue(app)

	s.beginEstimates(app)
	if known {
		s.hinder(app, hindrance)
		s.watchLifetime(app)
	}
}

// route returns the queue that an application was moved to, or else the one that the rules give.
// A queue that comes with a refusal counts the running pods, and starts no more.
func (s *Applications) route(app *ledger.Application, groupsKnown bool) (*queue.Queue, *queue.Refusal) {
	if q := s.orderedQueue(app); q != nil {
		return q, nil
	}
	if s.ranInOrderedQueue(app) {
		return s.ledger.Tree().Revive(s.controlOf(app).Queue)
	}
	first := app.First()
	granted := first.Granted() != nil
	return s.ledger.Tree().Route(&queue.Applicant{
		ID: app.ID(), Queue: queueOf(first), User: first.Submission.User, Groups: app.Groups(),
		Namespace: s.namespace(app.Namespace()), Trusted: !groupsKnown || granted, Granted: granted,
	})
}

// replaceFirst has the oldest pod define an application, if the one that did has gone.
func (s *Applications) replaceFirst(app *ledger.Application) {
	life := s.lives[app]
	if !life.firstGone {
		return
	}
	life.firstGone = false
	oldest := slices.MinFunc(app.Pods(), func(a, b *ledger.Pod) int { return byAuthority(a.Spec(), b.Spec()) }).Spec()
	if !oldest.Submission.Same(&app.First().Submission) {
		s.ledger.SetGroups(app, nil)
	}
	s.ledger.Define(app, oldest)
}

// refuse leaves an application with no queue. Its pods wait.
func (s *Applications) refuse(app *ledger.Application, refusal *queue.Refusal) {
	s.hinder(app, refused(refusal))
	s.ledger.Seat(app, nil)
	switch {
	case len(app.Pods()) == 0:
		s.close(app)
	case refusal.Passing:
		s.heldUp[app] = true
	}
}

func refused(refusal *queue.Refusal) *reason.Reason {
	return &reason.Reason{Kind: reason.ApplicationRefused, Detail: refusal.Cause}
}

func (s *Applications) namespace(name string) *queue.Namespace {
	if namespace := s.namespaces[name]; namespace != nil {
		return namespace
	}
	return &queue.Namespace{Name: name}
}

// Namespaces returns all that are known, by name.
func (s *Applications) Namespaces() []*queue.Namespace {
	var all []*queue.Namespace
	for _, name := range slices.Sorted(maps.Keys(s.namespaces)) {
		all = append(all, s.namespaces[name])
	}
	return all
}

// SetNamespace takes in a namespace's annotations.
func (s *Applications) SetNamespace(namespace *queue.Namespace) {
	old := s.namespaces[namespace.Name]
	s.namespaces[namespace.Name] = namespace
	if old == nil || old.ParentQueue == namespace.ParentQueue {
		return
	}
	for _, app := range s.ledger.Applications() {
		if app.Seat() == nil && app.Namespace() == namespace.Name {
			s.list(app)
		}
	}
}

// RemoveNamespace forgets a namespace.
func (s *Applications) RemoveNamespace(name string) { delete(s.namespaces, name) }

// Reconfigured follows a reload. Every application keeps its queue, and those that have none try again.
func (s *Applications) Reconfigured() {
	for _, app := range s.ledger.Applications() {
		switch {
		case app.Seat() == nil:
			s.ledger.SetGroups(app, nil)
			s.list(app)
		case app.Groups() == nil || inRecovery(app) || app.HinderedBy(reason.ApplicationRefused):
			s.list(app)
		default:
			s.followBudgets(app)
			s.watchLifetime(app)
		}
	}
}

// followBudgets follows an application's move to a new seat. The run time that budgets count for its gangs depends on that.
func (s *Applications) followBudgets(app *ledger.Application) {
	if app.Seat().Budgeted() {
		s.gangs.Reconsider(app)
	}
}
