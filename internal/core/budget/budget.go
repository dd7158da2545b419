// Package budget counts resource-hours against what a queue, a user or a group may use in a period.
// It has nothing to do with disruption budgets, which are in package evict.
//
// An Account is told of each pod that runs or stops, and so knows what it has spent at any time, with no tick.
// It counts as package usage does: bound pods, to the millisecond, in whole numbers. What was spent
// before this engine began, or before a budget was set, comes from there through Accounts.Recall.
//
// A pod with a known end has also committed the hours until then, and one that is held all of its run time.
// Times are in milliseconds since 1970.
package budget

import (
	"cmp"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Spec is a budget as configured.
type Spec struct {
	Period calendar.Period
	Limits []Limit // by name
}

// Limit is the hours of one resource in a budget. A resource with none is unlimited.
type Limit struct {
	Resource string
	Hours    resource.Hours
}

// Payer is whose work a budget counts: all in a queue's subtree, or there that of one user or of one group.
type Payer struct{ Queue, User, Group string }

// Compare orders payers by their names.
func (p Payer) Compare(other Payer) int {
	return cmp.Or(cmp.Compare(p.Queue, other.Queue), cmp.Compare(p.User, other.User), cmp.Compare(p.Group, other.Group))
}

// Spending is what each payer has used in the present period of one kind, by resource. It never changes.
type Spending map[Payer]map[string]resource.Hours
