// Package report writes what came of simulations: as text, as JSON, as a CSV of
// jobs, and as a page with charts.
package report

import (
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

// Report is one trace on one cluster, under one configuration or several.
type Report struct {
	Name  string // of the trace
	Trace *trace.Trace
	Runs  []Run
}

// Run is the result under one configuration.
type Run struct {
	Config string // its name; empty for the trace's own queues
	*sim.Result
}

func (r *Report) notes(runs ...Run) []string {
	notes := append([]string{}, r.Trace.Notes...)
	for _, run := range runs {
		for _, note := range run.Notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return notes
}

func (r *Report) skipped() int {
	sum := 0
	for _, count := range r.Trace.Skipped {
		sum += count
	}
	return sum
}

// resources are those that are measured.
func (r *Report) resources() []string {
	names := slices.Sorted(maps.Keys(r.Runs[0].Queues[0].Utilization))
	if at := slices.Index(names, resource.VCoreName); at > 0 {
		names = slices.Insert(slices.Delete(names, at, at+1), 0, resource.VCoreName)
	}
	return names
}

// summary is a run in JSON. Its names are a promise.
type summary struct {
	Trace  string       `json:"trace"`
	Format trace.Format `json:"format"`
	Config string       `json:"config"`
	Nodes  int          `json:"nodes"`
	// Capacity has vcore in thousandths, and memory in bytes.
	Capacity map[string]float64 `json:"capacity"`
	Span     float64            `json:"spanSeconds"`
	measure.Figures
	Skipped   int                    `json:"skipped"`
	SkippedBy map[string]int         `json:"skippedByCause"`
	Queues    []measure.QueueFigures `json:"queues"`
	Problems  []problem              `json:"problems"`
	Notes     []string               `json:"notes"`
	Estimates *measure.Accuracy      `json:"estimates,omitempty"`
}

type problem struct {
	ID     string        `json:"id"`
	Queue  string        `json:"queue"`
	State  measure.State `json:"state"`
	Reason string        `json:"reason"`
}

// WriteJSON writes an object for a single run, and a list of them for several.
func (r *Report) WriteJSON(out io.Writer) error {
	nodes, capacity := r.Trace.Cluster.Size()
	var summaries []summary
	for _, run := range r.Runs {
		s := summary{
			Trace: r.Name, Format: r.Trace.Format, Config: run.Config, Nodes: nodes, Capacity: map[string]float64{}, Span: run.Span.Seconds(),
			Figures: run.Queues[0].Figures, Skipped: r.skipped(), SkippedBy: r.Trace.Skipped, Queues: run.Queues[1:], Problems: []problem{}, Notes: r.notes(run),
			Estimates: run.Accuracy,
		}
		for _, amount := range capacity {
			s.Capacity[amount.Name] = resource.Shown(amount.Name, amount.Value)
		}
		for _, job := range run.Problems {
			s.Problems = append(s.Problems, problem{job.ID, job.Queue, job.State, job.Reason})
		}
		summaries = append(summaries, s)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	if len(summaries) == 1 {
		return encoder.Encode(summaries[0])
	}
	return encoder.Encode(summaries)
}
