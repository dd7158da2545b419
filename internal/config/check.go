package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// check compares each queue of a subtree with its ancestors and descendants.
// It carries the tightest caps down, and returns the absolute guarantees
// of the subtree, which the queues above it must cover.
func (r reader) check(q *draft, above *ceiling) guarantees {
	r = r.at(q.path)
	r.checkMax(q, above)
	r.checkApplications(q, above)
	for _, l := range q.limits.list {
		r.checkLimit(l, q, above)
	}
	own := guaranteesOf(q, &q.terms)
	own.checkOwnMax(&q.terms, r.errorf, "")
	if q.template != nil {
		guaranteesOf(q, q.template).checkOwnMax(q.template, r.warnf, "in childtemplate, ")
	}
	r.checkRatios(q)
	r.warnOfNothingToLend(q)
	if len(q.children) == 0 {
		return own
	}

	here := &ceiling{above: above, queue: q}
	below := guarantees{}
	for _, child := range q.children {
		for at, c := range r.check(child, here) {
			below.add(at, c)
		}
	}
	r.checkGuarantees(q, here, below)
	maps.Copy(below, own)
	return below
}

func (r reader) checkMax(q *draft, above *ceiling) {
	for _, s := range q.max.list {
		if s.Form != queue.Absolute {
			continue
		}
		m := measure{slot: s.slot}
		total := measure{slot: slot{allPools, s.resource}}
		for _, most := range []queueCap{above.tightest(m), above.tightest(total), q.ownCap(total)} {
			if most.exceededBy(s.Amount) {
				r.errorf(s.line, "max %s is above %s", s.describe(s.Amount), most.describe(m))
				break
			}
		}
	}
}

// warnOfNothingToLend passes over templates, whose queues may get a guarantee from their namespace.
func (r reader) warnOfNothingToLend(q *draft) {
	if len(q.lendable.list) == 0 {
		return
	}
	guaranteed := guaranteedSlots(q)
	for _, s := range q.lendable.list {
		if !guaranteed(s.slot) {
			r.warnf(s.line, "lendable has no effect, because this queue has no guarantee%s", s.scope())
		}
	}
}

func (r reader) checkApplications(q *draft, above *ceiling) {
	if above == nil || q.applications.bad {
		return
	}
	m := measure{applications: true}
	own := q.applications
	if parent := above.queue.ownCap(m); own.value == 0 && parent.queue != nil {
		r.errorf(q.line, "maxapplications must be set, at or below %s", parent.describe(m))
	} else if most := above.tightest(m); most.exceededBy(own.value) {
		r.errorf(own.line, "maxapplications %d is above %s", own.value, most.describe(m))
	}
}

// checkLimit compares a limit with its own queue, and with the limits that
// govern each of its principals further up.
func (r reader) checkLimit(l *limit, q *draft, above *ceiling) {
	if m := (measure{applications: true}); q.ownCap(m).exceededBy(l.MaxApplications) {
		r.errorf(l.applications.line, "the limit's maxapplications %d is above %s", l.MaxApplications, q.ownCap(m).describe(m))
	}
	for _, s := range l.resources {
		if m := (measure{slot: s.slot}); q.ownCap(m).exceededBy(s.Amount) {
			r.errorf(s.line, "the limit's maxresources %s is above %s", s.describe(s.Amount), q.ownCap(m).describe(m))
		}
	}
	for _, who := range l.principals {
		m := measure{principal: who, applications: true}
		switch most := above.tightest(m); {
		case most.queue == nil || l.applications.bad:
		case l.MaxApplications == 0:
			r.errorf(l.line, "maxapplications for %s must be set, at or below %s", who, most.describe(m))
		case most.exceededBy(l.MaxApplications):
			r.errorf(l.applications.line, "maxapplications %d for %s is above %s", l.MaxApplications, who, most.describe(m))
		}
		for _, s := range l.resources {
			m := measure{principal: who, slot: s.slot}
			if most := above.tightest(m); most.exceededBy(s.Amount) {
				r.errorf(s.line, "maxresources %s for %s is above %s", s.describe(s.Amount), who, most.describe(m))
			}
		}
	}
}

// guaranteeSum is a sum of absolute guarantees.
type guaranteeSum struct {
	amount int64
	count  int
	parts  []queueCap // the first few, for messages
}

