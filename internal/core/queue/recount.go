package queue

import (
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Recount adds up the tree's totals afresh, for an audit.
type Recount struct{ sums map[any]*sum }

// sum is the total of a queue, a seat, an account, an allowance or a member.
type sum struct {
	usage                                   Usage
	drivers                                 resource.Vector
	priorities                              order.Priorities
	waiting, started, wanting, applications int64
}

// NewRecount returns an empty recount.
func NewRecount() *Recount { return &Recount{map[any]*sum{}} }

func (r *Recount) of(owner any) *sum {
	if r.sums[owner] == nil {
		r.sums[owner] = &sum{}
	}
	return r.sums[owner]
}

func (r *Recount) each(s *Seat, add func(*sum)) {
	for q := s.Leaf; q != nil; q = q.Parent {
		add(r.of(q))
	}
	for _, a := range s.Allowances {
		add(r.of(a))
	}
	add(r.of(s))
	add(r.of(s.User))
	add(r.of(s.member))
}

// Pod counts a pod.
func (r *Recount) Pod(s *Seat, kind Kind, pool int, request resource.Vector, priority int32, driver bool) {
	r.each(s, func(total *sum) {
		total.usage.Book(kind, pool, request, 1)
		if kind == Pending {
			total.waiting++
		}
	})
	if leaf := r.of(s.Leaf); kind == Pending {
		leaf.priorities.Add(priority, 1)
	} else if driver && kind == Used {
		leaf.drivers.Add(request, 1)
	}
}

// Application counts an application.
func (r *Recount) Application(s *Seat, started, wants bool) {
	if wants {
		r.of(s).wanting++
	}
	r.each(s, func(total *sum) {
		total.applications++
		if started {
			total.started++
		}
	})
}

// Compare returns each way in which a tree differs from the recount.
func (r *Recount) Compare(tree *Tree) []error {
	var faults []error
	expect := func(holds bool, owner any, what string, has, want any) {
		if !holds {
			faults = append(faults, fmt.Errorf("%v has %s %v, and its pods %v", owner, what, has, want))
		}
	}
	for q := range tree.All() {
		want := r.of(q)
		for _, child := range q.Children {
			if r.of(child).waiting > 0 {
				want.priorities.Add(child.Priority(), 1)
			}
		}
		expect(q.Usage.Equal(&want.usage), q.Path, "usage", q.Usage, want.usage)
		expect(q.Started == want.started, q.Path, "started", q.Started, want.started)
		expect(slices.Equal(q.Priorities, want.priorities), q.Path, "priorities", q.Priorities, want.priorities)
		expect(q.drivers.used.Equal(want.drivers), q.Path, "drivers", q.drivers.used, want.drivers)
		expect(q.Origin == Managed || want.applications > 0, q.Path, "applications", "some", 0)
		for _, s := range q.seats {
			expect(int64(s.applications) == r.of(s).applications, q.Path, "seated", s.applications, r.of(s).applications)
			expect(s.wanting.started+s.wanting.unstarted == r.of(s).wanting, q.Path, "wanting", s.wanting, r.of(s).wanting)
		}
		for _, a := range q.limits.allowances {
			want := r.of(a)
			expect(a.Used.Equal(want.usage.Total(Used)), a, "usage", a.Used, want.usage)
			expect(a.Started == want.started && want.applications > 0, a, "started", a.Started, want.started)
		}
		for user, m := range q.users.members {
			want := r.of(m)
			expect(m.used.Equal(want.usage.Total(Used)), q.Path+" "+user, "usage", m.used, want.usage)
		}
	}
	for name, user := range tree.Users {
		expect(r.of(user).applications > 0, name, "seats", user.seats, 0)
	}
	return faults
}
