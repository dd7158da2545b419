// Package show writes the answers of /api/v1 for a terminal.
package show

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

// Page is lines of cells. Cells of lines that follow each other are aligned.
type Page [][]string

func (p *Page) line(cells ...string) { *p = append(*p, cells) }

// fact adds a line if it has a value.
func (p *Page) fact(name, value string) {
	if value != "" {
		p.line(name+":", value)
	}
}

// Write writes the page, with every cell made safe.
func (p Page) Write(w io.Writer) error {
	_, err := io.WriteString(w, text.Table{Rows: p, Gap: 3}.String())
	return err
}

func orNone(s string) string { return cmp.Or(s, "<none>") }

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

func seconds(n int64) string { return (time.Duration(n) * time.Second).String() }

func number[N int | int32 | int64](n N) string { return fmt.Sprint(n) }
