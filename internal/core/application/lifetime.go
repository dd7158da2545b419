package application

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// watchLifetime holds an application to the lifetime that its queue allows now.
func (s *Applications) watchLifetime(app *ledger.Application) {
	life, leaf := s.lives[app], app.Seat().Leaf
	life.deadline.Stop()
	life.since = app.Submitted()
	lifetime := leaf.Settings().MaxLifetime
	end := time.UnixMicro(app.Submitted()).Add(lifetime)
	expire := func() {
		s.expire(app, &reason.Reason{Kind: reason.LifetimeExceeded, Queue: leaf.Path, Detail: lifetime.String()})
	}
	if lifetime > 0 && !end.After(s.timers.Now()) {
		expire()
		return
	}
	if app.HinderedBy(reason.LifetimeExceeded) {
		s.hinder(app, nil)
	}
	if lifetime > 0 {
		life.deadline = s.timers.At(end, expire)
	}
}

// expire stops an application. Pods that are still being bound are evicted once they run.
func (s *Applications) expire(app *ledger.Application, why *reason.Reason) {
	s.hinder(app, why)
	s.gangs.Reconsider(app)
	for _, p := range app.Pods() {
		if p.State() == ledger.Running {
			s.evictor.End(why, p)
		}
	}
}
