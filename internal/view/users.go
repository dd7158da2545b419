package view

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Sum adds up lists.
type Sum map[string]int64

// Add adds a list.
func (s Sum) Add(list resource.List) {
	for _, amount := range list {
		s[amount.Name] = resource.Sum(s[amount.Name], amount.Value)
	}
}

// Share is what one user or group has in a queue's subtree.
type Share struct {
	Used    Sum
	Running []*Application
}

// Shares adds up applications in their queues and all above those.
func (t *Tree) Shares(apps []*Application) map[*Queue]*Share {
	shares := map[*Queue]*Share{}
	for _, app := range apps {
		for q := t.Lookup(app.Queue); q != nil; q = q.Parent {
			share := shares[q]
			if share == nil {
				share = &Share{Used: Sum{}}
				shares[q] = share
			}
			share.Used.Add(app.Used)
			if app.Counted {
				share.Running = append(share.Running, app)
			}
		}
	}
	return shares
}

// ByUser returns the applications that are in a queue, by user.
func (a *Applications) ByUser() map[string][]*Application {
	return a.by(func(app *Application) string { return app.User })
}

// ByGroup returns the applications that limits count under a group, by that group.
func (a *Applications) ByGroup() map[string][]*Application {
	return a.by(func(app *Application) string { return app.Group })
}

func (a *Applications) by(key func(*Application) string) map[string][]*Application {
	sorted := map[string][]*Application{}
	for _, app := range a.All {
		if name := key(app); name != "" && app.record != nil && app.Queue != "" {
			sorted[name] = append(sorted[name], app)
		}
	}
	return sorted
}

// UserLimit returns the queue's own limit on a user, or nil.
func (q *Queue) UserLimit(user string) *queue.Limit {
	for _, name := range []string{user, queue.Wildcard} {
		if limit := q.limit(func(l *queue.Limit) bool { return slices.Contains(l.Users, name) }); limit != nil {
			return limit
		}
	}
	return nil
}

// GroupLimit returns the queue's own limit on a group, or nil.
func (q *Queue) GroupLimit(group string) *queue.Limit {
	return q.limit(func(l *queue.Limit) bool { return slices.Contains(l.Groups, group) })
}

func (q *Queue) limit(matches func(*queue.Limit) bool) *queue.Limit {
	for i := range slices.Backward(q.Spec.Limits) {
		if matches(&q.Spec.Limits[i]) {
			return &q.Spec.Limits[i]
		}
	}
	return nil
}
