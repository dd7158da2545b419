package api

import (
	"fmt"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/api/scrape"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/reason"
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

func windowRemedy(w *reason.Window) string {
	text := fmt.Sprintf("It is tried again by %s, when the window ends, or when another node has room.", w.End.UTC().Format(time.RFC3339))
	if w.Open {
		return text
	}
	return text + " It may start there now if its allot.dev/max-runtime ends by " + w.Start.UTC().Format(time.RFC3339) + "."
}

func collectWindows(s *scrape.Scrape, m *view.Moment) {
	labels := []string{"window", "queue"}
	start := s.Gauge("allot_window_start_timestamp_seconds", "When a window has opened, or next opens.", labels...)
	end := s.Gauge("allot_window_end_timestamp_seconds", "When a window next ends.", labels...)
	nodes := s.Gauge("allot_window_nodes", "The nodes that a window sets aside.", labels...)
	others := s.Gauge("allot_window_other_pods", "The pods on a window's nodes that it is not for.", labels...)
	now := m.Time
	for _, w := range m.Windows(view.AllPools) {
		span := w.Next(now)
		if span.Over(now) {
			continue
		}
		start(float64(span.Start.Unix()), w.Name, w.Queue)
		end(float64(span.End.Unix()), w.Name, w.Queue)
		nodes(float64(w.Selected), w.Name, w.Queue)
		others(float64(w.Others), w.Name, w.Queue)
	}
}
