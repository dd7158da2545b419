package queue

import (
	"cmp"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// budgets are the tree's accounts. One is open while a seat pays into it.
type budgets struct {
	accounts *budget.Accounts
	open     map[budget.Payer]*account
}

// account has the gate on which the pods that it refuses are parked.
type account struct {
	*budget.Account
	gate  Gate
	seats int
}

// BudgetPeriods returns the periods of all budgets that the configuration has.
func (c *Config) BudgetPeriods() []calendar.Period {
	used := map[calendar.Period]bool{}
	c.Root.notePeriods(used)
	return slices.DeleteFunc(slices.Clone(calendar.Periods), func(p calendar.Period) bool { return !used[p] })
}

func (s *Spec) notePeriods(used map[calendar.Period]bool) {
	note := func(b *budget.Spec) {
		if b != nil {
			used[b.Period] = true
		}
	}
	note(s.Budget)
	if s.Template != nil {
		note(s.Template.Budget)
	}
	for i := range s.Limits {
		note(s.Limits[i].Budget)
	}
	for _, child := range s.Children {
		child.notePeriods(used)
	}
}

// budgetOf returns the queue's budget for one of its payers, or nil.
func (q *Queue) budgetOf(payer budget.Payer) *budget.Spec {
	var entry *limit
	switch {
	case payer.User != "":
		entry = cmp.Or(q.limits.users[payer.User], q.limits.users[Wildcard])
	case payer.Group != "":
		entry = q.limits.groups[payer.Group]
	default:
		return q.Spec.Budget
	}
	if entry == nil {
		return nil
	}
	return entry.budget
}

// joinBudgets has the seat pay into each budget on its path, the narrowest first.
func (s *Seat) joinBudgets() {
	for q := s.Leaf; q != nil; q = q.Parent {
		if s.User.Name != "" {
			s.joinBudget(q, budget.Payer{Queue: q.Path, User: s.User.Name})
		}
		if s.Group != "" {
			s.joinBudget(q, budget.Payer{Queue: q.Path, Group: s.Group})
		}
		s.joinBudget(q, budget.Payer{Queue: q.Path})
	}
}

func (s *Seat) joinBudget(q *Queue, payer budget.Payer) {
	spec := q.budgetOf(payer)
	if spec == nil {
		return
	}
	b := &s.tree().budgets
	a := b.open[payer]
	if a == nil {
		a = &account{Account: b.accounts.Open(payer, spec)}
		b.open[payer] = a
	}
	a.seats++
	s.budgets = append(s.budgets, a)
}

func (s *Seat) leaveBudgets() {
	b := &s.tree().budgets
	for _, a := range s.budgets {
		a.seats--
		if a.seats == 0 {
			delete(b.open, a.Payer)
			b.accounts.Close(a.Account)
		}
	}
}

// Budgeted reports whether any seat is under a budget.
func (t *Tree) Budgeted() bool { return len(t.budgets.open) > 0 }

// Budgeted reports whether the seat is under a budget.
func (s *Seat) Budgeted() bool { return len(s.budgets) > 0 }

// Spend books a pod that has started in the seat's budgets if sign is 1, and takes it away if sign is -1.
// It spends while it is bound. End is when it will have gone, in microseconds, or 0.
func (s *Seat) Spend(request resource.List, bound bool, end, sign int64) {
	for _, a := range s.budgets {
		if bound {
			a.Run(request, sign)
		}
		committed := a.Commit(request, end/1000, sign)
		if committed && sign < 0 {
			s.tree().ease(&a.gate)
		}
	}
}

// Hold commits the run time of a held pod in the seat's budgets if sign is 1, and gives it back if sign is -1.
func (s *Seat) Hold(request resource.List, runtime time.Duration, sign int64) {
	if runtime == 0 {
		return
	}
	for _, a := range s.budgets {
		a.Hold(request, runtime, sign)
		if sign < 0 {
			s.tree().ease(&a.gate)
		}
	}
}

// refusingBudget returns the first budget that keeps an ask from starting, or nil. If there is one, and why is not nil, it fills why in.
// None stops what completes a gang that has started, or a trusted DaemonSet's pod.
func (s *Seat) refusingBudget(ask *Ask, why *reason.Reason) *account {
	if ask.Urgent || ask.Daemon {
		return nil
	}
	for _, a := range s.budgets {
		if a.Refuses(why, budget.Work{Request: ask.Request, Runtime: ask.BudgetRuntime}) {
			return a
		}
	}
	return nil
}

// OverBudget reports whether a budget keeps an ask from starting.
func (s *Seat) OverBudget(ask *Ask) bool { return s.refusingBudget(ask, nil) != nil }

// easeBudgets has the pods that wait for any budget looked at again.
func (t *Tree) easeBudgets() {
	var watched []*account
	for _, a := range t.budgets.open {
		if a.gate.watched {
			watched = append(watched, a)
		}
	}
	slices.SortFunc(watched, func(a, b *account) int { return a.Compare(b.Payer) })
	for _, a := range watched {
		t.ease(&a.gate)
	}
}

// AwaitsBudget reports whether any pod waits for a budget.
func (t *Tree) AwaitsBudget() bool {
	for _, a := range t.budgets.open {
		if a.gate.watched {
			return true
		}
	}
	return false
}

// NextBudgetChange returns a time by which a budget may be spent or renewed, or the zero time.
func (t *Tree) NextBudgetChange() time.Time { return t.budgets.accounts.Next() }

// Spending returns what has been spent of all budgets.
func (t *Tree) Spending() map[calendar.Period]budget.Spending { return t.budgets.accounts.Spending() }

// RecallSpending replaces what has been spent in the periods of some kinds.
func (t *Tree) RecallSpending(spending map[calendar.Period]budget.Spending) {
	t.budgets.accounts.Recall(spending)
	t.easeBudgets()
}

// Balances returns how each budget stands, by payer. Of the users that only a wildcard names, it has those who have used anything.
func (t *Tree) Balances() []reason.Balance {
	payers := slices.Collect(t.budgets.accounts.Payers())
	for q := range t.All() {
		payers = append(payers, budget.Payer{Queue: q.Path})
		for user := range q.limits.users {
			if user != Wildcard {
				payers = append(payers, budget.Payer{Queue: q.Path, User: user})
			}
		}
		for group := range q.limits.groups {
			payers = append(payers, budget.Payer{Queue: q.Path, Group: group})
		}
	}
	payers = slices.DeleteFunc(payers, func(payer budget.Payer) bool { return t.budgetOf(payer) == nil })
	slices.SortFunc(payers, budget.Payer.Compare)
	var balances []reason.Balance
	for _, payer := range slices.Compact(payers) {
		balances = append(balances, t.budgets.accounts.Peek(payer, t.budgetOf(payer)).Balances()...)
	}
	return balances
}

func (t *Tree) budgetOf(payer budget.Payer) *budget.Spec {
	if q := t.byPath[payer.Queue]; q != nil {
		return q.budgetOf(payer)
	}
	return nil
}
