package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/api/scrape"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// mostBudgetSeries limits the budgets that have metrics. Those that are nearest to being spent do.
const mostBudgetSeries = 1000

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

func budgetRemedy(b *reason.Balance) string {
	raised := "the budget of " + b.Whose() + " is raised"
	switch {
	case b.Hours == 0:
		return "It starts when " + raised + "."
	case b.Need > b.Hours:
		return "No renewal is enough. It starts when it declares a shorter run time, or " + raised + "."
	case b.Need > 0 && b.Spent+b.Need <= b.Hours:
		return fmt.Sprintf("It starts when running work ends early, or on %s, or when %s.", b.Renews, raised)
	case b.Need > 0 && b.Spent < b.Hours:
		return fmt.Sprintf("It starts on %s, or when it declares a shorter run time, or %s.", b.Renews, raised)
	}
	return fmt.Sprintf("It starts on %s, or when %s above %s.", b.Renews, raised, resource.RoundHours(b.Spent+b.Need))
}

func collectBudgets(s *scrape.Scrape, m *view.Moment) {
	labels := []string{"queue", "user", "group", "resource", "period"}
	hours := s.Gauge("allot_budget_hours", "The resource-hours that a budget allows in its period. vcore is in cores, memory in GiB.", labels...)
	spent := s.Gauge("allot_budget_spent_hours", "The resource-hours of a budget that are spent.", labels...)
	balances := slices.Clone(m.Balances)
	slices.SortStableFunc(balances, func(a, b reason.Balance) int { return cmp.Compare(b.Spent/b.Hours, a.Spent/a.Hours) })
	for _, b := range balances[:min(len(balances), mostBudgetSeries)] {
		hours(b.Hours, b.Queue, b.User, b.Group, b.Resource, string(b.Period))
		spent(b.Spent, b.Queue, b.User, b.Group, b.Resource, string(b.Period))
	}
}
