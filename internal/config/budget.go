package config

import (
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/core/budget"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

var budgetKeys = []string{"period", "hours"}

// budget returns nil if there is none.
func (r reader) budget(f field) *budget.Spec {
	if !f.given() {
		return nil
	}
	before := r.errors.count
	keys := r.object(f, budgetKeys)
	if r.errors.count > before {
		return nil
	}
	spec := &budget.Spec{Period: calendar.Period(r.text(keys.get("period")))}
	if !slices.Contains(calendar.Periods, spec.Period) {
		r.errorf(f.line, "the budget's period is %s; write day, week, month or quarter", text.Quote(string(spec.Period)))
	}
	for _, entry := range r.resourceEntries(keys.get("hours")) {
		key := "the budget's " + resource.HoursName(entry.key)
		hours, _ := r.number(field{key, entry.line, entry.node}, "a number such as 500 or 0.5, with no unit")
		if !entry.given() || hours > resource.MostHours {
			r.errorf(entry.line, "%s must be a number from 0 to %g", key, resource.MostHours)
			continue
		}
		spec.Limits = append(spec.Limits, budget.Limit{Resource: entry.key, Hours: resource.ToHours(entry.key, hours)})
	}
	if len(spec.Limits) == 0 && r.errors.count == before {
		r.errorf(f.line, "the budget limits nothing; give it hours, as in hours: {nvidia.com/gpu: 500}")
	}
	slices.SortFunc(spec.Limits, func(a, b budget.Limit) int { return strings.Compare(a.Resource, b.Resource) })
	return spec
}

func sameBudget(a, b *budget.Spec) bool {
	return a == b || a != nil && b != nil && a.Period == b.Period && slices.Equal(a.Limits, b.Limits)
}
