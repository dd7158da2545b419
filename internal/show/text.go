// Package show writes the answers of /api/v1 for a terminal.
package show

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Plain replaces whatever a terminal would obey rather than show.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Page is lines of cells. Cells of lines that follow each other are aligned.
type Page [][]string

func (p *Page) line(cells ...string) { *p = append(*p, cells) }

// fact adds a line if it has a value.
func (p *Page) fact(name, value string) {
	if value != "" {
		p.line(name+":", value)
	}
}

// Write is the only way out for a page, and makes every cell plain.
func (p Page) Write(w io.Writer) error {
	var text strings.Builder
	for _, cells := range p {
		for i, cell := range cells {
			if i > 0 {
				text.WriteByte('\t')
			}
			text.WriteString(Plain(cell))
		}
		text.WriteByte('\n')
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}

func orNone(text string) string { return cmp.Or(text, "<none>") }

func amounts(r v1.Resources) string { return orNone(resource.ListOf(r).String()) }

// round writes CPU in cores, so that the figures of one cell have one unit.
func round(name string, value int64) string {
	if name == resource.VCoreName {
		return strconv.FormatFloat(float64(value)/1000, 'f', -1, 64)
	}
	return resource.Round(name, value)
}

// against writes a resource's amounts in several lists, as in 4/8/16.
func against(name string, lists ...v1.Resources) string {
	parts := make([]string, len(lists))
	for i, list := range lists {
		if value, ok := list[name]; ok || i == 0 {
			parts[i] = round(name, value)
		} else {
			parts[i] = "-"
		}
	}
	return strings.Join(parts, "/")
}

func age(t time.Time) string { return duration.HumanDuration(max(0, time.Since(t))) }

func number[N int | int32 | int64](n N) string { return fmt.Sprint(n) }
