package view

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Current returns the reason of a wait with the figures of the moment, or nil if it has none.
// Lapsed says that it no longer stops its pods, which are about to be tried or told another.
func (m *Moment) Current(wait *inspect.Wait) (why *reason.Reason, lapsed bool) {
	if wait.Reason == nil {
		return nil, false
	}
	why = new(*wait.Reason)
	if !why.Start.After(m.Time) { // The pods in its way overrun.
		why.Start = time.Time{}
	}
	if why.Balance != nil {
		why.Balance = m.currentBalance(why.Balance)
	}
	if !wait.Outdated {
		return why, false
	}
	if why.Ahead == 0 {
		return why, true
	}
	why.Used = m.Holders(why).Total
	why.Ahead = m.ahead(why)
	return why, why.Used+why.Ahead+why.Need <= why.Limit
}

func (m *Moment) currentBalance(told *reason.Balance) *reason.Balance {
	for _, b := range m.Balances {
		if b.Whose() == told.Whose() && b.Resource == told.Resource && b.Renews == told.Renews {
			b.Need = told.Need
			return &b
		}
	}
	return told
}

// quota is what tells apart the quotas of reasons.
type quota struct {
	kind                           reason.Kind
	queue, subject, pool, resource string
}

func quotaOf(why *reason.Reason) quota {
	return quota{why.Kind, why.Queue, why.Subject, why.Pool, why.Resource}
}

// counts reports whether what an application uses is in the way of a pod that waits for the quota.
func (q quota) counts(app *Application) bool {
	inQueue := Within(app.Queue, q.queue)
	switch q.kind {
	case reason.UserLimit, reason.UserShare:
		return inQueue && app.User == q.subject
	case reason.GroupLimit:
		return inQueue && app.Group == q.subject
	case reason.NotLent: // What the queue that does not lend frees is kept for it.
		return !inQueue && Within(app.Queue, q.subject)
	case reason.ResourceQuota:
		return app.Namespace == q.subject
	}
	return inQueue
}

// usedBy is how much of the quota an application that it counts has.
func (q quota) usedBy(app *Application, pool int) (amount int64) {
	switch {
	case q.resource == reason.Applications && app.Counted:
		return 1
	case q.kind == reason.Unevictable:
		amount, _ = app.In(pool).Unevictable.Get(q.resource)
	case q.kind == reason.DriverShare:
		for at := range app.Pods {
			if p := &app.Pods[at]; p.Spec.Driver && p.State.Placed() {
				own, _ := p.Size.List.Get(q.resource)
				amount += own
			}
		}
	default:
		amount, _ = app.In(pool).Used.Get(q.resource)
	}
	return amount
}

// ahead is how much of a reason's quota the pods will take that wait only for nodes.
func (m *Moment) ahead(why *reason.Reason) int64 {
	q, pool := quotaOf(why), slices.Index(m.Tree.Pools, why.Pool)
	return memo(m, [2]any{"ahead", q}, func() (ahead int64) {
		for _, app := range m.Applications.All {
			if len(app.Waiters) > 0 && q.counts(app) {
				ahead += q.wantedBy(app, pool)
			}
		}
		return ahead
	})
}

func (q quota) wantedBy(app *Application, pool int) (wanted int64) {
	for _, w := range app.WaitersIn(pool) {
		if w.Reason == nil || w.Reason.Kind != reason.NoRoom {
			continue
		}
		if q.resource == reason.Applications && !app.Counted {
			return 1
		}
		amount, _ := w.Request.Get(q.resource)
		wanted += amount
	}
	return wanted
}

// Holders are the applications that have some of a resource, the most first.
type Holders struct {
	All []Holder
	// Total is what they have together, with what is in no application.
	Total int64
}

// Holder is one of them.
type Holder struct {
	*Application
	Amount int64
}

func (m *Moment) holders(amountOf func(*Application) int64) (h Holders) {
	for _, app := range slices.Backward(m.Applications.All) {
		if amount := amountOf(app); amount > 0 {
			h.All = append(h.All, Holder{app, amount})
			h.Total += amount
		}
	}
	slices.SortStableFunc(h.All, func(a, b Holder) int { return cmp.Compare(b.Amount, a.Amount) })
	return h
}

// Holders returns those of the quota that a reason is about.
func (m *Moment) Holders(why *reason.Reason) Holders {
	q, pool := quotaOf(why), slices.Index(m.Tree.Pools, why.Pool)
	return memo(m, q, func() Holders {
		return m.holders(func(app *Application) int64 {
			if !q.counts(app) {
				return 0
			}
			return q.usedBy(app, pool)
		})
	})
}

// HoldersIn returns those of a resource in a pool.
func (m *Moment) HoldersIn(pool int, name string) Holders {
	return memo(m, [2]any{pool, name}, func() Holders {
		h := m.holders(func(app *Application) int64 {
			amount, _ := app.In(pool).Used.Get(name)
			return amount
		})
		h.Total, _ = m.FiguresIn(pool).Used.Get(name)
		return h
	})
}

// HoldersOn returns those of a resource on a node.
func (m *Moment) HoldersOn(n *Node, name string) Holders {
	return memo(m, [2]any{n, name}, func() Holders {
		amounts := map[*Application]int64{}
		for _, p := range n.pods {
			amount, _ := p.Size.List.Get(name)
			amounts[m.Lookup(p.Spec.Namespace, p.Application, time.Time{})] += amount
		}
		h := m.holders(func(app *Application) int64 { return amounts[app] })
		h.Total, _ = n.Used.Get(name)
		return h
	})
}

// Obstacle says why preemption does not help a waiting pod. It is nil if that is not known.
// Where very many things are waited for, a moment does not have them all, and the engine is asked.
func (r *Reader) Obstacle(ctx context.Context, p *inspect.Pod) (*reason.Obstacle, error) {
	if !p.Wait.Unasked {
		return p.Wait.Obstacle, nil
	}
	uid := p.Spec.UID
	return share(ctx, r, [2]string{"obstacle", uid}, func(v *visit) (obstacle *reason.Obstacle) {
		v.look(func(i inspect.Inspector) { obstacle = i.Obstacle(uid) })
		return obstacle
	})
}
