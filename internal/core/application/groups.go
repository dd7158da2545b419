package application

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// lookupRetry is the wait after a failed look-up of groups.
const lookupRetry = 30 * time.Second

// resolveGroups reports whether an application's groups are known, and asks for them if not.
func (s *Applications) resolveGroups(app *ledger.Application) bool {
	submission := &app.First().Submission
	resolver := s.ledger.Config().Resolver
	switch {
	case app.Groups() != nil:
	case len(submission.Groups) > 0:
		s.ledger.SetGroups(app, submission.Groups)
	case resolver == queue.OwnName:
		s.ledger.SetGroups(app, []string{submission.User})
	default:
		s.lookUp(app, decision.Lookup{Resolver: resolver, User: submission.User})
		return false
	}
	return true
}

func (s *Applications) lookUp(app *ledger.Application, lookup decision.Lookup) {
	if s.lookups[lookup] == nil {
		s.outbox.Add(lookup)
	}
	s.lookups[lookup] = append(s.lookups[lookup], app)
	if !app.HinderedBy(reason.GroupLookup) {
		s.hinder(app, &reason.Reason{Kind: reason.GroupLookup, Subject: lookup.User})
	}
}

// Found takes in the answer to a look-up. The failure is empty if it has worked.
func (s *Applications) Found(lookup decision.Lookup, groups []string, failure string) {
	for _, app := range s.lookups[lookup] {
		submission := &app.First().Submission
		switch {
		case app.Closed() || app.Groups() != nil || submission.User != lookup.User:
			// It no longer waits for this answer.
		case lookup.Resolver != s.ledger.Config().Resolver || len(submission.Groups) > 0:
			s.list(app)
		case failure == "":
			s.ledger.SetGroups(app, append([]string{}, groups...))
			s.list(app)
		default:
			s.hinder(app, &reason.Reason{Kind: reason.GroupLookup, Subject: lookup.User, Detail: failure})
			s.retryLookup(app)
		}
	}
	delete(s.lookups, lookup)
}

func (s *Applications) retryLookup(app *ledger.Application) {
	life := s.lives[app]
	life.retry.Stop()
	life.retry = s.timers.After(lookupRetry, func() {
		if app.Groups() == nil {
			s.list(app)
		}
	})
}
