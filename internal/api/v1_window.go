package api

import (
	"slices"
	"time"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/view"
)

// listWindows names no node and no pod, so every caller may see all.
func (c *call) listWindows() (any, error) {
	pool, err := c.chosenPool()
	if err != nil {
		return nil, err
	}
	now := c.Moment.Time
	windows := slices.Clone(c.Moment.Windows(pool))
	slices.SortStableFunc(windows, func(a, b view.Window) int {
		x, y := a.Next(now), b.Next(now)
		if x.Over(now) != y.Over(now) {
			return y.End.Compare(x.End)
		}
		return x.Start.Compare(y.Start)
	})
	var list v1.WindowList
	list.Paging, list.Items, err = page(c, windows, func(w view.Window) v1.Window { return windowOf(w, w.Next(now), now) })
	return list, err
}

func windowOf(w view.Window, span window.Span, now time.Time) v1.Window {
	shown := v1.Window{
		Name: w.Name, Queue: w.Queue, Drains: span.Start.Add(-w.Lead).UTC(), Start: span.Start.UTC(), End: span.End.UTC(),
		Weekly: w.Weekly != nil, Evicts: w.Evict, Nodes: w.Selected, Others: w.Others,
	}
	switch {
	case span.Over(now):
		shown.State = "Over"
	case span.Has(now):
		shown.State = "Open"
	case now.Before(shown.Drains):
		shown.State = "Planned"
	default:
		shown.State = "Draining"
	}
	return shown
}