func (c guaranteeSum) plus(other guaranteeSum) guaranteeSum {
	const shown = 3
	if c.count == 0 {
		return other
	}
	c.amount += min(other.amount, math.MaxInt64-c.amount)
	c.count += other.count
	c.parts = append(slices.Clip(c.parts), other.parts[:min(len(other.parts), shown-len(c.parts))]...)
	return c
}

type guarantees map[slot]guaranteeSum

func guaranteesOf(q *draft, t *terms) guarantees {
	sums := guarantees{}
	for _, s := range t.guaranteed.list {
		if s.Form == queue.Absolute {
			sums[s.slot] = guaranteeSum{s.Amount, 1, []queueCap{{value: s.Amount, queue: q, line: s.line}}}
		}
	}
	return sums
}

func (sums guarantees) add(at slot, c guaranteeSum) { sums[at] = sums[at].plus(c) }

// withTotals returns the sums in each pool and over all pools, and their order.
func (sums guarantees) withTotals() (guarantees, []slot) {
	all := maps.Clone(sums)
	slots := sortedSlots(sums)
	for _, at := range slots {
		total := slot{allPools, at.resource}
		if _, ok := all[total]; !ok {
			slots = append(slots, total)
		}
		all.add(total, sums[at])
	}
	return all, slots
}

func sortedSlots[T any](m map[slot]T) []slot {
	return slices.SortedFunc(maps.Keys(m), func(a, b slot) int {
		return cmp.Or(strings.Compare(a.resource, b.resource), strings.Compare(a.pool, b.pool))
	})
}

// checkOwnMax compares the guarantees of a queue or template with its own max.
func (sums guarantees) checkOwnMax(t *terms, report func(int, string, ...any), prefix string) {
	for _, most := range t.max.list {
		if most.Form != queue.Absolute {
			continue
		}
		c := sums[most.slot]
		for _, s := range t.guaranteed.list {
			if most.pool == allPools && s.resource == most.resource {
				c = c.plus(sums[s.slot])
			}
		}
		if c.amount > most.Amount {
			report(c.parts[0].line, "%sguaranteed %s%s is above its own max of %s (line %d)",
				prefix, most.describe(c.amount), overPools(c), resource.Format(most.resource, most.Amount), most.line)
		}
	}
}

func overPools(c guaranteeSum) string {
	if c.count > 1 {
		return " over all pools"
	}
	return ""
}

// checkGuarantees compares the guarantees below a queue with its guarantee and
// with the tightest max. It removes what it refuses, so that the queues above
// do not report it again.
func (r reader) checkGuarantees(q *draft, here *ceiling, below guarantees) {
	if len(below) == 0 {
		return
	}
	all, slots := below.withTotals()
	refused := map[string]bool{}
	for _, at := range slots {
		c := all[at]
		m := measure{slot: at}
		if at.pool == allPools && refused[at.resource] {
			continue
		}
		if own, ok := q.guaranteed.absolute(at); ok && c.amount > own.Amount {
			r.errorf(own.line, "the guarantees below add up to %s, above this queue's guarantee of %s: %s", at.describe(c.amount), m.amount(own.Amount), c.describe(m))
		} else if most := here.tightest(m); most.exceededBy(c.amount) {
			r.errorf(q.line, "the guarantees below add up to %s, above %s: %s", at.describe(c.amount), most.describe(m), c.describe(m))
		} else {
			continue
		}
		refused[at.resource] = true
	}
	maps.DeleteFunc(below, func(at slot, _ guaranteeSum) bool { return refused[at.resource] })
}

func (c guaranteeSum) describe(m measure) string {
	var parts []string
	for _, part := range c.parts {
		parts = append(parts, fmt.Sprintf("%s has %s (line %d)", part.queue.path, m.amount(part.value), part.line))
	}
	return someOf(parts, c.count)
}

// someOf lists the first few of a number of things.
func someOf(first []string, count int) string {
	text := strings.Join(first, ", ")
	if more := count - len(first); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// describe writes an amount in a slot, as "vcore 4" or "vcore 4 in the pool gpu".
func (at slot) describe(amount int64) string {
	return at.resource + " " + resource.Format(at.resource, amount) + at.inPool()
}

func (at slot) inPool() string {
	if at.pool == allPools || at.pool == queue.DefaultPool {
		return ""
	}
	return " in the pool " + at.pool
}
