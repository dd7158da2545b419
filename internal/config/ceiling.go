package config

import (
	"fmt"

	"github.com/allot-scheduler/allot/internal/resource"
)

// measure is something that a queue can cap for its subtree: a resource or
// the number of applications, for everyone together or for one holder.
type measure struct {
	holder       holder // zero for the queue as a whole
	slot         slot
	applications bool // counted instead of the slot
}

// bound is a cap on a measure, and where it is set. The zero value is no cap.
type bound struct {
	value  int64
	queue  *draft
	line   int
	holder holder // as the limit names it, so maybe the wildcard
}

func (b bound) exceededBy(value int64) bool { return b.queue != nil && value > b.value }

// bound returns the cap that this queue alone puts on a measure.
func (q *draft) bound(m measure) bound {
	applications := q.applications
	named := holder{}
	if m.holder.kind != nil {
		var l *limit
		l, named = q.limits.of(m.holder)
		if l == nil {
			return bound{}
		}
		for _, s := range l.resources {
			if s.slot == m.slot {
				return bound{s.Amount, q, s.line, named}
			}
		}
		applications = l.applications
	} else if s, ok := q.max.absolute(m.slot); ok {
		return bound{s.Amount, q, s.line, named}
	}
	if m.applications && applications.value > 0 {
		return bound{applications.value, q, applications.line, named}
	}
	return bound{}
}

// ceiling is the tightest bounds from root down to a queue. Each is worked out
// from the one above when it is first asked for, so a queue costs what it
// sets and not what its ancestors set. Nil is the ceiling above root.
type ceiling struct {
	above *ceiling
	queue *draft
	known map[measure]bound
}

// tightest returns the lowest bound on a measure; among equals, the nearest.
func (c *ceiling) tightest(m measure) bound {
	if c == nil {
		return bound{}
	}
	b, ok := c.known[m]
	if ok {
		return b
	}
	b = c.above.tightest(m)
	if own := c.queue.bound(m); own.queue != nil && !b.exceededBy(own.value) {
		b = own
	}
	if c.known == nil {
		c.known = map[measure]bound{}
	}
	c.known[m] = b
	return b
}

// describe writes a bound as the other side of a conflict.
func (b bound) describe(m measure) string {
	what := "max"
	switch {
	case b.holder.kind != nil:
		what = "limit"
	case m.applications:
		what = "maxapplications"
	}
	text := fmt.Sprintf("the %s of %s", what, m.amount(b.value))
	if b.holder.kind != nil {
		text += " for " + b.holder.String()
	}
	return fmt.Sprintf("%s on %s (line %d)", text, b.queue.path, b.line)
}

func (m measure) amount(value int64) string {
	return resource.Format(m.slot.resource, value)
}
