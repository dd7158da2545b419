package queue

import (
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// ConfiguredLeaf returns the leaf that the configuration lists at a path, or nil.
func (t *Tree) ConfiguredLeaf(path string) *Queue {
	if q := t.byPath[path]; q != nil && q.Origin == Managed && !q.Spec.Parent {
		return q
	}
	return nil
}

// Revive returns the queue for running pods that were moved to a path where the configuration no longer lists a leaf.
// What is missing of the path is made as draining queues. Their limits are not known, so a refusal then
// says that no pod may start there. The caller seats the application at once.
func (t *Tree) Revive(path string) (*Queue, *Refusal) {
	refusal := &Refusal{Cause: "queue " + clip(path) + ", which it was moved to, has left the configuration"}
	if !strings.HasPrefix(path, t.Root.Path+".") || checkPath(path) != nil {
		return t.Recovery(), refusal
	}
	q, missing := t.deepest(path)
	if len(missing) > 0 && !q.Spec.Parent {
		return t.Recovery(), refusal
	}
	for i, name := range missing {
		q = t.add(q, &Spec{Name: name, Parent: i < len(missing)-1}, Draining)
	}
	if q.Origin == Draining {
		return q, refusal
	}
	return q, nil
}

// Destination returns the path of the queue that Route would give, or nothing. It creates none.
func (t *Tree) Destination(a *Applicant) string {
	rules := t.rules()
	for i := range rules {
		path, refusal := t.apply(&rules[i], a)
		if path != "" {
			refusal = t.checkEntry(path, a)
		}
		switch {
		case refusal == nil && path != "":
			return path
		case refusal != nil && refusal.final:
			return ""
		}
	}
	return ""
}

// Mover is an application that is to be moved.
type Mover struct {
	From    *Seat // nil if it has none
	Usage   *Usage
	Started bool
	// Largest and MaxRuntime are the most that any of its pods asks for and declares.
	Largest    resource.Vector
	MaxRuntime time.Duration
	// Placed has its pods that take room, each with the run time that it would commit in the new seat.
	Placed []budget.Work
}

// RefusesMove returns why the seat cannot take an application, or nil. A quota that counts it in both seats refuses nothing.
func (s *Seat) RefusesMove(m *Mover) *reason.Reason {
	from, usage := m.From, m.Usage
	why := &reason.Reason{}
	if s.barred(&Ask{Request: m.Largest, MaxRuntime: m.MaxRuntime, Starts: true}, why) {
		return why
	}
	refuses := func(within scope, ask *Ask) bool {
		for c := range s.quotas(within) {
			counted := from != nil && c.binds(from, ^uint64(0))
			if !counted && c.refuses(ask, why) {
				return true
			}
		}
		return false
	}
	if refuses(totals, &Ask{Request: usage.Total(Used), Starts: m.Started}) {
		return why
	}
	for pool, name := range s.tree().Pools {
		used := usage.In(Used, pool)
		switch {
		case used.Equal(nil):
		case s.Usable&(1<<pool) == 0:
			return &reason.Reason{Kind: reason.PoolClosed, Queue: s.Leaf.Path, Pool: name}
		case refuses(inPool(pool), &Ask{Request: used}), s.passesGuarantee(pool, usage.In(Unevictable, pool), why) != nil:
			return why
		}
	}
	for _, a := range s.budgets {
		counted := from != nil && slices.Contains(from.budgets, a)
		if !counted && a.Refuses(why, m.Placed...) {
			return why
		}
	}
	return nil
}
