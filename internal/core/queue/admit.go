package queue

import (
	"math/bits"
	"time"

	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Ask is what a gang wants of a seat.
type Ask struct {
	Request resource.Vector
	Starts  bool // its application has not started
	Driver  bool
	Daemon  bool // it is a trusted DaemonSet's pod, which may use every pool and what queues keep
	// Unevictable is the part of Request that would never be preempted.
	Unevictable resource.Vector
	// Urgent is set for what completes a gang that has started. Shares do not stop it.
	Urgent bool
	// MaxRuntime is the longest that any of its pods runs; 0 if that is not known.
	MaxRuntime time.Duration
	// BudgetRuntime is the run time that budgets count. Unlike MaxRuntime, a gang may have one while members are missing.
	BudgetRuntime time.Duration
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

// starts is the number of applications that the ask starts.
func (a *Ask) starts() int64 {
	if a.Starts {
		return 1
	}
	return 0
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
	// Gate is the limit, budget or share that closes all pools, if one does. With no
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

// Admit checks an ask against every quota and share on the seat's path, and leaves
// what some promises need. If no pool is left open, and why is not nil, it fills why in.
func (s *Seat) Admit(ask *Ask, promises *Promises, why *reason.Reason) Verdict {
	if s.barred(ask, why) {
		return Verdict{}
	}
	if a := s.refusingBudget(ask, why); a != nil {
		return Verdict{Gate: &a.gate}
	}
	// The narrowest cause is named: a limit, then a share, then a queue's max.
	total, refused := s.firstToRefuse(totals, ask, why)
	if total.limit == nil && !ask.Urgent {
		if gate := s.passedShare(ask, why); gate != nil {
			return Verdict{Gate: gate}
		}
	}
	if refused {
		return total.closed()
	}
	verdict := s.admitInPools(ask, why)
	if promises != nil && promises.Binding != 0 && verdict.Pools != 0 {
		return s.keepPromises(ask, promises, verdict, why)
	}
	return verdict
}

func (s *Seat) admitInPools(ask *Ask, why *reason.Reason) Verdict {
	verdict := Verdict{ByPool: true}
	for pools := s.Pools(ask); pools != 0; pools &= pools - 1 {
		pool := bits.TrailingZeros64(pools)
		if holder := s.passesGuarantee(pool, ask.Unevictable, why); holder != nil {
			verdict.Depths |= 1 << holder.Depth
			continue
		}
		full, refused := s.firstToRefuse(scope{pools: 1 << pool, unkept: ask.Daemon}, ask, why)
		if !refused {
			verdict.Pools |= 1 << pool
			continue
		}
		verdict.Depths |= 1 << full.queue.Depth
		// A gang may put some of its members here, and the rest in another pool.
		if ask.Parts != nil && s.Usable != 1<<pool && !s.FullIn(pool, ask.Parts.Smallest, nil) {
			verdict.Pools |= 1 << pool
			verdict.Partly |= 1 << pool
			verdict.Level += s.level(pool)
		}
	}
	return verdict
}

func (s *Seat) firstToRefuse(within scope, ask *Ask, why *reason.Reason) (quota, bool) {
	for c := range s.quotas(within) {
		if c.refuses(ask, why) {
			return c, true
		}
	}
	return quota{}, false
}

// level is a checksum of what the queues on the seat's path have left in a pool.
func (s *Seat) level(pool int) int64 {
	var level int64
	for c := range s.quotas(inPool(pool)) {
		for _, most := range c.cap() {
			level = 31*level + c.left(most.ID)
		}
	}
	return level
}

// FullIn reports whether a request would pass a queue's max in one pool. If so,
// and why is not nil, it fills why in.
func (s *Seat) FullIn(pool int, request resource.Vector, why *reason.Reason) bool {
	_, refused := s.firstToRefuse(inPool(pool), &Ask{Request: request}, why)
	return refused
}

// TooLargeIn reports whether a request would pass a queue's max in one pool, even if that had nothing else there.
func (s *Seat) TooLargeIn(pool int, request resource.Vector) bool {
	for c := range s.quotas(inPool(pool)) {
		if _, exceeded := c.cap().Exceeded(nil, request); exceeded {
			return true
		}
	}
	return false
}

func (s *Seat) tree() *Tree { return s.Leaf.tree }

// barred reports what no change of usage can lift.
func (s *Seat) barred(ask *Ask, why *reason.Reason) bool {
	for _, most := range s.maxPod {
		if need := ask.Largest().At(most.ID); need > most.Value {
			if why != nil {
				*why = reason.Reason{
					Kind: reason.PodTooLarge, Queue: most.queue.Path,
					Resource: s.tree().names.Name(most.ID), Need: need, Limit: most.Value,
				}
			}
			return true
		}
	}
	if most := s.Leaf.Settings().LargestMaxRuntime; most > 0 && ask.MaxRuntime > most {
		if why != nil {
			*why = reason.Reason{Kind: reason.RuntimeTooLong, Queue: s.Leaf.Path, Detail: most.String()}
		}
		return true
	}
	if s.stopped == nil || !ask.Starts {
		return false
	}
	if why != nil {
		*why = reason.Reason{Kind: reason.QueueStopped, Queue: s.stopped.Path}
	}
	return true
}

// OverShare reports whether a share of the leaf keeps an ask from starting.
func (s *Seat) OverShare(ask *Ask) bool { return !ask.Urgent && s.passedShare(ask, nil) != nil }

// passedShare returns the gate of the share of the leaf that an ask would pass: the drivers' or its user's. It is nil if there is none.
func (s *Seat) passedShare(ask *Ask, why *reason.Reason) *Gate {
	leaf := s.Leaf
	if ask.Driver {
		if most, over := leaf.overDrivers(ask.drivers()); over {
			if why != nil {
				*why = s.shareReason(reason.DriverShare, ask.drivers(), leaf.drivers.used, most)
			}
			return &leaf.drivers.gate
		}
	}
	if s.member == nil {
		return nil
	}
	limit, over := leaf.overShare(s.member, ask.Request)
	if !over {
		return nil
	}
	if why != nil {
		id := s.member.used.Dominant(leaf.basis)
		*why = s.shareReason(reason.UserShare, ask.Request, s.member.used, resource.Max{ID: id, Value: toAmount(limit*float64(leaf.basis[id]) + 0.5)})
		why.Subject = s.User.Name
		// A share that has reached its factor of a fixed guarantee grows no further.
		if factor := leaf.Settings().UserLimitFactor; factor > 0 && limit >= factor*s.member.weight && leaf.guaranteeIsFixed(id) {
			why.LimitGrows = false
		}
	}
	return &s.member.gate
}

func (s *Seat) shareReason(kind reason.Kind, need, used resource.Vector, most resource.Max) reason.Reason {
	return reason.Reason{
		Kind: kind, Queue: s.Leaf.Path, Resource: s.tree().names.Name(most.ID),
		Need: need.At(most.ID), Used: used.At(most.ID), Limit: most.Value, LimitGrows: s.Leaf.maxGrows(most.ID),
	}
}
