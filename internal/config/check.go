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
// It carries the tightest bounds down, and returns the absolute guarantees
// that the subtree claims from the queues above it.
func (r reader) check(q *draft, above *ceiling) claims {
	r = r.at(q.path)
	r.checkMax(q, above)
	r.checkApplications(q, above)
	for _, l := range q.limits.list {
		r.checkLimit(l, q, above)
	}
	own := claimsOf(q, &q.terms)
	own.checkOwnMax(&q.terms, r.errorf, "")
	if q.template != nil {
		claimsOf(q, q.template).checkOwnMax(q.template, r.warnf, "in childtemplate, ")
	}
	r.checkRatios(q)
	if len(q.children) == 0 {
		return own
	}

	here := &ceiling{above: above, queue: q}
	below := claims{}
	for _, child := range q.children {
		for at, c := range r.check(child, here) {
			below.add(at, c)
		}
	}
	r.checkClaims(q, here, below)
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
		for _, b := range []bound{above.tightest(m), above.tightest(total), q.bound(total)} {
			if b.exceededBy(s.Amount) {
				r.errorf(s.line, "max %s is above %s", s.describe(s.Amount), b.describe(m))
				break
			}
		}
	}
}

func (r reader) checkApplications(q *draft, above *ceiling) {
	if above == nil || q.applications.bad {
		return
	}
	m := measure{applications: true}
	own := q.applications
	if parent := above.queue.bound(m); own.value == 0 && parent.queue != nil {
		r.errorf(q.line, "maxapplications must be set, at or below %s", parent.describe(m))
	} else if b := above.tightest(m); b.exceededBy(own.value) {
		r.errorf(own.line, "maxapplications %d is above %s", own.value, b.describe(m))
	}
}

// checkLimit compares a limit with its own queue, and with the limits that
// govern each of its holders further up.
func (r reader) checkLimit(l *limit, q *draft, above *ceiling) {
	if m := (measure{applications: true}); q.bound(m).exceededBy(l.MaxApplications) {
		r.errorf(l.applications.line, "the limit's maxapplications %d is above %s", l.MaxApplications, q.bound(m).describe(m))
	}
	for _, s := range l.resources {
		if m := (measure{slot: s.slot}); q.bound(m).exceededBy(s.Amount) {
			r.errorf(s.line, "the limit's maxresources %s is above %s", s.describe(s.Amount), q.bound(m).describe(m))
		}
	}
	for _, h := range l.holders {
		m := measure{holder: h, applications: true}
		switch b := above.tightest(m); {
		case b.queue == nil || l.applications.bad:
		case l.MaxApplications == 0:
			r.errorf(l.line, "maxapplications for %s must be set, at or below %s", h, b.describe(m))
		case b.exceededBy(l.MaxApplications):
			r.errorf(l.applications.line, "maxapplications %d for %s is above %s", l.MaxApplications, h, b.describe(m))
		}
		for _, s := range l.resources {
			m := measure{holder: h, slot: s.slot}
			if b := above.tightest(m); b.exceededBy(s.Amount) {
				r.errorf(s.line, "maxresources %s for %s is above %s", s.describe(s.Amount), h, b.describe(m))
			}
		}
	}
}

// claim is a sum of absolute guarantees.
type claim struct {
	amount int64
	count  int
	parts  []bound // the first few, for messages
}

func (c claim) plus(other claim) claim {
	const shown = 3
	if c.count == 0 {
		return other
	}
	c.amount += min(other.amount, math.MaxInt64-c.amount)
	c.count += other.count
	c.parts = append(slices.Clip(c.parts), other.parts[:min(len(other.parts), shown-len(c.parts))]...)
	return c
}

type claims map[slot]claim

func claimsOf(q *draft, t *terms) claims {
	cs := claims{}
	for _, s := range t.guaranteed.list {
		if s.Form == queue.Absolute {
			cs[s.slot] = claim{s.Amount, 1, []bound{{value: s.Amount, queue: q, line: s.line}}}
		}
	}
	return cs
}

func (cs claims) add(at slot, c claim) { cs[at] = cs[at].plus(c) }

// withTotals returns the claims in each pool and over all pools, and their order.
func (cs claims) withTotals() (claims, []slot) {
	all := maps.Clone(cs)
	slots := sortedSlots(cs)
	for _, at := range slots {
		total := slot{allPools, at.resource}
		if _, ok := all[total]; !ok {
			slots = append(slots, total)
		}
		all.add(total, cs[at])
	}
	return all, slots
}

func sortedSlots[T any](m map[slot]T) []slot {
	return slices.SortedFunc(maps.Keys(m), func(a, b slot) int {
		return cmp.Or(strings.Compare(a.resource, b.resource), strings.Compare(a.pool, b.pool))
	})
}

// checkOwnMax compares the guarantees of a queue or template with its own max.
func (cs claims) checkOwnMax(t *terms, report func(int, string, ...any), prefix string) {
	for _, most := range t.max.list {
		if most.Form != queue.Absolute {
			continue
		}
		c := cs[most.slot]
		for _, s := range t.guaranteed.list {
			if most.pool == allPools && s.resource == most.resource {
				c = c.plus(cs[s.slot])
			}
		}
		if c.amount > most.Amount {
			report(c.parts[0].line, "%sguaranteed %s%s is above its own max of %s (line %d)",
				prefix, most.describe(c.amount), overPools(c), resource.Format(most.resource, most.Amount), most.line)
		}
	}
}

func overPools(c claim) string {
	if c.count > 1 {
		return " over all pools"
	}
	return ""
}

// checkClaims compares the guarantees below a queue with its guarantee and
// with the tightest max. It removes what it refuses, so that the queues above
// do not report it again.
func (r reader) checkClaims(q *draft, here *ceiling, below claims) {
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
		} else if b := here.tightest(m); b.exceededBy(c.amount) {
			r.errorf(q.line, "the guarantees below add up to %s, above %s: %s", at.describe(c.amount), b.describe(m), c.describe(m))
		} else {
			continue
		}
		refused[at.resource] = true
	}
	maps.DeleteFunc(below, func(at slot, _ claim) bool { return refused[at.resource] })
}

func (c claim) describe(m measure) string {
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
