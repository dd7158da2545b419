package queue

import (
	"math/bits"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Seat is a leaf, a user and a tracked group. Applications with the same seat
// are under the same quotas and limits.
type Seat struct {
	Leaf  *Queue
	User  *Account
	Group string // empty if no limit names any of the user's groups
	// Allowances are the limits on the leaf's path that bind the user or the group.
	Allowances []*Allowance
	// Preferred are the pools where the leaf or an ancestor has a guarantee,
	// and Usable all that its pods may use. Each is a bit for every pool.
	Preferred, Usable uint64
	// CountsStarts is false if nothing can tell an application's first pod from its later ones.
	CountsStarts bool

	member       *member
	wasActive    bool // as its leaf's sums have it
	budgets      []*account
	maxPod       []podMax
	stopped      *Queue
	applications int
	wanting      struct{ started, unstarted int64 } // applications with pods that could be tried
}

type seatKey struct{ user, group string }

// podMax is the most of a resource that one pod may have, and the queue that says so.
type podMax struct {
	resource.Max
	queue *Queue
}

// Tracks reports whether the limits on a queue's path count applications under a group.
func (q *Queue) Tracks(group string) bool {
	return group != "" && trackedGroup(q, []string{group}) == group
}

// Seat seats an application in a queue that Route gave, or that it had under
// the last configuration. Leave undoes it.
func (t *Tree) Seat(q *Queue, user string, groups []string) *Seat {
	leaf := q.home()
	key := seatKey{user, trackedGroup(leaf, groups)}
	s := leaf.seats[key]
	if s == nil {
		s = t.newSeat(leaf, key)
	}
	s.applications++
	return s
}

func (t *Tree) newSeat(leaf *Queue, key seatKey) *Seat {
	user := t.Users[key.user]
	if user == nil {
		user = &Account{Name: key.user}
		t.Users[key.user] = user
	}
	user.seats++
	s := &Seat{
		Leaf: leaf, User: user, Group: key.group, Allowances: join(leaf, key.user, key.group),
		Usable: 1 | t.lending | leaf.namedPools, member: joinLeaf(leaf, key.user),
	}
	s.survey()
	s.joinBudgets()
	if leaf.seats == nil {
		leaf.seats = map[seatKey]*Seat{}
	}
	leaf.seats[key] = s
	return s
}

// survey reads the terms of the queues on the seat's path.
func (s *Seat) survey() {
	s.Preferred = 0
	s.maxPod = nil
	// A namespace may yet give a dynamic leaf a limit.
	s.CountsStarts = s.Leaf.Origin != Managed || slices.ContainsFunc(s.Allowances, func(a *Allowance) bool { return a.applications > 0 })
	var capped resource.Cap
	for q := s.Leaf; q != nil; q = q.Parent {
		s.CountsStarts = s.CountsStarts || q.Spec.MaxApplications > 0 || q.Settings().Stopped
		s.Preferred |= q.guaranteedPools
		if q.Settings().Stopped {
			s.stopped = q
		}
		for _, most := range s.tree().names.Cap(q.Spec.MaxPod) {
			if capped.At(most.ID) == resource.Unlimited {
				capped = append(capped, most)
				s.maxPod = append(s.maxPod, podMax{most, q})
			}
		}
	}
}

// Leave ends an application's use of the seat, after all its usage is gone.
func (s *Seat) Leave() {
	s.applications--
	if s.applications > 0 {
		return
	}
	leaf := s.Leaf
	t := s.Leaf.tree
	delete(leaf.seats, seatKey{s.User.Name, s.Group})
	s.User.seats--
	if s.User.seats == 0 {
		delete(t.Users, s.User.Name)
	}
	if s.member != nil {
		s.member.seats--
		if s.member.seats == 0 {
			delete(leaf.users.members, s.User.Name)
		}
	}
	for _, a := range s.Allowances {
		a.leave()
	}
	s.leaveBudgets()
	t.prune(leaf)
}

// FirstPool is the pool that the seat's pods try first.
func (s *Seat) FirstPool() int { return s.First(s.Usable) }

// First returns the pool to try first among some, of which there is at least one.
func (s *Seat) First(pools uint64) int {
	if pools&s.Preferred != 0 {
		pools &= s.Preferred
	}
	return bits.TrailingZeros64(pools)
}

// Wait books a waiting pod if sign is 1, and takes it away if sign is -1.
func (s *Seat) Wait(pool int, request resource.Vector, priority int32, sign int64) {
	for q := s.Leaf; q != nil; q = q.Parent {
		q.Usage.Book(Pending, pool, request, sign)
	}
	s.Leaf.wait(priority, sign)
	s.attend(pool, sign)
}

// Want counts an application that has pods to try if sign is 1, and no longer if sign is -1.
func (s *Seat) Want(started bool, sign int64) {
	if started {
		s.wanting.started += sign
	} else {
		s.wanting.unstarted += sign
	}
	if s.member != nil {
		s.followUser()
	}
}

// Use books a pod on a node if sign is 1, and takes it away if sign is -1.
func (s *Seat) Use(pool int, request resource.Vector, driver bool, sign int64) {
	t := s.Leaf.tree
	for q := s.Leaf; q != nil; q = q.Parent {
		q.Usage.Book(Used, pool, request, sign)
		q.rememberUsage()
		if t.keeping&(1<<pool) != 0 && q.Parent != nil {
			q.keep(pool)
		}
	}
	s.attend(pool, sign)
	for _, a := range s.Allowances {
		a.Used.Add(request, sign)
	}
	if driver {
		s.Leaf.drivers.used.Add(request, sign)
		t.ease(&s.Leaf.drivers.gate)
	}
	if m := s.member; m != nil {
		m.used.Add(request, sign)
		s.Leaf.rememberUser(m)
		s.followUser()
	}
	if sign < 0 {
		s.Ease()
	}
}

// Note books a pod which Use has booked in a part of Used too.
func (s *Seat) Note(kind Kind, pool int, request resource.Vector, sign int64) {
	for q := s.Leaf; q != nil; q = q.Parent {
		q.Usage.Book(kind, pool, request, sign)
	}
}

// Start counts an application as started if sign is 1, and no longer if sign is -1.
func (s *Seat) Start(sign int64) {
	for q := s.Leaf; q != nil; q = q.Parent {
		q.Started += sign
	}
	for _, a := range s.Allowances {
		a.Started += sign
	}
	if len(s.tree().sharers) > 0 {
		s.followStart(sign)
	}
	if sign < 0 {
		s.Ease()
	}
}

// followStart sees to a quota of applications that has become full, or is no longer. That changes who is active below it.
func (s *Seat) followStart(sign int64) {
	for c := range s.quotas(totals) {
		if c.full(0) == c.full(-sign) {
			continue
		}
		for leaf := range s.tree().sharers {
			if c.queue.Contains(leaf) {
				leaf.outdateUsers()
			}
		}
	}
}

// Borrows reports whether the seat may use a pool only because that lends to all.
func (s *Seat) Borrows(pool int) bool { return pool != 0 && s.Leaf.namedPools&(1<<pool) == 0 }
