package core

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// overQuota is the engine's part in bringing queues down to their max.
type overQuota struct {
	since map[string]time.Time // when each queue was found above its max
	check *order.Timer
}

// watchQuotas has the queues compared with their max in a moment, if those above it are to be brought down.
func (e *Engine) watchQuotas() {
	s := &e.overQuota
	if soon := e.now.Add(claimsWait); e.ledger.Tree.Config.Preemption.Quota && (!s.check.Pending() || soon.Before(s.check.At())) {
		e.timers.Cancel(s.check)
		s.check = e.timers.At(soon, func() { e.quotasDue = true })
	}
}

// checkQuotas evicts from each queue that has been above its max for its delay, parents first.
func (e *Engine) checkQuotas() {
	s, over := &e.overQuota, map[string]time.Time{}
	var next time.Time
	for q := range e.ledger.Tree.All() {
		delay := q.Settings().QuotaDelay
		if delay == 0 || q.Origin != queue.Managed || !e.ledger.Tree.Config.Preemption.Quota {
			continue
		}
		excess := q.Excess()
		if excess == nil {
			continue
		}
		since, known := s.since[q.Path]
		if !known {
			since = e.now
		}
		if !since.Add(delay).After(e.now) {
			why := &reason.Reason{Kind: reason.QuotaLowered, Queue: q.Path, Resource: e.ledger.Names.List(excess.Lack)[0].Name, Detail: delay.String()}
			e.dismiss(e.preempter.Shed(excess), &Evict{Why: why})
			e.followChanges()
			if since = e.now; e.ledger.Tree.Config.Preemption.ObserveOnly {
				continue // It is reported again after the next change.
			}
		}
		if over[q.Path] = since; next.IsZero() || since.Add(delay).Before(next) {
			next = since.Add(delay)
		}
	}
	if s.since, e.quotasDue = over, false; !next.IsZero() {
		e.timers.Cancel(s.check)
		s.check = e.timers.At(next, func() { e.quotasDue = true })
	}
}
