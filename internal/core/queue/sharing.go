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
	// Sums over members, in units of 1/fine so that the order of adding does not
	// matter. They are current while summed equals the tree's count of starts.
	consumed, activeUsage, activeWeight int64
	summed                              uint64

	drivers resource.Vector
	gate    Gate
}

const fine = 1 << 32

// member is a user in a leaf.
type member struct {
	used   resource.Vector
	weight float64
	seats  int
	active bool // while the sums are made
}

func (s *Settings) limitsUsers() bool { return s.MinUserPercent > 0 || s.UserLimitFactor > 0 }

// joinLeaf returns a user's member, or nil if the leaf has no use for one.
func joinLeaf(leaf *Queue, user string) *member {
	settings := leaf.Settings()
	s := &leaf.sharing
	if !settings.limitsUsers() && settings.HalfLife == 0 && settings.Intraqueue != ByUserLimit {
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

// rememberUser records a member's share, after its usage or the leaf's capacity has changed.
func (q *Queue) rememberUser(user string, m *member) {
	if halfLife := q.Settings().HalfLife; halfLife > 0 {
		q.tree.remember(decayKey{q.Path, user}, halfLife, m.used.Share(q.basis)/max(m.weight, 1.0/fine))
	}
}

// unsettleShares says that the users' shares of the leaf may have changed.
func (q *Queue) unsettleShares() {
	q.sharing.summed = 0
	q.tree.ease(&q.sharing.gate)
}

func (q *Queue) rescaleUsers() {
	if len(q.sharing.members) > 0 {
		for user, m := range q.sharing.members {
			q.rememberUser(user, m)
		}
	}
	q.unsettleShares()
}

// sumUsers brings the sums up to date. A user is active with an application
// that waits, unless that could not start whatever the shares were.
func (q *Queue) sumUsers() {
	s := &q.sharing
	if s.summed == q.tree.starts {
		return
	}
	s.summed = q.tree.starts
	s.consumed = 0
	s.activeUsage = 0
	s.activeWeight = 0
	for _, seat := range q.seats {
		seat.member.active = seat.member.active || seat.active()
	}
	fixed := func(x float64) int64 { return int64(min(x, 1<<16) * fine) }
	for _, m := range s.members {
		share := fixed(m.used.Share(q.basis))
		s.consumed += share
		if m.active {
			s.activeUsage = s.activeUsage + share
			s.activeWeight = s.activeWeight + fixed(m.weight)
			m.active = false
		}
	}
}

// active reports whether the seat has an application that waits, and that only its share may stop.
func (s *Seat) active() bool {
	if s.wanting.started > 0 {
		return true
	}
	if s.wanting.unstarted == 0 || s.stopped != nil {
		return false
	}
	_, refused := s.firstToRefuse(totals, &Ask{Starts: true}, nil)
	return !refused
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
	settings := q.Settings()
	s := &q.sharing
	if !settings.limitsUsers() || m.used.Share(q.basis) == 0 {
		return 0, false
	}
	q.sumUsers()
	u := userLimit{
		consumed: float64(s.consumed) / fine, activeUsage: float64(s.activeUsage) / fine,
		activeWeight: max(float64(s.activeWeight), 1) / fine, step: max(request.Share(q.basis), 1.0/fine),
		minPercent: settings.MinUserPercent,
	}
	if q.weight > 0 {
		u.factor = settings.UserLimitFactor // Without a guarantee the ceiling is the max.
	}
	limit := u.of(m.weight)
	return limit, m.used.Share(q.basis) >= limit-u.step*1e-4
}

// overDrivers returns the max that one more driver would pass. One driver may always start.
func (q *Queue) overDrivers(request resource.Vector) (resource.Max, bool) {
	ratio := q.Settings().MaxDriverPercent
	drivers := q.sharing.drivers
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
