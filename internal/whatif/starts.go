package whatif

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/estimate"
	"github.com/allot-scheduler/allot/internal/text"
)

// Start is when a submitted application that would wait should start.
type Start struct {
	Namespace string    `json:"namespace"`
	ID        string    `json:"id"`
	Queue     string    `json:"queue,omitempty"`
	Place     int       `json:"place,omitempty"`
	InLine    int       `json:"inLine,omitempty"`
	Likely    time.Time `json:"likely,omitzero"`
	Latest    time.Time `json:"latest,omitzero"`
	Unknown   string    `json:"unknown,omitempty"`
	Because   string    `json:"because,omitempty"`
}

// startsOfSubmitted makes a forecast for the submitted pods that an engine which has settled leaves waiting.
func startsOfSubmitted(ctx context.Context, engine *core.Engine, now time.Time) []Start {
	submitted := map[inspect.Name]bool{}
	for _, pod := range engine.Inspect().Unbound() {
		if strings.HasPrefix(pod.UID, madePrefix) {
			submitted[inspect.Name{Namespace: pod.Namespace, ID: pod.Submission.ID}] = true
		}
	}
	scene := estimate.Capture(engine, now, nil, func(name inspect.Name) bool { return submitted[name] })
	var starts []Start
	for name, s := range scene.Forecast(ctx, estimate.Borrowed(engine.Inspect().Ratings)).Starts {
		starts = append(starts, Start{
			Namespace: name.Namespace, ID: name.ID, Queue: s.Queue, Place: s.Place, InLine: s.Of,
			Likely: s.Likely.Round(time.Second).UTC(), Latest: s.Latest.Round(time.Second).UTC(), Unknown: string(s.Unknown), Because: s.Unknown.Explanation(),
		})
	}
	slices.SortFunc(starts, func(a, b Start) int { return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ID, b.ID)) })
	return starts
}

func (r *Report) writeStarts(out *bytes.Buffer) {
	table(out, "When the submitted work that waits should start", "APPLICATION\tQUEUE\tPLACE\tLIKELY\tLATEST", r.Starts, func(s Start) []string {
		cells := []string{s.Namespace + "/" + s.ID, cmp.Or(s.Queue, "-"), "-"}
		if s.Place > 0 {
			cells[2] = fmt.Sprintf("%d of %d", s.Place, s.InLine)
		}
		if s.Unknown != "" {
			return append(cells, "unknown, because "+s.Because, "")
		}
		cells = append(cells, text.Coming(s.Likely, r.Taken.Local()))
		if s.Latest.IsZero() {
			return append(cells, "-")
		}
		return append(cells, text.Coming(s.Latest, r.Taken.Local()))
	})
}
