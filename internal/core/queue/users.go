package queue

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A user's share of a leaf moves with every pod of every user there. So the sums that it comes from
// are kept current, and the users who wait for it are ordered by how far it must rise for them.

// users are the members of one leaf.
type users struct {
	members map[string]*member
	// Sums over members, in units of 1/fine so that the order of adding does not
	// matter. While summed is false they are to be made anew.
	consumed, activeUsage, activeWeight int64
	summed                              bool

	blocked order.Tree[*member] // whose gates are watched
	largest resource.Vector     // that any of those has asked for
	listed  bool                // among the tree's unsettled leaves
}

const fine = 1 << 32

func fixed(x float64) int64 { return int64(min(x, 1<<16) * fine) }

// member is a user in a leaf.
type member struct {
	name   string
	leaf   *Queue
	used   resource.Vector
	weight float64
	seats  int
	// As the sums have it: its share, and how many of its seats are active.
	share       int64
	activeSeats int

	gate Gate
	// asks are the requests that have been parked on the gate, up to one more than fewAsks.
	asks      []resource.Vector
	threshold float64 // that the base of the limit must pass, before it admits any of those
	entry     order.Entry[*member]
}

// A user who waits with more sizes than this is looked at after every change in the leaf.
const fewAsks = 16

func (m *member) Compare(other *member) int {
	return cmp.Or(cmp.Compare(m.threshold, other.threshold), strings.Compare(m.name, other.name))
}

// joinLeaf returns a user's member, or nil if the leaf has no use for one.
func joinLeaf(leaf *Queue, user string) *member {
	settings := leaf.Settings()
	if !settings.limitsUsers() && settings.HalfLife == 0 && settings.Intraqueue != ByUserLimit {
		return nil
	}
	u := &leaf.users
	m := u.members[user]
	if m == nil {
		m = &member{name: user, leaf: leaf, weight: 1}
		m.gate.member = m
		if weight, ok := settings.UserWeights[user]; ok {
			m.weight = weight
		}
		if u.members == nil {
			u.members = map[string]*member{}
		}
		u.members[user] = m
	}
	m.seats++
	return m
}

// count adds a member to the sums if sign is 1, and takes it away if sign is -1.
func (u *users) count(m *member, sign int64) {
	u.consumed += sign * m.share
	if m.activeSeats > 0 {
		u.activeUsage += sign * m.share
		u.activeWeight += sign * fixed(m.weight)
	}
}

// recount brings the sums up to date with a seat that has a member.
func (s *Seat) recount() {
	m, leaf := s.member, s.Leaf
	leaf.users.count(m, -1)
	m.share = fixed(m.used.Share(leaf.basis))
	if s.wasActive {
		m.activeSeats--
	}
	s.wasActive = s.active()
	if s.wasActive {
		m.activeSeats++
	}
	leaf.users.count(m, 1)
}

// followUser follows a change in what a seat with a member uses or wants.
func (s *Seat) followUser() {
	if !s.Leaf.Settings().limitsUsers() {
		return
	}
	s.recount()
	s.member.refile()
	s.Leaf.unsettle()
}

// sumUsers makes the sums anew, if they are to be.
func (q *Queue) sumUsers() {
	if q.users.summed {
		return
	}
	q.users.summed = true
	q.tree.Work.Look(len(q.seats))
	for _, seat := range q.seats {
		seat.recount()
		seat.member.refile()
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

// outdateUsers says that the shares of all the leaf's users, or whether they are active, may have changed.
func (q *Queue) outdateUsers() {
	q.users.summed = false
	q.unsettle()
}

// unsettle has the leaf's blocked users looked at by the next TakeEased.
func (q *Queue) unsettle() {
	if !q.users.listed && !q.users.blocked.Empty() {
		q.users.listed = true
		q.tree.unsettled = append(q.tree.unsettled, q)
	}
}

// easeUsers eases the gates of the users whom their share may now admit.
func (q *Queue) easeUsers() {
	u := &q.users
	u.listed = false
	q.sumUsers()
	base := q.userLimit(u.largest).mostBase()
	u.blocked.Walk(false, func(m *member) bool {
		q.tree.Work.Look(1)
		if m.threshold < base {
			q.tree.ease(&m.gate)
		}
		return m.threshold >= base
	})
}

// block records that a request is parked on the member's gate.
func (m *member) block(request resource.Vector) {
	if len(m.asks) <= fewAsks && !slices.ContainsFunc(m.asks, request.Equal) {
		m.asks = append(m.asks, request)
	}
	m.leaf.users.largest.Raise(request)
	m.refile()
}

// unblock records that none is any more.
func (m *member) unblock() {
	u := &m.leaf.users
	m.asks = nil
	u.blocked.Remove(&m.entry)
	if u.blocked.Empty() {
		u.largest = nil
	}
}

// refile puts a member that is blocked where its threshold says.
func (m *member) refile() {
	if len(m.asks) == 0 {
		return
	}
	share := m.used.Share(m.leaf.basis)
	m.threshold = math.Inf(1)
	for _, request := range m.asks {
		m.threshold = min(m.threshold, thresholdOf(share, m.weight, m.leaf.stepOf(request)))
	}
	if len(m.asks) > fewAsks {
		m.threshold = math.Inf(-1)
	}
	m.leaf.users.blocked.Put(&m.entry, m, order.Lead{First: order.OfFloat(m.threshold)}, &order.Summary{})
}

// rememberUser records a member's share, after its usage or the leaf's capacity has changed.
func (q *Queue) rememberUser(m *member) {
	if halfLife := q.Settings().HalfLife; halfLife > 0 {
		q.tree.remember(decayKey{q.Path, m.name}, halfLife, m.used.Share(q.basis)/max(m.weight, 1.0/fine))
	}
}

// rescaleUsers follows a change in the leaf's capacity.
func (q *Queue) rescaleUsers() {
	if len(q.users.members) > 0 {
		for _, m := range q.users.members {
			q.rememberUser(m)
		}
	}
	q.outdateUsers()
	q.tree.ease(&q.drivers.gate)
}

// UserUsage is what the seat's user has in a leaf that preempts by user limit. It is to be read only.
func (s *Seat) UserUsage() resource.Vector { return s.member.used }

// UserShare is some usage as a share of that leaf, over the user's weight.
func (s *Seat) UserShare(used resource.Vector) float64 {
	return used.Share(s.Leaf.basis) / max(s.member.weight, 1.0/fine)
}
