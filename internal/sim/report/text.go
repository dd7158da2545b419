package report

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/allot-scheduler/allot/internal/sim/trace"
)

// WriteText writes the figures for a terminal.
func (r *Report) WriteText(out io.Writer) error {
	const mostProblems = 10
	var text strings.Builder
	table{Rows: r.facts(), Names: 2}.write(&text)
	for _, t := range []table{r.overall(), r.byQueue()} {
		if len(t.Rows) > 0 {
			text.WriteString("\n")
			t.write(&text)
		}
	}
	if problems := r.problems(mostProblems); len(problems) > 0 {
		text.WriteString("\n" + strings.Join(problems, "\n") + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// write aligns names to the left and figures to the right, which tabwriter cannot mix.
func (t table) write(text *strings.Builder) {
	rows := t.Rows
	if t.Head != nil {
		rows = append([][]string{t.Head}, rows...)
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(trace.Printable(cell)))
		}
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cell = trace.Printable(cell)
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
			cells[i] = padding + cell
			if i < t.Names {
				cells[i] = cell + padding
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
}
