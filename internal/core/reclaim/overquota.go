package reclaim

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// overQuota is what is known of the queues that are above their max.
type overQuota struct {
	since map[string]time.Time // when each was found to be, by its path
	check *timer.Timer
	due   bool
}

// watchQuotas has the queues compared with their max in a moment, if those above it are to be brought down.
func (c *Reclaimer) watchQuotas() {
	if c.parts.Ledger.Config().Preemption.Quota {
		s := &c.overQuota
		s.check = c.parts.Timers.NoLaterThan(s.check, c.parts.Timers.Now().Add(gatherTime), s.fallDue)
	}
}

func (s *overQuota) fallDue() { s.due = true }

// QuotasDue reports whether CheckQuotas has work.
func (c *Reclaimer) QuotasDue() bool { return c.overQuota.due }

// CheckQuotas evicts from each queue that has been above its max for its delay, parents first.
func (c *Reclaimer) CheckQuotas() {
	s, now := &c.overQuota, c.parts.Timers.Now()
	over := map[string]time.Time{}
	var next time.Time
	for q := range c.parts.Ledger.Tree().All() {
		delay := q.Settings().QuotaDelay
		if delay == 0 || q.Origin != queue.Managed || !c.parts.Ledger.Config().Preemption.Quota {
			continue
		}
		excess := q.Excess()
		if excess == nil {
			continue
		}
		since, known := s.since[q.Path]
		if !known {
			since = now
		}
		if !since.Add(delay).After(now) {
			c.shed(excess, delay)
			if c.parts.Evictor.ObservesOnly() {
				continue // It is looked at again after the next change.
			}
			since = now
		}
		over[q.Path] = since
		if next.IsZero() || since.Add(delay).Before(next) {
			next = since.Add(delay)
		}
	}
	s.since = over
	s.due = false
	if !next.IsZero() {
		s.check.Stop()
		s.check = c.parts.Timers.At(next, s.fallDue)
	}
}

func (c *Reclaimer) shed(excess *queue.Shortage, delay time.Duration) {
	why := &reason.Reason{
		Kind: reason.QuotaLowered, Queue: excess.Queue().Path,
		Resource: c.parts.Ledger.Names().List(excess.Lack)[0].Name, Detail: delay.String(),
	}
	c.parts.Evictor.Evict(c.parts.Preempter.Shed(excess), why, nil)
	c.parts.Ledger.Publish() // The next queue's victims depend on what gangs have lost here.
}
