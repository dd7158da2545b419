package queue

import (
	"math"

	"github.com/allot-scheduler/allot/internal/resource"
)

// The users of a leaf share it under YARN's user limit and its cap on drivers. Everything is
// measured as a dominant share of the leaf's guarantee, so that two users who need
// different resources cannot each be above the other.

// drivers are those of one leaf.
type drivers struct {
	used resource.Vector
	gate Gate
}

func (s *Settings) limitsUsers() bool { return s.MinUserPercent > 0 || s.UserLimitFactor > 0 }

// userLimit is YARN's formula. All amounts are shares of the guarantee.
type userLimit struct {
	consumed     float64 // by all users
	activeUsage  float64
	activeWeight float64
	step         float64 // YARN's minimum allocation; here, the pod that asks
	minPercent   float64 // 0 is off
	factor       float64 // 0 is off
}

// slack is the part of a step that the rounding of the sums may come to.
const slack = 1e-4

// of returns the limit of a user with a weight.
func (u userLimit) of(weight float64) float64 {
	up := func(x float64) float64 { return math.Ceil(x/u.step-slack) * u.step }
	base := math.Inf(1)
	if u.minPercent > 0 {
		current := max(1, u.step)
		if consumed := up(u.consumed); consumed >= current-slack*u.step {
			current = consumed + u.step
		}
		base = max((u.activeUsage+u.step)/u.activeWeight, current*u.minPercent/100)
	}
	if u.factor > 0 {
		base = min(base, u.factor)
	}
	return up(base) * weight
}

// mostBase is no less than the limit of a user of weight 1 before it is rounded up, with this step or any smaller.
func (u userLimit) mostBase() float64 {
	base := math.Inf(1)
	if u.minPercent > 0 {
		base = max((u.activeUsage+u.step)/u.activeWeight, max(1, u.consumed+2*u.step)*u.minPercent/100)
	}
	if u.factor > 0 {
		base = min(base, u.factor)
	}
	return base
}

// thresholdOf is what that base must pass, for a user who has some share to take one more step.
func thresholdOf(share, weight, step float64) float64 {
	if share == 0 || weight == 0 {
		return math.Inf(-1)
	}
	return (math.Floor((share/step+slack/2)/weight) + slack/2) * step
}

func (q *Queue) stepOf(request resource.Vector) float64 { return max(request.Share(q.basis), 1.0/fine) }

// userLimit returns the formula for a request. The sums must be current.
func (q *Queue) userLimit(request resource.Vector) userLimit {
	u := userLimit{
		consumed: float64(q.users.consumed) / fine, activeUsage: float64(q.users.activeUsage) / fine,
		activeWeight: max(float64(q.users.activeWeight), 1) / fine, step: q.stepOf(request),
		minPercent: q.Settings().MinUserPercent,
	}
	if q.weight > 0 {
		u.factor = q.Settings().UserLimitFactor // Without a guarantee the ceiling is the max.
	}
	return u
}

// overShare returns a member's limit, if it has reached it. One pod may pass
// the limit, so that no size of pod is shut out.
func (q *Queue) overShare(m *member, request resource.Vector) (float64, bool) {
	if !q.Settings().limitsUsers() || m.used.Share(q.basis) == 0 {
		return 0, false
	}
	q.sumUsers()
	u := q.userLimit(request)
	limit := u.of(m.weight)
	return limit, m.used.Share(q.basis) >= limit-u.step*slack
}

// overDrivers returns the max that one more driver would pass. One driver may always start.
func (q *Queue) overDrivers(request resource.Vector) (resource.Max, bool) {
	ratio := q.Settings().MaxDriverPercent
	drivers := q.drivers.used
	if ratio == 0 || drivers.At(resource.Pods) == 0 {
		return resource.Max{}, false
	}
	for i, need := range request {
		id := resource.ID(i)
		most := resource.Max{ID: id, Value: percent(q.Max.At(id), ratio)}
		if need > 0 && q.Max.At(id) > 0 && resource.Sum(drivers.At(id), need) > most.Value {
			return most, true
		}
	}
	return resource.Max{}, false
}

// maxGrows reports whether more nodes could raise the queue's max.
func (q *Queue) maxGrows(id resource.ID) bool {
	for pool := range q.InPool {
		if in := &q.InPool[pool]; q.reach&(1<<pool) != 0 && in.Max.At(id) < in.ceiling.At(id) {
			return q.Max.At(id) < q.cap.At(id)
		}
	}
	return false
}

// guaranteeIsFixed reports whether the queue has all of an absolute guarantee, and no other.
func (q *Queue) guaranteeIsFixed(id resource.ID) bool {
	var absolute int64
	for pool := range q.InPool {
		absolute = resource.Sum(absolute, q.InPool[pool].absolute.At(id))
	}
	return absolute > 0 && q.Guarantee.At(id) == absolute
}
