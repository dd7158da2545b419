package view

import (
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Figures are the sums over some pods. Applications, queues, users, nodes and pools all get theirs from here.
type Figures struct {
	// Used is all room that is taken. Held, Promised and Leaving are parts of it that do not overlap.
	Used, Held, Promised, Leaving resource.List
	// Unevictable is a part of Used too.
	Unevictable resource.List
	// Pending is what the pods ask for that have no room.
	Pending resource.List
	// Every pod counts in one of these. One that is promised room waits, and one that is leaving is placed.
	WaitingPods, HeldPods, PlacedPods int
}

func (f *Figures) count(p *inspect.Pod) {
	request := p.Size.List
	switch {
	case p.Waits():
		f.WaitingPods += p.Count()
	case p.State == ledger.Held:
		f.HeldPods++
	default:
		f.PlacedPods++
	}
	switch {
	case p.State == ledger.Waiting:
		f.Pending.Add(request, int64(p.Count()))
		return
	case p.Promised():
		f.Promised.Add(request, 1)
	case p.State == ledger.Held:
		f.Held.Add(request, 1)
	case p.State == ledger.Leaving:
		f.Leaving.Add(request, 1)
	}
	f.Used.Add(request, 1)
	if p.Unevictable {
		f.Unevictable.Add(request, 1)
	}
}

func (f *Figures) add(other Figures) {
	f.Used.Add(other.Used, 1)
	f.Held.Add(other.Held, 1)
	f.Promised.Add(other.Promised, 1)
	f.Leaving.Add(other.Leaving, 1)
	f.Unevictable.Add(other.Unevictable, 1)
	f.Pending.Add(other.Pending, 1)
	f.WaitingPods += other.WaitingPods
	f.HeldPods += other.HeldPods
	f.PlacedPods += other.PlacedPods
}

// FiguresOfPods adds up some pods.
func FiguresOfPods(pods []*inspect.Pod) (f Figures) {
	for _, p := range pods {
		f.count(p)
	}
	return f
}

// FiguresOf adds up what some applications have in a pool.
func FiguresOf(apps []*Application, pool int) (f Figures) {
	for _, app := range apps {
		f.add(app.In(pool))
	}
	return f
}
