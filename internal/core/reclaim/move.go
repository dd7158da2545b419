package reclaim

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/preempt"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

const (
	// moveAgain is how often a line looks for pods to move.
	moveAgain = 30 * time.Second
	// moveWindow is the span in which moves are capped.
	moveWindow = time.Hour
	// berthPatience is how long room is kept for a replacement, after its victim's grace period.
	berthPatience = 5 * time.Minute
)

// moves are the pods that have been evicted so that their GPUs come free together.
type moves struct {
	times  []time.Time // of those within the window
	berths []*berth
}

// berth is room that is kept for a victim's replacement. It takes no quota.
type berth struct {
	victim  *ledger.Pod
	standIn *ledger.Pod
	expiry  *timer.Timer
}

// move has pods make way for the first gang of a line that has found no room, if each is sure of other room.
func (c *Reclaimer) move(t *tries, line *backlog.Line) bool {
	parts := &c.parts
	r, now := line.Request(), parts.Timers.Now()
	config := &parts.Ledger.Config().Preemption
	due, never := parts.Preempter.Due(r)
	if config.MovesPerHour == 0 || c.parts.Evictor.ObservesOnly() || r.Cohorts[0].Size.GPUs == 0 || never != "" && never != reason.NoGuarantee {
		return false
	}
	if never == reason.NoGuarantee {
		due = parts.Preempter.DelayEnd(r)
	}
	if due.Before(t.moveAt) {
		due = t.moveAt
	}
	if due.After(now) {
		c.wakeBy(t, due)
		return false
	}
	t.moveAt = now.Add(moveAgain)
	c.wakeBy(t, t.moveAt)
	c.moves.times = slices.DeleteFunc(c.moves.times, func(at time.Time) bool { return now.Sub(at) >= moveWindow })
	// A plan ignores reservations, so it is only for a gang that waits behind none.
	withheld := parts.Backlog.WithheldFrom(line)
	if len(c.moves.times) >= config.MovesPerHour || withheld.Binding != 0 {
		return false
	}
	plan := parts.Preempter.Move(r)
	if plan == nil || len(plan.Victims) == 0 || len(c.moves.times)+len(plan.Victims) > config.MovesPerHour || c.tooLate(r, plan) {
		return false
	}
	spots := c.findBerths(r, plan)
	for i, spot := range spots {
		c.keepBerth(plan.Victims[i].Pod, spot)
	}
	if spots != nil {
		c.handOver(r, plan)
	}
	return spots != nil
}

// findBerths returns room for each victim of a plan, beside the victims and the gang. It returns nil if any has none.
func (c *Reclaimer) findBerths(r *place.Request, plan *preempt.Plan) []place.Spot {
	parts := &c.parts
	defer parts.Ledger.Rollback(parts.Ledger.Mark())
	for _, target := range plan.Targets {
		parts.Ledger.Hold(parts.Placer.Member(r, &r.Cohorts[target.Cohort], target.Member), target.Node, target.Devices...)
	}
	var spots []place.Spot
	for _, v := range plan.Victims {
		own := parts.Placer.NewRequest(v.Pod, place.Terms{})
		n := parts.Placer.Find(own, place.Limits{Pools: 1 << v.Pod.Pool() & v.Pod.Seat().Usable}, 0, v.Pod)
		parts.Placer.Release(own)
		if n == nil {
			return nil
		}
		standIn := c.standInFor(v.Pod)
		parts.Ledger.Hold(standIn, n)
		spots = append(spots, place.Spot{Node: n, Devices: standIn.Devices()})
	}
	return spots
}

func (c *Reclaimer) standInFor(victim *ledger.Pod) *ledger.Pod {
	like := victim.Spec()
	return c.parts.Ledger.Record(nil, &ledger.PodSpec{
		StandIn: true, Foreign: true, Berth: true, UID: like.UID + "-replacement", Name: like.Name + "-replacement", Namespace: like.Namespace,
		Created: like.Created, Priority: like.Priority, Request: like.Request, Ref: like.Ref,
	}, nil)
}

func (c *Reclaimer) keepBerth(victim *ledger.Pod, spot place.Spot) {
	b := &berth{victim: victim, standIn: c.standInFor(victim)}
	c.parts.Ledger.Hold(b.standIn, spot.Node, spot.Devices...)
	b.expiry = c.parts.Timers.After(victim.Spec().Grace+berthPatience, func() { c.dropBerth(b) })
	c.moves.berths = append(c.moves.berths, b)
	c.moves.times = append(c.moves.times, c.parts.Timers.Now())
}

func (c *Reclaimer) dropBerth(b *berth) {
	b.expiry.Stop()
	c.parts.Ledger.Remove(b.standIn)
	c.moves.berths = slices.DeleteFunc(c.moves.berths, func(other *berth) bool { return other == b })
}

// dropBerthOf follows the news that a victim stays.
func (c *Reclaimer) dropBerthOf(victim *ledger.Pod) {
	if at := slices.IndexFunc(c.moves.berths, func(b *berth) bool { return b.victim == victim }); at >= 0 {
		c.dropBerth(c.moves.berths[at])
	}
}

// Rehouse books a pod in the room that is kept for it, if it replaces one that was moved. Its quotas must admit it to some pools.
func (c *Reclaimer) Rehouse(r *place.Request, pools uint64) place.Plan {
	for _, b := range c.moves.berths {
		old, spec := b.victim.Spec(), r.First.Spec()
		if r.Roster != nil || spec.Namespace != old.Namespace || spec.Submission.ID != old.Submission.ID || !slices.Equal(spec.Request, old.Request) {
			continue
		}
		n := b.standIn.Node()
		c.dropBerth(b)
		if pools&(1<<n.Pool) == 0 || n.Spec == nil || !n.Free().Fits(r.First.Size().Request) || c.parts.Placer.Barring(r, n) != nil {
			return nil
		}
		return c.parts.Placer.PlaceAt(place.Spot{Pod: r.First, Node: n})
	}
	return nil
}
