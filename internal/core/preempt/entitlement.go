package preempt

import (
	"cmp"
	"math/bits"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// entitlement is a right to take room in one pool.
type entitlement struct {
	rule
	pool int
	ask  resource.Vector // of the members that may use the pool
	// wanted has the resources that victims may be taken for.
	wanted resource.Vector
	// claims are nil unless it comes from a guarantee.
	claims claims
	// fewest puts the number of victims before their kind.
	fewest    bool
	balancing bool
	// others are the gang's like entitlements in other pools, for the members that need those.
	others []entitlement
}

// Due returns when a gang has waited long enough to preempt. If it is not of a kind that does, it says why instead.
func (p *Preempter) Due(r *place.Request) (time.Time, reason.ObstacleKind) {
	spec, settings := r.First.Spec(), r.Seat.Leaf.Settings()
	switch {
	case r.Ask.Daemon:
		return time.Time{}, ""
	case p.ledger.Config().Preemption.Disabled:
		return time.Time{}, reason.PreemptionOff
	case r.Roster == nil && spec.StandIn, spec.NeverPreempts, r.Roster != nil && r.Roster.NeverPreempts:
		return time.Time{}, reason.NeverPreempts
	case r.Seat.OverBudget(&r.Ask):
		return time.Time{}, reason.AwaitsBudget
	case isTenantDaemon(r):
		return time.Time{}, ""
	case r.Seat.Preferred == 0 && settings.Intraqueue == queue.NoIntraqueue:
		return time.Time{}, reason.NoGuarantee
	}
	return p.DelayEnd(r), ""
}

// DelayEnd is when a gang has waited for its queue's preemption delay.
func (p *Preempter) DelayEnd(r *place.Request) time.Time {
	return time.UnixMicro(r.First.Spec().Created).Add(cmp.Or(r.Seat.Leaf.Settings().PreemptionDelay, queue.DefaultPreemptionDelay))
}

func isTenantDaemon(r *place.Request) bool {
	return r.Roster == nil && r.First.Spec().TenantDaemon && r.First.Spec().Class.Pinned != ""
}

// Awaits returns the queue whose usage must fall before a gang that is due is entitled to anything. It is nil if the
// gang is entitled. It may also become so when Scarcity changes, and if partly is set through any change of what is free.
func (p *Preempter) Awaits(r *place.Request) (highest *queue.Queue, partly bool) {
	plainly := p.PlainlyUnentitled(r, r.Seat.Usable)
	if p.ledger.Config().Preemption.Balancing || !plainly && len(p.entitlements(r)) > 0 {
		return nil, false
	}
	leaf := r.Seat.Leaf
	highest = leaf
	for pools := r.Seat.Usable & r.Seat.Preferred; pools != 0; pools &= pools - 1 {
		for id, need := range r.Ask.Request {
			g := leaf.Written(bits.TrailingZeros64(pools), resource.ID(id))
			if need > 0 && g.Holder != nil {
				highest = highest.Meet(g.Holder)
				partly = partly || !plainly && g.Admits(need)
			}
		}
	}
	return highest, partly
}

// inEachPool returns an entitlement with no rule for each pool that some of a gang's members could use.
func (p *Preempter) inEachPool(r *place.Request) []entitlement {
	suitable := make([]uint64, len(r.Cohorts))
	for i := range r.Cohorts {
		suitable[i] = p.placer.Suitable(&r.Cohorts[i])
	}
	var all []entitlement
	for pools := r.Seat.Pools(&r.Ask); pools != 0; pools &= pools - 1 {
		e := entitlement{pool: bits.TrailingZeros64(pools), wanted: r.Ask.Request}
		for i := range r.Cohorts {
			if c := &r.Cohorts[i]; suitable[i]&(1<<e.pool) != 0 {
				e.ask.AddTimes(c.Size.Request, c.Count())
			}
		}
		if e.ask != nil {
			all = append(all, e)
		}
	}
	p.work.Add(len(all))
	return all
}

// entitlements returns a gang's, in the order in which they are tried: those of its guarantee first.
func (p *Preempter) entitlements(r *place.Request) []entitlement {
	var first, later []entitlement
	for _, e := range p.inEachPool(r) {
		if r.Ask.Daemon {
			e.rule = &forDaemon{priority: r.Priority()}
			e.fewest = true
			return []entitlement{e}
		}
		if guaranteed, obstacle := p.byGuarantee(r, e); obstacle == nil {
			first = append(first, guaranteed)
		}
		if balancing, ok := p.byIdealShare(r, e); ok {
			later = append(later, balancing)
		}
		if isTenantDaemon(r) {
			e.rule = &forTenantDaemon{leaf: r.Seat.Leaf, priority: r.Priority()}
			e.fewest = true
		} else {
			e.rule = p.withinLeaf(r)
		}
		if e.rule != nil {
			later = append(later, e)
		}
	}
	if len(first) > 1 {
		first[0].others = first[1:]
	}
	return append(first, later...)
}

// withinLeaf returns the rule by which a gang may take from its own leaf, or nil.
func (p *Preempter) withinLeaf(r *place.Request) rule {
	own := byPriority{app: r.First.App(), priority: r.Priority()}
	switch r.Seat.Leaf.Settings().Intraqueue {
	case queue.ByPriority:
		return &own
	case queue.ByUserLimit:
		return newByUserLimit(p.ledger, own, r.Ask.Request)
	}
	return nil
}

// byGuarantee returns what a gang's guarantees entitle it to in a pool, or why that is nothing.
func (p *Preempter) byGuarantee(r *place.Request, e entitlement) (entitlement, *reason.Obstacle) {
	all, obstacle := claimant{p, r.Seat.Leaf, e.pool, e.ask}.claims()
	if obstacle != nil {
		return e, obstacle
	}
	return p.claiming(r, e, all)
}

// byIdealShare returns what balancing entitles a gang to that does not fit in its guarantee, if anything.
func (p *Preempter) byIdealShare(r *place.Request, e entitlement) (entitlement, bool) {
	if !p.ledger.Config().Preemption.Balancing {
		return e, false
	}
	all, passes := claimant{p, r.Seat.Leaf, e.pool, e.ask}.balancingClaims()
	if !passes {
		return e, false
	}
	e.balancing = true
	e, obstacle := p.claiming(r, e, all)
	return e, obstacle == nil && p.withinIdeal(r.Seat.Leaf, &e)
}

// claiming returns the entitlement of some claims, unless a quota that they do not reach is in the way.
func (p *Preempter) claiming(r *place.Request, e entitlement, all claims) (entitlement, *reason.Obstacle) {
	e.claims = all
	e.wanted = nil
	for id, c := range all {
		if c.ground >= implied {
			e.wanted.Set(resource.ID(id), e.ask[id])
		}
	}
	e.rule = &reclaim{
		leaf: r.Seat.Leaf, claims: all, deadZone: p.ledger.Config().Preemption.DeadZonePercent, balancing: e.balancing, returned: p.returned,
		givesWay: givesWay(r.Seat.Leaf, p.Wear(r.First.App()), e.pool, e.ask),
	}
	if short := r.Seat.Shortage(&r.Ask, r.Ask.Request, e.ask, e.pool); short != nil && !e.cures(short) {
		return e, &reason.Obstacle{Kind: reason.OwnQuota, Queue: short.Queue().Path}
	}
	return e, nil
}

// withinIdeal reports whether what is wanted fits in what is left of a leaf's ideal share.
func (p *Preempter) withinIdeal(leaf *queue.Queue, e *entitlement) bool {
	p.findIdeals(e.pool, e.wanted, true)
	ideal := p.accountOf(leaf, e.pool).ideal(true)
	for i, need := range e.wanted {
		if id := resource.ID(i); need > 0 && need > ideal.At(id)-leaf.Staying(e.pool, id) {
			return false
		}
	}
	return true
}

// cures reports whether the entitlement reaches the pods that fill a quota.
func (e *entitlement) cures(short *queue.Shortage) bool {
	if e.claims == nil {
		return !e.fewest
	}
	for id, lacking := range short.Lack {
		c := e.claims.at(resource.ID(id))
		if lacking > 0 && (c.ground < implied || c.holder.Contains(short.Queue())) {
			return false
		}
	}
	return !short.Limit()
}

// covers reports whether victims may be taken where some resources are lacking.
func (e *entitlement) covers(lack resource.Vector) bool {
	for i, lacking := range lack {
		if id := resource.ID(i); lacking > 0 && e.wanted.At(id) == 0 && e.claims.at(id).ground == unfounded {
			return false
		}
	}
	return true
}

// Obstacle says why a gang may not evict now, or returns nil if it may. It changes no decision.
func (p *Preempter) Obstacle(r *place.Request) *reason.Obstacle {
	due, never := p.Due(r)
	if never != "" && never != reason.NoGuarantee {
		return &reason.Obstacle{Kind: never}
	}
	if len(p.entitlements(r)) == 0 {
		return p.unentitled(r)
	}
	if due.UnixMicro() > p.ledger.Now() {
		return &reason.Obstacle{Kind: reason.Delay, Until: due}
	}
	return nil
}

// unentitled says why a gang has no entitlement, in the pool where it comes nearest to one.
func (p *Preempter) unentitled(r *place.Request) *reason.Obstacle {
	nearness := []reason.ObstacleKind{reason.NoPlacement, reason.NoGuarantee, reason.AboveGuarantee, reason.OwnQuota}
	nearest := &reason.Obstacle{Kind: reason.NoPlacement}
	for _, e := range p.inEachPool(r) {
		if _, obstacle := p.byGuarantee(r, e); slices.Index(nearness, obstacle.Kind) > slices.Index(nearness, nearest.Kind) {
			nearest = obstacle
		}
	}
	if nearest.Kind == reason.NoPlacement {
		nearest.Kind = reason.NoNode
	}
	return nearest
}
