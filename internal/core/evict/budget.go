package evict

import (
	"maps"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// DisruptionBudget is a PodDisruptionBudget. It is not changed once given.
type DisruptionBudget struct {
	Namespace, Name string
	// Allowed is how many more of its pods may be evicted now.
	Allowed int
	// Covers reports whether evicting a pod of the namespace would spend the budget.
	Covers func(*ledger.PodSpec) bool
}

// budgets are those of each namespace, in the order of their names.
type budgets map[string][]*DisruptionBudget

func (b budgets) find(namespace, name string) (int, bool) {
	return slices.BinarySearchFunc(b[namespace], name, func(b *DisruptionBudget, name string) int { return strings.Compare(b.Name, name) })
}

// SetBudget adds a disruption budget or replaces it.
func (e *Evictor) SetBudget(budget *DisruptionBudget) {
	at, found := e.budgets.find(budget.Namespace, budget.Name)
	if found {
		e.budgets[budget.Namespace][at] = budget
	} else {
		e.budgets[budget.Namespace] = slices.Insert(e.budgets[budget.Namespace], at, budget)
	}
}

// RemoveBudget forgets a disruption budget.
func (e *Evictor) RemoveBudget(namespace, name string) {
	at, found := e.budgets.find(namespace, name)
	if !found {
		return
	}
	e.budgets[namespace] = slices.Delete(e.budgets[namespace], at, at+1)
	if len(e.budgets[namespace]) == 0 {
		delete(e.budgets, namespace)
	}
}

// Budgets returns all disruption budgets, by namespace and name.
func (e *Evictor) Budgets() []*DisruptionBudget {
	var all []*DisruptionBudget
	for _, namespace := range slices.Sorted(maps.Keys(e.budgets)) {
		all = append(all, e.budgets[namespace]...)
	}
	return all
}

// covering returns the budgets that evicting a pod would spend.
func (b budgets) covering(pod *ledger.PodSpec) []*DisruptionBudget {
	if len(b) == 0 || pod.StandIn {
		return nil
	}
	var covering []*DisruptionBudget
	for _, budget := range b[pod.Namespace] {
		if budget.Covers(pod) {
			covering = append(covering, budget)
		}
	}
	return covering
}
