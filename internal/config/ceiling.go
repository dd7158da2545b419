package config

import (
	"fmt"

	"github.com/allot-scheduler/allot/internal/resource"
)

// measure is something that a queue can cap for its subtree: a resource or
// the number of applications, for everyone together or for one principal.
type measure struct {
	principal    principal // zero for the queue as a whole
	slot         slot
	applications bool // counted instead of the slot
}

// queueCap is a cap on a measure, and where it is set. The zero value is no cap.
type queueCap struct {
	value     int64
	queue     *draft
	line      int
	principal principal // as the limit names it, so maybe the wildcard
}

func (c queueCap) exceededBy(value int64) bool { return c.queue != nil && value > c.value }

// ownCap returns the cap that this queue alone puts on a measure.
func (q *draft) ownCap(m measure) queueCap {
	applications := q.applications
	named := principal{}
	if m.principal.kind != nil {
		var l *limit
		l, named = q.limits.of(m.principal)
		if l == nil {
			return queueCap{}
		}
		for _, s := range l.resources {
			if s.slot == m.slot {
				return queueCap{s.Amount, q, s.line, named}
			}
		}
		applications = l.applications
	} else if s, ok := q.max.absolute(m.slot); ok {
		return queueCap{s.Amount, q, s.line, named}
	}
	if m.applications && applications.value > 0 {
		return queueCap{applications.value, q, applications.line, named}
	}
	return queueCap{}
}

// ceiling is the tightest caps from root down to a queue. Each is worked out
// from the one above when it is first asked for, so a queue costs what it
// sets and not what its ancestors set. Nil is the ceiling above root.
type ceiling struct {
	above *ceiling
	queue *draft
	known map[measure]queueCap
}

// tightest returns the lowest cap on a measure; among equals, the nearest.
func (c *ceiling) tightest(m measure) queueCap {
	if c == nil {
		return queueCap{}
	}
	found, ok := c.known[m]
	if ok {
		return found
	}
	found = c.above.tightest(m)
	if own := c.queue.ownCap(m); own.queue != nil && !found.exceededBy(own.value) {
		found = own
	}
	if c.known == nil {
		c.known = map[measure]queueCap{}
	}
	c.known[m] = found
	return found
}

// describe writes a cap as the other side of a conflict.
func (c queueCap) describe(m measure) string {
	what := "max"
	switch {
	case c.principal.kind != nil:
		what = "limit"
	case m.applications:
		what = "maxapplications"
	}
	text := fmt.Sprintf("the %s of %s", what, m.amount(c.value))
	if c.principal.kind != nil {
		text += " for " + c.principal.String()
	}
	return fmt.Sprintf("%s on %s (line %d)", text, c.queue.path, c.line)
}

func (m measure) amount(value int64) string {
	return resource.Format(m.slot.resource, value)
}
