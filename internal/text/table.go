package text

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// Table is rows of cells, which may be any text.
//
// Rows may differ in length. A column is aligned over the consecutive rows that
// have a cell after it, so a row of one cell or none begins a new block.
type Table struct {
	Rows [][]string
	// Gap is the number of spaces between columns, or 0 for two.
	Gap int
	// RightFrom is the index of the first column that is aligned to the right, or 0 if none is.
	RightFrom int
}

// Add adds a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// String returns a line for each row, with every cell made safe. No line ends in a space.
func (t Table) String() string {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, cmp.Or(t.Gap, 2), ' ', 0)
	widths := t.rightWidths()
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			// A tabwriter aligns all columns one way, so those on the right are padded here.
			cells[i] = fmt.Sprintf("%*s", widths[i], Safe(cell))
		}
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t")) // A Builder never fails.
	}
	_ = w.Flush()

	var trimmed strings.Builder
	for line := range strings.Lines(aligned.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// rightWidths returns the width of each column that is aligned to the right, by its index.
func (t Table) rightWidths() map[int]int {
	if t.RightFrom == 0 {
		return nil
	}
	widths := map[int]int{}
	for _, row := range t.Rows {
		for i := t.RightFrom; i < len(row); i++ {
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	return widths
}
