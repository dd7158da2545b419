package reclaim

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/timer"
	"github.com/allot-scheduler/allot/internal/core/window"
)

// windows is what is to be looked at for the sake of open windows.
type windows struct {
	opening *timer.Timer // for the next window to open
	// swept is set once all nodes have been looked at, since the last reload and the last window to open.
	swept bool
	// anyOpen is set if one was open then. Stale are the nodes that have changed since, or have a new pod.
	anyOpen bool
	stale   []*node.Node
}

// followWindows notes a pod that is found running where a window is open: its bind was under way, or it has been moved to another queue.
func (c *Reclaimer) followWindows(change *ledger.Change) {
	p, from := change.Pod, &change.From
	if !c.windows.anyOpen || p.State() != ledger.Running || from.State == ledger.Running && from.Seat == p.Seat() {
		return
	}
	if n := p.Node(); n.Spec != nil && p.Seat() != nil && c.parts.Placer.Shuts(p, n) {
		c.windows.note(n)
	}
}

func (w *windows) note(n *node.Node) {
	if w.anyOpen {
		w.stale = append(w.stale, n)
	}
}

// WindowsDue reports whether ReviewWindows has work.
func (c *Reclaimer) WindowsDue() bool {
	w, placer := &c.windows, c.parts.Placer
	return !placer.Timetable().Empty() && (!w.swept || len(w.stale) > 0 || placer.AnyLapsed())
}

// ReviewWindows has the lines tried again whose bars have changed, and clears the nodes of open windows. The backlog must be settled.
func (c *Reclaimer) ReviewWindows() {
	c.rebar()
	w := &c.windows
	nodes := w.stale
	w.stale = nil
	if !w.swept {
		w.swept = true
		c.awaitOpening()
		nodes = slices.Collect(c.parts.Ledger.Nodes().All())
	}
	if len(nodes) == 0 {
		return
	}
	for _, n := range nodes {
		c.parts.Gangs.CheckHolds(n)
	}
	now := c.parts.Timers.Now()
	for _, spec := range c.evicting() {
		if span := spec.Next(now); span.Has(now) {
			c.clearFor(spec, span, nodes)
		}
	}
}

func (c *Reclaimer) rebar() {
	parts := &c.parts
	for _, r := range parts.Placer.TakeLapsed() {
		line := parts.Backlog.LineOf(r.First)
		if line == nil || line.Request() != r || !parts.Placer.Rebar(r) {
			continue
		}
		parts.Reservations.Rebarred(r)
		c.Forget(line)
		parts.Backlog.Advance(line)
	}
}

// awaitOpening has all nodes looked at when the next window opens.
func (c *Reclaimer) awaitOpening() {
	w, timers := &c.windows, c.parts.Timers
	now := timers.Now()
	w.opening.Stop()
	w.anyOpen = false
	for spec, span := range c.parts.Placer.Timetable().Coming(now) {
		w.anyOpen = w.anyOpen || span.Has(now)
		if span.Has(now) {
			span = spec.Next(span.End)
		}
		if span.Start.After(now) {
			w.opening = timers.NoLaterThan(w.opening, span.Start, func() { w.swept = false })
		}
	}
}

// evicting returns the windows that evict, and are not over.
func (c *Reclaimer) evicting() []*window.Spec {
	var specs []*window.Spec
	for spec := range c.parts.Placer.Timetable().Coming(c.parts.Timers.Now()) {
		if spec.Evict {
			specs = append(specs, spec)
		}
	}
	return specs
}

// inTheWayOf returns the running pods on some nodes that a window would evict.
func (c *Reclaimer) inTheWayOf(spec *window.Spec, nodes []*node.Node) []*ledger.Pod {
	var pods []*ledger.Pod
	for _, n := range nodes {
		if n.Spec == nil || !spec.Selects(n.Spec) {
			continue
		}
		for _, p := range c.parts.Ledger.On(n) {
			if p.State() == ledger.Running && c.parts.Evictor.Evictable(p) && !spec.IsFor(p.Seat().Leaf.Path) {
				pods = append(pods, p)
			}
		}
	}
	return pods
}

// clearFor evicts others' pods from those of some nodes that are an open window's, each with the gang that goes with it.
func (c *Reclaimer) clearFor(spec *window.Spec, span window.Span, nodes []*node.Node) {
	selection := c.parts.Evictor.Select(evict.ForWindow)
	chosen := map[*ledger.Pod]bool{}
	var victims []*ledger.Pod
	for _, p := range c.inTheWayOf(spec, nodes) {
		if chosen[p] {
			continue
		}
		together := []*ledger.Pod{p}
		if g := selection.Company(p); g != nil {
			together = selection.Rest(g)
		}
		for _, member := range together {
			if !chosen[member] && selection.Evictable(member) {
				chosen[member] = true
				selection.Count(member, 1)
				victims = append(victims, member)
			}
		}
	}
	told := &reason.Window{Name: spec.Name, Queue: spec.Queue, Start: span.Start, End: span.End, Open: true}
	c.parts.Evictor.End(&reason.Reason{Kind: reason.WindowOpened, Window: told}, victims...)
	c.parts.Ledger.Publish() // The next window's victims depend on what gangs have lost here.
}

// AwaitsWindow reports whether a window may let waiting work start: by its end, or by evicting when it opens. It may look at every pod.
func (c *Reclaimer) AwaitsWindow() bool {
	if c.parts.Placer.AnyBarred() {
		return true
	}
	return !c.parts.Evictor.ObservesOnly() && slices.ContainsFunc(c.evicting(), func(spec *window.Spec) bool {
		return len(c.inTheWayOf(spec, slices.Collect(c.parts.Ledger.Nodes().All()))) > 0
	})
}
