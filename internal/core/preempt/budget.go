package preempt

import (
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// Budget is a disruption budget. It is not changed once given.
type Budget struct {
	Namespace, Name string
	// Allowed is how many more of its pods may be evicted now.
	Allowed int
	// Covers reports whether evicting a pod of the namespace would spend the budget.
	Covers func(*ledger.PodSpec) bool
}

// Budgets are the disruption budgets of each namespace, in the order of their names.
type Budgets map[string][]*Budget

func (b Budgets) find(namespace, name string) (int, bool) {
	return slices.BinarySearchFunc(b[namespace], name, func(b *Budget, name string) int { return strings.Compare(b.Name, name) })
}

// Set adds a budget or replaces it.
func (b Budgets) Set(budget *Budget) {
	if at, found := b.find(budget.Namespace, budget.Name); found {
		b[budget.Namespace][at] = budget
	} else {
		b[budget.Namespace] = slices.Insert(b[budget.Namespace], at, budget)
	}
}

// Remove forgets a budget.
func (b Budgets) Remove(namespace, name string) {
	if at, found := b.find(namespace, name); found {
		if b[namespace] = slices.Delete(b[namespace], at, at+1); len(b[namespace]) == 0 {
			delete(b, namespace)
		}
	}
}
