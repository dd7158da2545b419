package reason

import (
	"fmt"
	"time"
)

// Window is one time for which nodes are set aside.
type Window struct {
	Name       string
	Queue      string // that it is for; empty for maintenance
	Start, End time.Time
	Open       bool
}

func sameWindow(a, b *Window) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Name == b.Name && a.Queue == b.Queue && a.Start.Equal(b.Start) && a.End.Equal(b.End) && a.Open == b.Open
}

func (w *Window) purpose() string {
	if w.Queue == "" {
		return "maintenance"
	}
	return "queue " + w.Queue
}

func (w *Window) waiting() string {
	start := w.Start.UTC().Format(time.RFC3339)
	end := w.End.UTC().Format(time.RFC3339)
	text := fmt.Sprintf("Window %s sets the nodes that it needs aside for %s", w.Name, w.purpose())
	if w.Open {
		return fmt.Sprintf("%s, until %s.", text, end)
	}
	return fmt.Sprintf("%s, from %s until %s. Before that, only work that should end in time starts there.", text, start, end)
}

func (w *Window) evicting() string {
	return fmt.Sprintf("Evicted because window %s sets its node, or one of its gang's, aside for %s until %s.", w.Name, w.purpose(), w.End.UTC().Format(time.RFC3339))
}
