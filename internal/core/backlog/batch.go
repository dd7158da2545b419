package backlog

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// An application with more than fewShapes finds them by a map, and may not share their lines.
const fewShapes = 16

// shape is what makes pods alike to nodes and to quotas.
type shape struct {
	size  *ledger.Size
	class ledger.Class
	bound time.Duration
	// roster is set for all that wait with a gang, and then nothing else is but its priority and bound.
	roster                       *ledger.Roster
	domain                       *ledger.Domain
	priority                     int32
	driver, daemon, meek, urgent bool
}

func shapeOf(p *ledger.Pod) shape {
	spec := p.Spec
	s := shape{size: p.Size, class: spec.Class, bound: spec.Bound, priority: spec.Priority, driver: spec.Driver, daemon: spec.Daemon, meek: spec.Meek}
	if part := p.Part; part != nil {
		if roster := part.Gang.Roster; roster != nil {
			return shape{roster: roster, priority: roster.Priority, bound: roster.Bound}
		}
		s.domain, s.urgent = part.Gang.Domain, part.Urgent
	}
	return s
}

// batch is the pods of one application and shape.
type batch struct {
	group *group
	line  *Line
	pods  roll
	stale bool
	// untold is set if its pods have changed since Explain last saw it.
	untold             bool
	inGroup, inSharing int32
	position           int
	shape

	// What Explain last said: the first marked pods were told one thing, the rest another.
	marked      int
	first, rest *reason.Reason
	pool        int
}

// Compare orders the batches of a line, which are all of different applications.
func (t *batch) Compare(other *batch) int { return t.group.key.Compare(&other.group.key) }
func (t *batch) Position() *int           { return &t.position }

func placeInGroup(t *batch) *int32   { return &t.inGroup }
func placeInSharing(t *batch) *int32 { return &t.inSharing }

func (b *Backlog) join(p *ledger.Pod) {
	g, ok := p.App.Backlog.(*group)
	if !ok {
		g = &group{app: p.App, key: order.Key{Name: p.App.Name}}
		p.App.Backlog = g
	}
	shape := shapeOf(p)
	t := g.batchOf(&shape)
	if t == nil {
		t = &batch{shape: shape, group: g}
		g.add(t)
		b.staleGroup(g)
	}
	if l := t.line; l != nil && l.pool >= 0 && l.pool != p.Pool {
		defer b.ledger.Expect(p, l.pool)
	}
	if p.Backlog, t.untold = t, true; t.pods.add(p) {
		b.staleBatch(t)
	}
}

func (g *group) batchOf(s *shape) *batch {
	if g.byShape != nil {
		return g.byShape[*s]
	}
	for i := len(g.batches) - 1; i >= 0; i-- {
		if t := g.batches[i]; t.size == s.size && t.shape == *s {
			return t
		}
	}
	return nil
}

func (g *group) add(t *batch) {
	if g.batches.Add(t, placeInGroup); g.byShape != nil {
		g.byShape[t.shape] = t
	} else if len(g.batches) > fewShapes {
		g.byShape = make(map[shape]*batch, 4*fewShapes)
		for _, t := range g.batches {
			g.byShape[t.shape] = t
		}
	}
}

func (b *Backlog) staleBatch(t *batch) {
	if !t.stale {
		t.stale, b.stale.batches = true, append(b.stale.batches, t)
	}
}

func (b *Backlog) settleBatch(t *batch) {
	t.stale = false
	g := t.group
	if l := t.line; l != nil && (t.pods.count == 0 || l.seat != g.seat || l.starts != g.starts) {
		l.remove(t)
		b.staleLine(l)
	}
	if t.pods.count == 0 {
		if g.byShape != nil {
			delete(g.byShape, t.shape)
		}
		if g.batches.Remove(t, placeInGroup); len(g.batches) == 0 {
			g.app.Backlog = nil
		}
		return
	}
	if t.pods.settle(); t.line == nil {
		b.lineFor(t).add(t)
		b.expectAll(t)
	}
	if t.position == 0 {
		b.staleLine(t.line)
	}
}
