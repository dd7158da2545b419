package api

import (
	"slices"
	"strings"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/view"
)

func (c *call) listBudgets() (any, error) {
	inQueue := c.inQueue()
	// A queue that a rule is yet to make has the budgets above it too.
	paths := []string{strings.ToLower(c.Query("queue"))}
	for _, q := range c.Moment.Tree.Named(paths[0]) {
		paths = append(paths, q.Path)
	}
	shown := keep(c.Moment.Balances, func(b reason.Balance) bool {
		above := slices.ContainsFunc(paths, func(path string) bool { return view.Within(path, b.Queue) })
		return (inQueue(b.Queue) || above) && c.seesBudget(&b)
	})
	var list v1.BudgetList
	var err error
	list.Paging, list.Items, err = page(c, shown, func(b reason.Balance) v1.Budget {
		return v1.Budget{
			Queue: b.Queue, User: b.User, Group: b.Group, Resource: b.Resource, Period: string(b.Period),
			Hours: b.Hours, Spent: b.Spent, Committed: b.Committed, Renews: b.Renews.String(),
		}
	})
	return list, err
}

// seesBudget lets everyone see a queue's budget, and those of their own name and their groups.
func (c *call) seesBudget(b *reason.Balance) bool {
	switch {
	case b.User != "":
		return b.User == c.UserName || c.SeesAll()
	case b.Group != "":
		return slices.Contains(c.Groups(), b.Group) || c.SeesAll()
	}
	return true
}
