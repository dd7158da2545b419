package queue

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// limits are a queue's limits on users and groups, and what each has used.
type limits struct {
	users, groups map[string]*limit
	groupOrder    []string // named groups, as configured
	allowances    map[subject]*Allowance
}

type limit struct {
	cap          resource.Cap
	applications int64
	budget       *budget.Spec
}

type subject struct {
	kind reason.Kind // UserLimit or GroupLimit
	name string
}

// Allowance is what one user or one group has in the subtree of a queue that limits them.
type Allowance struct {
	Used    resource.Vector
	Started int64

	subject
	*limit
	queue *Queue
	gate  Gate
	seats int
}

func newLimits(q *Queue) limits {
	if len(q.Spec.Limits) == 0 {
		return limits{}
	}
	l := limits{users: map[string]*limit{}, groups: map[string]*limit{}, allowances: map[subject]*Allowance{}}
	for _, spec := range q.Spec.Limits {
		entry := &limit{q.tree.names.Cap(spec.MaxResources), spec.MaxApplications, spec.Budget}
		for _, user := range spec.Users {
			l.users[user] = entry
		}
		for _, group := range spec.Groups {
			l.groups[group] = entry
			if group != Wildcard {
				l.groupOrder = append(l.groupOrder, group)
			}
		}
	}
	return l
}

// trackedGroup chooses the one group that an application is counted under: the
// first that the nearest queue names, or that queue's wildcard.
func trackedGroup(leaf *Queue, groups []string) string {
	for q := leaf; q != nil; q = q.Parent {
		for _, group := range q.limits.groupOrder {
			if slices.Contains(groups, group) {
				return group
			}
		}
		if q.limits.groups[Wildcard] != nil {
			return Wildcard
		}
	}
	return ""
}

// join returns the allowances that bind a user and a tracked group on a leaf's path.
func join(leaf *Queue, user, group string) []*Allowance {
	var allowances []*Allowance
	add := func(q *Queue, who subject, entry *limit) {
		if entry == nil {
			return
		}
		a := q.limits.allowances[who]
		if a == nil {
			a = &Allowance{subject: who, limit: entry, queue: q}
			a.gate.limit = a
			q.limits.allowances[who] = a
		}
		a.seats++
		allowances = append(allowances, a)
	}
	for q := leaf; q != nil; q = q.Parent {
		entry := q.limits.users[user]
		if entry == nil {
			entry = q.limits.users[Wildcard]
		}
		add(q, subject{reason.UserLimit, user}, entry)
		add(q, subject{reason.GroupLimit, group}, q.limits.groups[group])
	}
	return allowances
}

func (a *Allowance) leave() {
	a.seats--
	if a.seats == 0 {
		delete(a.queue.limits.allowances, a.subject)
	}
}

// String names the allowance, for Audit.
func (a *Allowance) String() string { return string(a.kind) + " of " + a.name + " in " + a.queue.Path }
