package preempt

import (
	"cmp"
	"math/bits"
	"time"

	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// entitlement is a right to take room in one pool.
type entitlement struct {
	rule
	pool int
	ask  resource.Vector // of the members that may use the pool
	// wanted has the resources that it may be short of.
	wanted resource.Vector
	// Quota can be freed only above this queue, or with nil anywhere.
	guarantor *queue.Queue
	// fewest puts the number of victims before their kind.
	fewest    bool
	balancing bool
	// others are the gang's like entitlements in other pools, for the members that need those.
	others []entitlement
}

// Due returns when a gang has waited long enough to preempt. It is false if the gang is not of a kind that does.
func (p *Preempter) Due(r *place.Request) (time.Time, bool) {
	spec, settings := r.First.Spec(), r.Seat.Leaf.Settings()
	switch {
	case r.Ask.Daemon:
		return time.Time{}, true
	case p.ledger.Config().Preemption.Disabled,
		spec.StandIn || spec.NeverPreempts || r.Roster != nil && r.Roster.NeverPreempts,
		r.Seat.Preferred == 0 && settings.Intraqueue == queue.NoIntraqueue:
		return time.Time{}, false
	}
	return time.UnixMicro(spec.Created).Add(cmp.Or(settings.PreemptionDelay, queue.DefaultPreemptionDelay)), true
}

// Awaits returns the queue whose usage must fall before a gang that is due is entitled
// to anything. It is nil if the gang is, or if other changes may make it so.
func (p *Preempter) Awaits(r *place.Request) *queue.Queue {
	if len(p.entitlements(r)) > 0 || p.ledger.Config().Preemption.Balancing {
		return nil
	}
	highest := r.Seat.Leaf
	for pools := r.Seat.Usable & r.Seat.Preferred; pools != 0; pools &= pools - 1 {
		highest = highest.Meet(r.Seat.Leaf.Guarantor(bits.TrailingZeros64(pools)))
	}
	return highest
}

// inEachPool returns an entitlement with no rule for each pool that some of a gang's members could use.
func (p *Preempter) inEachPool(r *place.Request) []entitlement {
	var all []entitlement
	for pools := r.Seat.Pools(&r.Ask); pools != 0; pools &= pools - 1 {
		e := entitlement{pool: bits.TrailingZeros64(pools), wanted: r.Ask.Request}
		for i := range r.Cohorts {
			if c := &r.Cohorts[i]; p.placer.Suitable(c)&(1<<e.pool) != 0 {
				e.ask.AddTimes(c.Size.Request, c.Count())
			}
		}
		if e.ask != nil {
			all = append(all, e)
		}
	}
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
		if guaranteed, ok := p.byGuarantee(r, e); ok && guaranteed.balancing {
			later = append(later, guaranteed)
		} else if ok {
			first = append(first, guaranteed)
		}
		e.rule = p.withinLeaf(r)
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

// byGuarantee returns what a gang's guarantee entitles it to in a pool, if the gang fits in what is
// left of that. With balancing, it may fit in its leaf's ideal share instead.
func (p *Preempter) byGuarantee(r *place.Request, e entitlement) (entitlement, bool) {
	e.guarantor = r.Seat.Leaf.Guarantor(e.pool)
	if e.guarantor == nil {
		return e, false
	}
	e.wanted = nil
	fits := true
	for i, need := range e.ask {
		id := resource.ID(i)
		if guarantee := e.guarantor.InPool[e.pool].Guarantee.At(id); need > 0 && guarantee > 0 {
			e.wanted.Set(id, need)
			fits = fits && need <= guarantee-e.guarantor.Staying(e.pool, id)
		}
	}
	short := r.Seat.Shortage(r.Ask.Request, r.Ask.Request, e.ask, e.pool)
	if e.wanted == nil || short != nil && !e.cures(short) {
		return e, false
	}
	config := &p.ledger.Config().Preemption
	e.balancing = !fits
	e.rule = &reclaim{
		leaf: r.Seat.Leaf, guarantor: e.guarantor, priority: r.Priority(),
		deadZone: config.DeadZonePercent, balancing: e.balancing, returned: p.returned,
	}
	return e, fits || config.Balancing && p.withinIdeal(r.Seat.Leaf, &e)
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
	return !e.fewest && (e.guarantor == nil || !short.Limit() && !e.guarantor.Contains(short.Queue()))
}

// covers reports whether the entitlement is to each resource that is lacking.
func (e *entitlement) covers(lack resource.Vector) bool {
	for id, lacking := range lack {
		if lacking > 0 && e.wanted.At(resource.ID(id)) == 0 {
			return false
		}
	}
	return true
}
