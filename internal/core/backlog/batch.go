package backlog

import (
	"cmp"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// An application with more than fewShapes finds them by a map, and may not share their lines.
const fewShapes = 16

// shape is what makes pods alike to nodes and to quotas. Pods that wait with a
// gang have only its roster, its priority and how long it runs.
type shape struct {
	size                               *ledger.Size
	class                              ledger.Class
	maxRuntime                         time.Duration
	lengths                            ledger.Lengths
	terms                              place.Terms
	priority                           int32
	driver, neverPreempts, unevictable bool
	daemon, tenantDaemon               bool
}

func shapeOf(p *ledger.Pod, terms place.Terms) shape {
	if roster := terms.Roster; roster != nil {
		return shape{terms: place.Terms{Roster: roster}, priority: roster.Priority, maxRuntime: roster.MaxRuntime, lengths: p.App().Lengths()}
	}
	spec := p.Spec()
	return shape{
		size: p.Size(), class: spec.Class, maxRuntime: p.MaxRuntime(), lengths: p.App().Lengths(), terms: terms,
		priority: spec.Priority, driver: spec.Driver, neverPreempts: spec.NeverPreempts || spec.StandIn, unevictable: p.Unevictable(),
		daemon: spec.Daemon, tenantDaemon: spec.TenantDaemon,
	}
}

// Batch is the waiting pods of one application and shape.
type Batch struct {
	shape
	group   *group
	line    *Line
	waiters order.Tree[*waiter]
	count   int
	version uint64
	stale   bool

	inLine             int
	inGroup, inSharing int32
}

// Compare orders the batches of a line, which are all of different applications.
func (t *Batch) Compare(other *Batch) int { return t.group.key.Compare(&other.group.key) }

// Index implements order.Member.
func (t *Batch) Index() *int { return &t.inLine }

func indexInGroup(t *Batch) *int32   { return &t.inGroup }
func indexInSharing(t *Batch) *int32 { return &t.inSharing }

// App is the application that the pods are in.
func (t *Batch) App() *ledger.Application { return t.group.app }

// Line is nil once the batch has ended.
func (t *Batch) Line() *Line { return t.line }

// Len is the number of pods.
func (t *Batch) Len() int { return t.count }

// Version changes whenever a pod joins or leaves.
func (t *Batch) Version() uint64 { return t.version }

// Pods returns a new slice of the pods, oldest first.
func (t *Batch) Pods() []*ledger.Pod {
	pods := make([]*ledger.Pod, 0, t.count)
	t.waiters.Each(func(w *waiter) { pods = append(pods, w.pod) })
	return pods
}

// InOrder is negative if the pods of one batch go before those of another in the same leaf.
func InOrder(a, b *Batch) int {
	if a.group == b.group {
		return cmp.Or(cmp.Compare(b.priority, a.priority), a.waiters.First().Compare(b.waiters.First()))
	}
	x, y := a.group.key, b.group.key
	x.Recent = a.line.group.filed.Recent
	y.Recent = b.line.group.filed.Recent
	return x.Compare(&y)
}

func (b *Backlog) join(w *waiter, s shape) {
	g := b.groupOf(w.pod.App())
	t := g.batchOf(&s)
	if t == nil {
		t = &Batch{shape: s, group: g}
		g.add(t)
		b.staleGroup(g)
	}
	w.batch = t
	t.waiters.Put(&w.inBatch, w, w.lead(), &order.Summary{})
	t.count++
	t.version++
	if t.waiters.First() == w {
		b.staleBatch(t)
	}
	if t.line != nil {
		b.expect(w.pod, t.line)
	}
}

func (b *Backlog) staleBatch(t *Batch) {
	if !t.stale {
		t.stale = true
		b.stale.batches = append(b.stale.batches, t)
	}
}

// settleBatch keeps a batch in the line that it belongs to, or ends it if it is empty.
func (b *Backlog) settleBatch(t *Batch) {
	t.stale = false
	g := t.group
	if l := t.line; l != nil && (t.Len() == 0 || l.seat != g.seat || l.starts != g.starts) {
		l.remove(t)
		b.staleLine(l)
	}
	if t.Len() == 0 {
		g.remove(t)
		if len(g.batches) == 0 {
			g.reminder.Stop()
			delete(b.groups, g.app)
		}
		return
	}
	if t.line == nil {
		b.lineFor(t).add(t)
		b.expectAll(t)
	}
	if t.line.batches[0] == t {
		b.staleLine(t.line)
	}
}
