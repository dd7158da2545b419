package v1

import (
	"encoding/csv"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/text"
)

// Resources returns those that have any hours, by name.
func (r *UsageRow) Resources() []string {
	all := Hours{}
	for _, hours := range []Hours{r.Used, r.Held, r.Withheld, r.Lost} {
		maps.Copy(all, hours)
	}
	return slices.Sorted(maps.Keys(all))
}

// WriteCSV writes a line for each item. Each resource has four columns, and the cost comes last if there are prices.
func (u *UsageReport) WriteCSV(w io.Writer) error {
	resources := u.Total.Resources()
	header := []string{"from", "to", u.By}
	for _, name := range resources {
		header = append(header, "used "+name, "held "+name, "withheld "+name, "lost "+name)
	}
	if u.Priced {
		header = append(header, strings.TrimSpace("cost "+u.Currency))
	}
	lines := [][]string{header}
	for _, item := range u.Items {
		line := []string{u.From, u.To, asText(item.Name)}
		for _, name := range resources {
			line = append(line, decimal(item.Used[name]), decimal(item.Held[name]), decimal(item.Withheld[name]), decimal(item.Lost[name]))
		}
		if u.Priced {
			line = append(line, decimal(item.Cost))
		}
		lines = append(lines, line)
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// asText keeps a name from steering a terminal, or from passing for a formula in a spreadsheet.
func asText(name string) string {
	name = text.Safe(name)
	if strings.IndexAny(strings.TrimSpace(name), "=+-@") == 0 {
		return "'" + name
	}
	return name
}
