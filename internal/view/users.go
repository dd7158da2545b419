package view

import (
	"github.com/allot-scheduler/allot/internal/core/inspect"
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
func (t *Tree) Shares(apps []*Application) map[*inspect.Queue]*Share {
	shares := map[*inspect.Queue]*Share{}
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
		if name := key(app); name != "" && app.Finished.IsZero() && app.Queue != "" {
			sorted[name] = append(sorted[name], app)
		}
	}
	return sorted
}
