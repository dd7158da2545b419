package queue

import (
	"math"

	"github.com/allot-scheduler/allot/internal/resource"
)

// sharing is how the users of a leaf share it, under YARN's user limit and its
// cap on drivers. Everything is measured as a dominant share of the leaf's
// guarantee, so that two users who need different resources cannot each be
// above the other.
type sharing struct {
	members map[string]*member
	// Sums over members. They are in units of 1/fine, and so do not drift.
	consumed, activeUsage, activeWeight int64

	drivers resource.Vector
	gate    Gate
}

const fine = 1 << 32

// member is a user in a leaf. It is active while it has waiting pods.
type member struct {
	used    resource.Vector
	waiting int64
	weight  float64
	seats   int

	share  int64 // as counted in the sums
	active bool
}

func (s *Settings) limitsUsers() bool { return s.MinUserPercent > 0 || s.UserLimitFactor > 0 }

// joinLeaf returns a user's member, or nil if the leaf has no use for one.
func joinLeaf(leaf *Queue, user string) *member {
	settings, s := leaf.Settings(), &leaf.sharing
	if !settings.limitsUsers() && settings.HalfLife == 0 {
		return nil
	}
	m := s.members[user]
	if m == nil {
		m = &member{weight: 1}
		if weight, ok := settings.UserWeights[user]; ok {
			m.weight = weight
		}
		if s.members == nil {
			s.members = map[string]*member{}
		}
		s.members[user] = m
	}
	m.seats++
	return m
}

// recount brings a member's part in the leaf's sums up to date.
func (q *Queue) recount(user string, m *member) {
	s, share := &q.sharing, m.used.Share(q.yardstick)
	s.count(m, -1)
	m.share, m.active = int64(min(share, 1<<16)*fine), m.waiting > 0
	s.count(m, 1)
	q.tree.ease(&s.gate)
	if halfLife := q.Settings().HalfLife; halfLife > 0 {
		q.tree.remember(decayKey{q.Path, user}, halfLife, share/max(m.weight, 1.0/fine))
	}
}

func (s *sharing) count(m *member, sign int64) {
	s.consumed += sign * m.share
	if m.active {
		s.activeUsage += sign * m.share
		s.activeWeight += sign * int64(min(m.weight, 1<<16)*fine)
	}
}

func (q *Queue) rescaleUsers() {
	if len(q.sharing.members) > 0 {
		for user, m := range q.sharing.members {
			q.recount(user, m)
		}
	}
	q.tree.ease(&q.sharing.gate)
}

// userLimit is YARN's formula. All amounts are shares of the guarantee.
type userLimit struct {
	consumed     float64 // by all users
	activeUsage  float64
	activeWeight float64
	step         float64 // YARN's minimum allocation; here, the pod that asks
	minPercent   float64 // 0 is off
	factor       float64 // 0 is off
}

// of returns the limit of a user with a weight.
func (u userLimit) of(weight float64) float64 {
	const slack = 1e-4 // of a step, for the sums' rounding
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

// overShare returns a member's limit, if it has reached it. One pod may pass
// the limit, so that no size of pod is shut out.
func (q *Queue) overShare(m *member, request resource.Vector) (float64, bool) {
	settings, s := q.Settings(), &q.sharing
	if !settings.limitsUsers() || m.share == 0 {
		return 0, false
	}
	u := userLimit{
		consumed: float64(s.consumed) / fine, activeUsage: float64(s.activeUsage) / fine,
		activeWeight: max(float64(s.activeWeight), 1) / fine, step: max(request.Share(q.yardstick), 1.0/fine),
		minPercent: settings.MinUserPercent,
	}
	if q.weight > 0 {
		u.factor = settings.UserLimitFactor // Without a guarantee the ceiling is the max.
	}
	limit := u.of(m.weight)
	return limit, m.used.Share(q.yardstick) >= limit-u.step*1e-4
}

// overDrivers returns the bound that one more driver would pass. One driver may always start.
func (q *Queue) overDrivers(request resource.Vector) (resource.Bound, bool) {
	ratio, drivers := q.Settings().MaxDriverPercent, q.sharing.drivers
	if ratio == 0 || drivers.At(resource.Pods) == 0 {
		return resource.Bound{}, false
	}
	for i, need := range request {
		id := resource.ID(i)
		bound := resource.Bound{ID: id, Value: percent(q.Max.At(id), ratio)}
		if need > 0 && q.Max.At(id) > 0 && resource.Sum(drivers.At(id), need) > bound.Value {
			return bound, true
		}
	}
	return resource.Bound{}, false
}
