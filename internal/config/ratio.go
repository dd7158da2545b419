package config

import (
	"fmt"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// mostPercent is what siblings' percentages may add up to. The slack lets
// three queues have 33.34% each.
const mostPercent = 100.05

// checkRatios checks the percentages and weights that divide a queue's guarantee.
func (r reader) checkRatios(q *draft) {
	if !q.spec.Parent {
		return
	}
	guaranteed := guaranteedSlots(q)
	if q.template != nil {
		r.warnOfEmptyRatios(q.template, q, guaranteed)
	}
	sums := map[slot]float64{}
	for _, child := range q.children {
		r.at(child.path).warnOfEmptyRatios(&child.terms, q, guaranteed)
		for _, s := range child.guaranteed.list {
			if s.Form == queue.Percent {
				sums[s.slot] += s.Ratio
			}
		}
	}
	// The allowance is for the rounding of the sum, so that exactly 100.05 passes.
	tooMuch := func(sum float64) bool { return sum > mostPercent+1e-9 }
	for _, at := range sortedSlots(sums) {
		sum := sums[at]
		if at.resource != everyResource {
			common := sums[slot{at.pool, everyResource}]
			if tooMuch(common) {
				continue // reported once, for every resource
			}
			sum += common
		}
		if tooMuch(sum) {
			r.errorf(q.line, "the children's guarantees%s add up to %.6g%%, above 100%%: %s", at.scope(), sum, percentagesIn(q, at))
		}
	}
}

// guaranteedSlots returns a test of whether a queue has some guarantee in a
// slot. For everyResource, any resource of the pool will do.
func guaranteedSlots(q *draft) func(slot) bool {
	pools := map[string]bool{}
	for _, s := range q.guaranteed.list {
		pools[s.pool] = pools[s.pool] || !s.zero()
	}
	return func(at slot) bool {
		if at.resource == everyResource {
			return q.depth == 1 || pools[at.pool]
		}
		own, _ := q.guaranteeIn(at)
		return q.depth == 1 || !own.zero()
	}
}

func (t *terms) guaranteeIn(at slot) (share, bool) {
	if s, ok := t.guaranteed.get(at); ok {
		return s, true
	}
	return t.guaranteed.get(slot{at.pool, everyResource})
}

func (r reader) warnOfEmptyRatios(t *terms, parent *draft, guaranteed func(slot) bool) {
	for _, s := range t.guaranteed.list {
		if s.Form == queue.Absolute || s.zero() || guaranteed(s.slot) {
			continue
		}
		unit := "%"
		if s.Form == queue.Weight {
			unit = "w"
		}
		r.warnf(s.line, "the guarantee of %g%s%s comes to nothing, because %s (line %d) has none to divide", s.Ratio, unit, s.scope(), parent.path, parent.line)
	}
}

func percentagesIn(q *draft, at slot) string {
	const shown = 5
	var parts []string
	count := 0
	for _, child := range q.children {
		if s, ok := child.guaranteeIn(at); ok && s.Form == queue.Percent {
			count++
			if count <= shown {
				parts = append(parts, fmt.Sprintf("%s has %g%% (line %d)", child.path, s.Ratio, s.line))
			}
		}
	}
	return someOf(parts, count)
}

// scope writes what a ratio is about, as " of vcore in the pool gpu".
func (at slot) scope() string {
	if at.resource == everyResource {
		return at.inPool()
	}
	return " of " + at.resource + at.inPool()
}
