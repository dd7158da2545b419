package report

import (
	"io"
	"strings"

	"github.com/allot-scheduler/allot/internal/text"
)

// WriteText writes the figures for a terminal.
func (r *Report) WriteText(out io.Writer) error {
	const mostProblems = 10
	var page strings.Builder
	table{Rows: r.facts(), Names: 2}.write(&page)
	for _, t := range []table{r.overall(), r.byQueue()} {
		if len(t.Rows) > 0 {
			page.WriteString("\n")
			t.write(&page)
		}
	}
	if problems := r.problems(mostProblems); len(problems) > 0 {
		page.WriteString("\n" + strings.Join(problems, "\n") + "\n")
	}
	_, err := io.WriteString(out, page.String())
	return err
}

// write aligns names to the left and figures to the right.
func (t table) write(page *strings.Builder) {
	rows := t.Rows
	if t.Head != nil {
		rows = append([][]string{t.Head}, rows...)
	}
	page.WriteString(text.Table{Rows: rows, RightFrom: t.Names}.String())
}
