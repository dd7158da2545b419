package application

import (
	"math"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Estimator guesses how long jobs run. It is asked on the engine's goroutine, and must give
// the same answers after the same entries of the ledger's stream.
type Estimator interface {
	// Estimate returns nil if it has nothing to go by. The pod is the one that defines the application.
	Estimate(first *ledger.PodSpec, queue string) *ledger.Estimate
	// Recall adds what an earlier estimator has learnt, the kind that ended longest ago first.
	Recall([]ledger.History)
}

// For each application that ends, the estimates of so many others are renewed, in turn. One of many pods counts as several.
const (
	renewalsPerEnd = 8
	podsPerRenewal = 64
	// Among more than manyTurns, most would be renewed again before they start. One for each end renews each about once in its life.
	manyTurns, renewalsAmongMany = 256, 1
)

// estimates are the state of that renewal.
type estimates struct {
	estimator Estimator
	owed      int // renewals
	// turns has the applications that have an estimate to renew, the next first. Some may have been closed.
	turns []*ledger.Application
}

// SetEstimator has applications given estimates from now on.
func (s *Applications) SetEstimator(estimator Estimator) { s.estimator = estimator }

// RecallRuns gives the estimator, if there is one, what an earlier one has learnt. All estimates are renewed.
func (s *Applications) RecallRuns(histories []ledger.History) {
	if s.estimator == nil {
		return
	}
	s.estimator.Recall(histories)
	s.owed = math.MaxInt
	s.renewEstimates()
}

// estimate renews the estimate of an application, and returns what that has cost in renewals.
func (s *Applications) estimate(app *ledger.Application) int {
	if s.estimator == nil || app.Seat() == nil || app.First().Endless {
		return 1
	}
	if !s.ledger.SetEstimate(app, s.estimator.Estimate(app.First(), app.Seat().Leaf.Path)) {
		return 1
	}
	for _, p := range app.Pods() {
		if p.State() == ledger.Waiting {
			s.backlog.File(p)
		}
	}
	return 1 + len(app.Pods())/podsPerRenewal
}

// oweRenewals follows the end of an application.
func (s *Applications) oweRenewals() {
	if len(s.turns) > manyTurns {
		s.owed += renewalsAmongMany
	} else {
		s.owed += renewalsPerEnd
	}
}

// renewEstimates lets what has been learnt reach the applications that are under way.
func (s *Applications) renewEstimates() {
	for left := len(s.turns); left > 0 && s.owed > 0; left-- {
		app := s.turns[0]
		s.turns[0] = nil
		s.turns = s.turns[1:]
		if app.Closed() {
			continue
		}
		s.turns = append(s.turns, app)
		if len(app.Pods()) > 0 {
			s.owed -= s.estimate(app)
		}
	}
	s.owed = 0
	s.ledger.Publish()
}

// beginEstimates gives an application that has been given a queue its estimate, and its turns.
func (s *Applications) beginEstimates(app *ledger.Application) {
	if life := s.lives[app]; s.estimator != nil && !life.estimated {
		life.estimated = true
		s.turns = append(s.turns, app)
	}
	s.estimate(app)
}
