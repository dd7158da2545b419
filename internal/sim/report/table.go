package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/text"
)

// What the text and the page both say.

// table is cells of text. The first Names columns have names, and the rest figures.
type table struct {
	Head  []string
	Rows  [][]string
	Names int
}

// column is one figure, under its long and its short name.
type column struct {
	long, short string
	text        func(*measure.Figures) string
}

func (r *Report) columns() []column {
	ifAny := func(f *measure.Figures, text string) string {
		if f.Jobs == f.Stuck && f.Wait.Longest == 0 {
			return "-"
		}
		return text
	}
	columns := []column{
		{"Jobs", "Jobs", func(f *measure.Figures) string { return strconv.Itoa(f.Jobs) }},
		{"Completed", "Done", func(f *measure.Figures) string { return strconv.Itoa(f.Completed) }},
		{"  killed at their bound", "", func(f *measure.Figures) string { return strconv.Itoa(f.Killed) }},
		{"Failed", "", func(f *measure.Figures) string { return strconv.Itoa(f.Failed) }},
		{"Can never run", "", func(f *measure.Figures) string { return strconv.Itoa(f.Stuck) }},
		{"Mean wait", "Wait", func(f *measure.Figures) string { return ifAny(f, span(f.Wait.Mean)) }},
		{"Wait, p50", "p50", func(f *measure.Figures) string { return ifAny(f, span(f.Wait.P50)) }},
		{"Wait, p99", "p99", func(f *measure.Figures) string { return ifAny(f, span(f.Wait.P99)) }},
		{"Longest wait", "Longest", func(f *measure.Figures) string { return ifAny(f, span(f.Wait.Longest)) }},
		{"Mean bounded slowdown", "Slowdown", func(f *measure.Figures) string {
			if f.Completed == 0 {
				return "-"
			}
			return fmt.Sprintf("%.2f", f.Slowdown)
		}},
	}
	for _, name := range r.resources() {
		columns = append(columns, column{"Utilisation of " + name, name[strings.LastIndexByte(name, '/')+1:], func(f *measure.Figures) string {
			return fmt.Sprintf("%.1f%%", 100*f.Utilization[name])
		}})
	}
	return append(columns,
		column{"Under guarantee with demand", "Under guarantee", func(f *measure.Figures) string { return span(f.UnderGuarantee) }},
		column{"Evictions", "Evictions", func(f *measure.Figures) string { return strconv.Itoa(f.Evictions) }},
		column{"Pod time lost to them", "Lost", func(f *measure.Figures) string { return span(f.Lost) }})
}

// span writes seconds in the two units that suit them.
func span(seconds float64) string {
	const minute, hour, day = 60, 3600, 24 * 3600
	switch whole := int64(seconds + 0.5); {
	case seconds < 59.95:
		return strconv.FormatFloat(math.Round(seconds*1000)/1000, 'g', 3, 64) + "s"
	case whole < hour:
		return fmt.Sprintf("%dm%02ds", whole/minute, whole%minute)
	case whole < 4*day:
		return fmt.Sprintf("%dh%02dm", whole/hour, whole%hour/minute)
	default:
		return fmt.Sprintf("%dd%02dh", whole/day, whole%day/hour)
	}
}

func (run Run) title() string { return cmp.Or(run.Config, "the trace's own queues") }

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// facts are the lines above the tables, as labels and texts.
func (r *Report) facts() [][]string {
	nodes, capacity := r.Trace.Cluster.Size()
	var amounts []string
	for _, amount := range capacity {
		amounts = append(amounts, amount.Name+"="+resource.Round(amount.Name, amount.Value))
	}
	facts := [][]string{
		{"Trace", fmt.Sprintf("%s (%s): %s, %s", r.Name, r.Trace.Format, counted(r.Trace.Jobs, "job"), counted(r.Trace.Pods, "pod"))},
		{"Cluster", counted(nodes, "node") + ": " + strings.Join(amounts, ", ")},
	}
	if len(r.Runs) == 1 {
		facts = append(facts, []string{"Queues", r.Runs[0].title()})
	}
	for _, cause := range slices.Sorted(maps.Keys(r.Trace.Skipped)) {
		facts = append(facts, []string{"Skipped", counted(r.Trace.Skipped[cause], "job") + ": " + cause})
	}
	for _, note := range r.notes(r.Runs...) {
		facts = append(facts, []string{"Note", note})
	}
	return facts
}

// overall has a column for each run.
func (r *Report) overall() table {
	t := table{Head: []string{"Overall"}, Names: 1}
	spans := []string{"Time simulated"}
	for _, run := range r.Runs {
		t.Head = append(t.Head, run.title())
		spans = append(spans, span(run.Span.Seconds()))
	}
	if len(r.Runs) == 1 {
		t.Head[1] = ""
	}
	for _, c := range r.columns() {
		row := []string{c.long}
		for _, run := range r.Runs {
			row = append(row, c.text(&run.Queues[0].Figures))
		}
		t.Rows = append(t.Rows, row)
	}
	t.Rows = append(t.Rows, spans)
	t.Rows = append(t.Rows, r.accuracy()...)
	return t
}

// accuracy has the rows that say how good the estimates were, if any were asked for.
func (r *Report) accuracy() [][]string {
	if r.Runs[0].Accuracy == nil {
		return nil
	}
	rows := [][]string{
		{"Jobs that waited over a minute"}, {"  were given start times"}, {"  latest starts that held"},
		{"  median error of the likely start"}, {"  that of the last 50 jobs' mean wait"},
	}
	for _, run := range r.Runs {
		a := run.Accuracy
		cells := []string{strconv.Itoa(a.Waited), strconv.Itoa(a.Given), "-", "-", "-"}
		if a.Given > 0 {
			copy(cells[2:], []string{fmt.Sprintf("%.1f%%", 100*a.Held), span(a.MedianError), span(a.BaselineError)})
		}
		for i, cell := range cells {
			rows[i] = append(rows[i], cell)
		}
	}
	return rows
}

// byQueue has a row for each queue in each run that has it.
func (r *Report) byQueue() table {
	t := table{Head: []string{"Queue", "Config"}[:min(len(r.Runs), 2)]}
	t.Names = len(t.Head)
	columns := slices.DeleteFunc(r.columns(), func(c column) bool { return c.short == "" })
	for _, c := range columns {
		t.Head = append(t.Head, c.short)
	}
	for _, run := range r.Runs {
		for _, q := range run.Queues[1:] {
			row := []string{q.Queue, run.title()}[:t.Names]
			for _, c := range columns {
				row = append(row, c.text(&q.Figures))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	slices.SortStableFunc(t.Rows, func(a, b []string) int { return measure.ComparePaths(a[0], b[0]) })
	return t
}

// problems names the first jobs of each run that did not complete.
func (r *Report) problems(most int) []string {
	var lines []string
	for _, run := range r.Runs {
		under := ""
		if len(r.Runs) > 1 {
			under = "Under " + text.Safe(run.title()) + ": "
		}
		shown := run.Problems[:min(most, len(run.Problems))]
		for _, job := range shown {
			what := "can never run"
			if job.State == measure.Failed {
				what = "failed"
			} else if job.Started {
				what = "can never finish"
			}
			lines = append(lines, fmt.Sprintf("%sJob %s %s. %s", under, text.Safe(job.ID), what, text.Safe(job.Reason)))
		}
		if more := run.Queues[0].Stuck + run.Queues[0].Failed - len(shown); more > 0 {
			lines = append(lines, fmt.Sprintf("%s%d more did not complete; --jobs lists each with its reason.", under, more))
		}
	}
	return lines
}
