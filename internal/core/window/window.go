// Package window says when nodes are set aside, and whom that keeps off them. It has no clock.
//
// A window is for maintenance, or for one queue. While it is open, nobody else starts on its nodes.
// For its lead before that, others start there only if they should have ended by its start.
//
// Package place rates the nodes by a request's Bars, so that placement, reservations and
// preemption all leave them alone. Package reclaim clears them when a window opens.
package window

import (
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/node"
)

// Max is the most windows that a configuration may have.
const Max = 64

// Week is how often a weekly window comes, but for changes of the clocks.
const Week = 7 * 24 * time.Hour

// Spec is a window as configured.
type Spec struct {
	Name string
	// Its nodes have all labels of Selector, and one of the names in Nodes unless that is empty. Nodes is sorted.
	Selector map[string]string
	Nodes    []string
	// Queue is the path of the queue that it is for; empty for maintenance.
	Queue string

	// Start is when it opens, unless Weekly is set.
	Start          time.Time
	Weekly         *Weekly
	Duration, Lead time.Duration
	// Evict has others' pods evicted from its nodes while it is open.
	Evict bool
}

// Weekly is a time of the week, by the clocks of a zone.
type Weekly struct {
	Day          time.Weekday
	Hour, Minute int
	Zone         *time.Location
}

// Span is one time for which a window is open: from Start up to, but not at, End.
type Span struct{ Start, End time.Time }

// Has reports whether a time is in the span.
func (s Span) Has(t time.Time) bool { return !t.Before(s.Start) && t.Before(s.End) }

// Over reports whether the span has ended by a time.
func (s Span) Over(t time.Time) bool { return !t.Before(s.End) }

// Next returns the first span that is not over at a time. For a window that comes once it is the only span, over or not.
func (s *Spec) Next(now time.Time) Span {
	w := s.Weekly
	if w == nil {
		return Span{s.Start, s.Start.Add(s.Duration)}
	}
	local := now.In(w.Zone)
	year, month, today := local.Date()
	// It begins two weeks back, since a span that began before the last change of the clocks may still be open.
	for day := today + int(w.Day-local.Weekday()) - 14; ; day += 7 {
		start := time.Date(year, month, day, w.Hour, w.Minute, 0, 0, w.Zone)
		if span := (Span{start, start.Add(s.Duration)}); !span.Over(now) {
			return span
		}
	}
}

// Selects reports whether a node is one of the window's.
func (s *Spec) Selects(n *node.Spec) bool {
	for key, wanted := range s.Selector {
		if value, has := n.Labels[key]; !has || value != wanted {
			return false
		}
	}
	_, named := slices.BinarySearch(s.Nodes, n.Name)
	return named || len(s.Nodes) == 0
}

// IsFor reports whether the window is for a queue, or for one above it.
func (s *Spec) IsFor(path string) bool {
	rest, below := strings.CutPrefix(path, s.Queue)
	return s.Queue != "" && below && (rest == "" || rest[0] == '.')
}

// Cause is what rules out a node that the window keeps a pod off.
func (s *Spec) Cause() string { return "set aside by window " + s.Name }

// closes returns from when work of some length may not start ahead of a span. A length of 0 is one that is not known.
func (s *Spec) closes(span Span, length time.Duration) time.Time {
	if length == 0 || length > s.Lead {
		return span.Start.Add(-s.Lead)
	}
	return span.Start.Add(time.Microsecond - length)
}
