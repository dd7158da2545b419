package reclaim

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/timer"
)

// A search for victims that fails has looked at most pods of a pool, and may fail again and again. So what failures
// cost beyond a quick search is paid for with time. While they are in debt, each search is only quick. The leaves
// whose lines were cut short then take turns to have one thorough search.
const (
	timePerLook = 50 * time.Microsecond
	// credit is how far paidAt may be ahead of the clock, before the searches are in debt.
	credit = 10 * time.Second
)

// thorough paces those searches.
type thorough struct {
	paidAt time.Time // when the searches so far will have been paid for
	// leaves are in the order of their turns, and lines in that of theirs. Some lines may have ended.
	leaves []*queue.Queue
	lines  map[*queue.Queue][]*tries
	turn   *timer.Timer
}

// mayBeThorough reports whether a line's next search may be thorough.
func (c *Reclaimer) mayBeThorough(t *tries) bool {
	s := &c.thorough
	return t.hasTurn || len(s.leaves) == 0 && !s.paidAt.After(c.parts.Timers.Now().Add(credit))
}

// pay follows a search that has failed after some looks more than a quick one.
func (c *Reclaimer) pay(looks int) {
	s := &c.thorough
	if now := c.parts.Timers.Now(); s.paidAt.Before(now) {
		s.paidAt = now
	}
	s.paidAt = s.paidAt.Add(min(time.Duration(looks)*timePerLook, credit)) // No one search puts the others off for long.
}

// awaitTurn follows a search that was cut short.
func (c *Reclaimer) awaitTurn(t *tries) {
	s, leaf := &c.thorough, t.line.Request().Seat.Leaf
	if len(s.lines[leaf]) == 0 {
		s.leaves = append(s.leaves, leaf)
	}
	if !slices.Contains(s.lines[leaf], t) {
		s.lines[leaf] = append(s.lines[leaf], t)
	}
	c.nextTurn()
}

func (c *Reclaimer) nextTurn() {
	s := &c.thorough
	if len(s.leaves) > 0 && !s.turn.Pending() {
		const least = 10 * time.Millisecond // so that the last turn has been paid for by then
		s.turn = c.parts.Timers.After(max(s.paidAt.Sub(c.parts.Timers.Now())-credit, least), c.giveTurn)
	}
}

// giveTurn wakes the next line for a thorough search, if those so far are paid for.
func (c *Reclaimer) giveTurn() {
	s := &c.thorough
	defer c.nextTurn()
	if s.paidAt.After(c.parts.Timers.Now().Add(credit)) {
		return
	}
	leaf := s.leaves[0]
	s.leaves = s.leaves[1:]
	lines := slices.DeleteFunc(s.lines[leaf], func(t *tries) bool { return c.tries[t.line] != t })
	delete(s.lines, leaf)
	if len(lines) > 1 {
		s.lines[leaf] = lines[1:]
		s.leaves = append(s.leaves, leaf)
	}
	if len(lines) > 0 {
		t := lines[0]
		t.search = search{hasTurn: true, costly: t.costly}
		c.deferrals.resume(t)
		c.parts.Backlog.Wake(t.line)
	}
}
