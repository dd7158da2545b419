package explain

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Autoscalers buy nodes for the pods that are marked with reason.NoRoom. Pods that lack
// only nodes are marked in the order in which they would start, for as long as their sum fits
// every absolute max and limit. The rest are told of the quota that they would meet.

// want is a batch that more nodes in a pool would help.
type want struct {
	batch   *backlog.Batch
	request *place.Request
	pool    int
	why     *reason.Reason
	marked  int
}

// outdated reports that the batch's line has moved on since it was diagnosed.
func (w want) outdated() bool {
	l := w.batch.Line()
	return l == nil || l.Request() != w.request || w.marked >= w.batch.Len()
}

// wanting is a queue with wants, as it would stand if the pods marked so far ran.
type wanting struct {
	queue    *queue.Queue
	parent   *wanting
	children order.Heap[*wanting] // that have wants
	lines    []*backlog.Line      // that are yet to be diagnosed
	wants    []want
	used     resource.Vector
	key      order.Key
	marked   int
	index    int
}

// Compare has equals take turns, as all queues are in a cluster with no nodes.
func (w *wanting) Compare(other *wanting) int {
	if w.key.Rank == other.key.Rank && w.marked != other.marked {
		return w.marked - other.marked
	}
	return w.key.Compare(&other.key)
}

func (w *wanting) Index() *int { return &w.index }

func (w *wanting) done() bool { return len(w.children)+len(w.wants) == 0 }

// gather returns the queue of a branch, and lists the lines of the leaves below it.
func (p *pass) gather(br *backlog.Branch) *wanting {
	w := &wanting{queue: br.Queue(), key: br.Key(), used: slices.Clone(br.Queue().Usage.Total(queue.Used))}
	br.EachChild(func(child *backlog.Branch) { p.gather(child).parent = w })
	br.EachLine(func(l *backlog.Line) { w.lines = append(w.lines, l) })
	if len(w.lines) > 0 {
		p.leaves = append(p.leaves, w)
	}
	return w
}

// diagnoseNext sees to the next line of the first leaf. After its last, the leaf's wants await their marks.
func (p *pass) diagnoseNext() {
	w := p.leaves[0]
	if len(w.lines) > 0 {
		p.diagnoseLine(w, w.lines[0])
		w.lines = w.lines[1:]
		return
	}
	p.leaves = p.leaves[1:]
	w.wants = slices.DeleteFunc(w.wants, want.outdated)
	slices.SortFunc(w.wants, func(a, b want) int { return backlog.InOrder(a.batch, b.batch) })
	for joins := len(w.wants) > 0; joins && w.parent != nil; w = w.parent {
		joins = w.parent.done()
		w.parent.children.Add(w)
	}
}

// diagnoseLine reports a line that nodes would not help, or else adds its wants to its leaf.
func (p *pass) diagnoseLine(leaf *wanting, l *backlog.Line) {
	why, pool := p.diagnose(l)
	if why == nil {
		return
	}
	for _, t := range l.Batches() {
		why := why
		if why.Kind == reason.NoRoom && !why.Start.IsZero() && t.App() != l.Request().First.App() {
			why = new(*why)
			why.Start = time.Time{} // It is promised to the first alone.
		}
		if why.Kind == reason.NoRoom {
			leaf.wants = append(leaf.wants, want{batch: t, request: l.Request(), pool: pool, why: why})
		} else {
			p.report(t, report{rest: why})
		}
	}
}

// markFirst marks some pods of the first want below a queue, and returns their size and number.
func (p *pass) markFirst(w *wanting) (resource.Vector, int) {
	if len(w.wants) > 0 {
		first := &w.wants[0]
		marked, done := p.markSome(first)
		if done {
			w.wants = w.wants[1:]
		}
		return first.request.Ask.Request, marked
	}
	child := w.children[0]
	request, marked := p.markFirst(child)
	if child.done() {
		w.children.Remove(child)
		return request, marked
	}
	child.used.AddTimes(request, marked)
	child.key.Rank = child.queue.Rank(child.used)
	child.marked += marked
	w.children.Fix(child)
	return request, marked
}

// markSome gives a want one turn. It returns how many pods or gangs it has marked, and whether that was its last.
func (p *pass) markSome(w *want) (marked int, done bool) {
	if w.outdated() {
		return 0, true
	}
	// A gang is marked whole or not at all. Other turns grow longer as they go on, which
	// keeps a large batch cheap and its share right to a few parts in a hundred.
	isGang := w.request.Roster != nil
	turn := min(w.batch.Len()-w.marked, 1+w.marked/16)
	app := w.batch.App()
	ask := w.request.Ask
	ask.Starts = ask.Starts && !p.counted[app]
	marked, rest := p.projection.Admit(w.request.Seat, w.pool, &ask, turn)
	if marked > 0 {
		p.counted[app] = true
	}
	w.marked += marked
	switch {
	case isGang && marked > 0:
		w.marked = w.batch.Len()
	case isGang:
		rest.Members = w.why.Members
	}
	done = rest != nil || w.marked == w.batch.Len()
	if done {
		p.report(w.batch, report{marked: w.marked, oldest: w.why, rest: rest})
		p.findHidden(w)
	}
	return marked, done
}
