package queue

import (
	"math/bits"

	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Ask is what a gang wants of a seat.
type Ask struct {
	Request resource.Vector
	Starts  bool // its application has not started
	Driver  bool
	Daemon  bool // it may use every pool
	// Urgent is set for what completes a gang that has started. Shares do not stop it.
	Urgent bool
	// Behind is set while it must leave the quota that has been promised, unless it is Brief and so ends in time.
	Behind, Brief bool
	// Parts is nil for one pod.
	Parts *Parts
}

// Parts says how the request of several pods divides.
type Parts struct {
	Largest, Smallest resource.Vector // of any member, in each resource
	Drivers           resource.Vector
}

// Largest is the most that one pod asks for in each resource.
func (a *Ask) Largest() resource.Vector {
	if a.Parts != nil {
		return a.Parts.Largest
	}
	return a.Request
}

func (a *Ask) drivers() resource.Vector {
	if a.Parts != nil {
		return a.Parts.Drivers
	}
	return a.Request
}

// Verdict is a seat's answer to an Ask. Equal verdicts call for the same parking.
type Verdict struct {
	// Pools has a bit for each pool in which the gang may start now.
	Pools uint64
	// Partly has those of Pools whose max has room for only some of its members.
	// Level changes whenever that room does.
	Partly uint64
	Level  int64
	// Depths has a bit for the depth of each queue whose max closes a pool.
	Depths uint64
	// Gate is the limit or share that closes all pools, if one does. With no
	// pool, depth or gate, only a new configuration can help.
	Gate *Gate
	// ByPool is set if nothing closes all pools at once, so that each was checked.
	ByPool bool
	// Promised is set if only promised quota closes a pool.
	Promised bool
}

// Pools returns the pools that an ask may ever use.
func (s *Seat) Pools(ask *Ask) uint64 {
	if ask.Daemon {
		return 1<<len(s.Leaf.tree.Pools) - 1
	}
	return s.Usable
}

// Admit checks an ask against every quota and limit on the seat's path. If no
// pool is left open, and why is not nil, it fills why in.
func (s *Seat) Admit(ask *Ask, why *reason.Reason) Verdict {
	if s.barred(ask, why) {
		return Verdict{}
	}
	for _, a := range s.Allowances {
		if s.tree().exceeds(a.quota(), ask, why) {
			return Verdict{Gate: &a.gate}
		}
	}
	if !ask.Urgent && s.crowds(ask, why) {
		return Verdict{Gate: &s.Leaf.sharing.gate}
	}
	for q := s.Leaf; q != nil; q = q.Parent {
		if (len(q.cap) > 0 || ask.Starts && q.Spec.MaxApplications > 0) && s.tree().exceeds(q.quota(), ask, why) {
			return Verdict{Depths: 1 << q.Depth}
		}
	}
	verdict := Verdict{ByPool: true}
	for pools := s.Pools(ask); pools != 0; pools &= pools - 1 {
		pool := bits.TrailingZeros64(pools)
		q := s.FullIn(pool, ask, why)
		if q == nil {
			verdict.Pools |= 1 << pool
			continue
		}
		verdict.Depths |= 1 << q.Depth
		if ask.Parts != nil && s.Usable != 1<<pool && s.FullIn(pool, &Ask{Request: ask.Parts.Smallest}, nil) == nil {
			verdict.Pools, verdict.Partly = verdict.Pools|1<<pool, verdict.Partly|1<<pool
			verdict.Level += s.level(pool)
		}
	}
	if ask.Behind && !ask.Brief && verdict.Pools != 0 && s.tree().promise.seat != nil {
		s.keepPromise(ask, &verdict, why)
	}
	return verdict
}

// level is a checksum of what the queues on the seat's path have left in a pool.
func (s *Seat) level(pool int) (level int64) {
	for q := s.Leaf; q != nil; q = q.Parent {
		for _, bound := range q.InPool[pool].cap {
			level = 31*level + bound.Value - q.Usage.In(Used, pool).At(bound.ID)
		}
	}
	return level
}

// FullIn returns the lowest queue whose max in one pool the ask would pass, or
// nil. If there is one, and why is not nil, it fills why in.
func (s *Seat) FullIn(pool int, ask *Ask, why *reason.Reason) *Queue {
	for q := s.Leaf; q != nil; q = q.Parent {
		if q.cappedPools&(1<<pool) == 0 {
			continue
		}
		if bound, over := q.InPool[pool].cap.Exceeded(q.Usage.In(Used, pool), ask.Request); over {
			if why != nil {
				*why = q.quotaIn(pool).tooMuch(bound, ask.Request)
			}
			return q
		}
	}
	return nil
}

func (s *Seat) tree() *Tree { return s.Leaf.tree }

// barred reports what no change of usage can lift.
func (s *Seat) barred(ask *Ask, why *reason.Reason) bool {
	for _, bound := range s.maxPod {
		if need := ask.Largest().At(bound.ID); need > bound.Value {
			if why != nil {
				*why = reason.Reason{
					Kind: reason.PodTooLarge, Queue: bound.queue.Path,
					Resource: s.tree().names.Name(bound.ID), Need: need, Limit: bound.Value,
				}
			}
			return true
		}
	}
	if s.stopped == nil || !ask.Starts {
		return false
	}
	if why != nil {
		*why = reason.Reason{Kind: reason.QueueStopped, Queue: s.stopped.Path}
	}
	return true
}

// crowds reports that the ask would take more than its user's, or the drivers', share of the leaf.
func (s *Seat) crowds(ask *Ask, why *reason.Reason) bool {
	leaf := s.Leaf
	explain := func(kind reason.Kind, who string, used resource.Vector, bound resource.Bound, grows bool) {
		*why = reason.Reason{
			Kind: kind, Queue: leaf.Path, Subject: who, Resource: s.tree().names.Name(bound.ID),
			Need: ask.Request.At(bound.ID), Used: used.At(bound.ID), Limit: bound.Value, LimitGrows: grows,
		}
	}
	if ask.Driver {
		if bound, over := leaf.overDrivers(ask.drivers()); over {
			if why != nil {
				explain(reason.DriverShare, "", leaf.sharing.drivers, bound, leaf.maxGrows(bound.ID))
			}
			return true
		}
	}
	if s.member == nil {
		return false
	}
	limit, over := leaf.overShare(s.member, ask.Request)
	if over && why != nil {
		id := s.member.used.Dominant(leaf.yardstick)
		bound, factor := resource.Bound{ID: id, Value: toAmount(limit*float64(leaf.yardstick[id]) + 0.5)}, leaf.Settings().UserLimitFactor
		capped := factor > 0 && limit >= factor*s.member.weight && leaf.guaranteeIsFixed(id)
		explain(reason.UserShare, s.User.Name, s.member.used, bound, !capped && leaf.maxGrows(id))
	}
	return over
}

// quota is any cap together with the usage that it is about.
type quota struct {
	cap          resource.Cap
	used         resource.Vector
	applications int64 // the most that may be started; 0 for no limit
	started      int64

	queue *Queue
	pool  int // allPools for a total
	who   subject
}

const allPools = -1

func (a *Allowance) quota() *quota {
	return &quota{a.cap, a.Used, a.applications, a.Started, a.queue, allPools, a.subject}
}

func (q *Queue) quota() *quota {
	return &quota{q.cap, q.Usage.Total(Used), q.Spec.MaxApplications, q.Started, q, allPools, subject{}}
}

func (q *Queue) quotaIn(pool int) *quota {
	return &quota{cap: q.InPool[pool].cap, used: q.Usage.In(Used, pool), queue: q, pool: pool}
}

// exceeds reports whether an ask would pass a quota. If so, and why is not nil, it fills why in.
func (t *Tree) exceeds(c *quota, ask *Ask, why *reason.Reason) bool {
	if ask.Starts && c.applications > 0 && c.started >= c.applications {
		if why != nil {
			*why = c.tooMany()
		}
		return true
	}
	bound, over := c.cap.Exceeded(c.used, ask.Request)
	if over && why != nil {
		*why = c.tooMuch(bound, ask.Request)
	}
	return over
}

func (c *quota) tooMany() reason.Reason {
	why := reason.Reason{
		Kind: c.who.kind, Queue: c.queue.Path, Subject: c.who.name,
		Resource: reason.Applications, Need: 1, Used: c.started, Limit: c.applications,
	}
	if why.Kind == "" {
		why.Kind = reason.MaxApplications
	}
	return why
}

func (c *quota) tooMuch(bound resource.Bound, request resource.Vector) reason.Reason {
	t := c.queue.tree
	why := reason.Reason{
		Kind: c.who.kind, Queue: c.queue.Path, Subject: c.who.name,
		Resource: t.names.Name(bound.ID), Need: request.At(bound.ID), Used: c.used.At(bound.ID), Limit: bound.Value,
	}
	if why.Kind == "" {
		why.Kind = reason.QueueMax
	}
	if c.pool != allPools {
		why.LimitGrows = bound.Value < c.queue.InPool[c.pool].ceiling[bound.ID]
		if len(t.Pools) > 1 {
			why.Pool = t.Pools[c.pool]
		}
	}
	return why
}

// Headroom is a sketch that covers every ask that the queue's own max admits.
func (q *Queue) Headroom() resource.Sketch {
	t := q.tree
	room := t.scratch[:0]
	for id := range resource.ID(t.names.Len()) {
		var most int64
		for pool := range q.InPool {
			most = max(most, left(q.InPool[pool].cap, q.Usage.In(Used, pool), id))
		}
		room = append(room, min(most, left(q.cap, q.Usage.Total(Used), id)))
	}
	t.scratch = room
	if most := q.Spec.MaxApplications; most == 0 || q.Started < most {
		return room.Sketch().WithStart()
	}
	return room.Sketch()
}

// Headroom is a sketch that covers every ask that the gate of a limit or a share admits.
func (g *Gate) Headroom() resource.Sketch {
	a := g.limit
	if a == nil {
		return resource.Sketch{}.Flip() // One pod may pass a share, whatever its size.
	}
	t := a.queue.tree
	t.scratch = t.scratch[:0]
	for id := range resource.ID(t.names.Len()) {
		t.scratch = append(t.scratch, left(a.cap, a.Used, id))
	}
	if a.applications == 0 || a.Started < a.applications {
		return t.scratch.Sketch().WithStart()
	}
	return t.scratch.Sketch()
}

func left(c resource.Cap, used resource.Vector, id resource.ID) int64 {
	if most := c.At(id); most != resource.Unlimited {
		return most - used.At(id)
	}
	return resource.Unlimited
}
