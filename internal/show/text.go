// Package show writes the answers of /api/v1 for a terminal.
package show

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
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

// against writes a resource's amounts in several lists, as in 4/8/16.
func against(name string, lists ...v1.Resources) string {
	parts := make([]string, len(lists))
	for i, list := range lists {
		if value, ok := list[name]; ok || i == 0 {
			parts[i] = resource.Round(name, value)
		} else {
			parts[i] = "-"
		}
	}
	return strings.Join(parts, "/")
}

// usedAgainst is against for usage. Room that changes hands is told apart, as in 8+5/4/8, where 5 are promised.
func usedAgainst(name string, u v1.Usage, lists ...v1.Resources) string {
	promised := u.Promised[name]
	text := resource.Round(name, u.Used[name]-promised)
	if promised > 0 {
		text += "+" + resource.Round(name, promised)
	}
	return text + strings.TrimPrefix(against(name, append([]v1.Resources{nil}, lists...)...), "0")
}

var universalTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// inLocalTime rewrites the times in a sentence of the server's.
func inLocalTime(sentence string) string {
	return universalTime.ReplaceAllStringFunc(sentence, func(written string) string {
		t, err := time.Parse(time.RFC3339, written)
		if err != nil {
			return written
		}
		return clock(t)
	})
}

func clock(t time.Time) string { return t.Local().Format(time.DateTime + " MST") }

func age(t time.Time) string { return duration.HumanDuration(max(0, time.Since(t))) }

func seconds(n int64) string { return (time.Duration(n) * time.Second).String() }

func number[N int | int32 | int64](n N) string { return fmt.Sprint(n) }
