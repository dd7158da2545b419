package whatif

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/text"
)

// shownRows is the most rows of one table in the text.
const shownRows = 100

// sections has the title for pods that end in each state, the gravest first.
var sections = []struct {
	state scheduler.Course
	title string
}{
	{scheduler.Evicted, "be evicted"},
	{Lost, "be lost with their node"},
	{scheduler.Fails, "fail"},
	{scheduler.Observed, "be evicted but for observeonly"},
	{scheduler.Starts, "start"},
	{Running, "be spared"},
	{scheduler.Waits, "wait"},
}

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer) error {
	var out bytes.Buffer
	fmt.Fprintf(&out, "The cluster as of %s, looking %v ahead.\n", r.Taken.UTC().Format(time.RFC3339), seconds(r.HorizonSeconds))
	if len(r.Queues)+len(r.Capacities)+len(r.Applications)+len(r.Pods) == 0 {
		out.WriteString("\nNo capacity, application or pod would differ.\n")
	} else if len(r.Pods) == 0 {
		out.WriteString("\nNo pod would fare otherwise.\n")
	}
	for _, section := range sections {
		writePods(&out, "Pods that would "+section.title, section.state, r.Pods)
	}
	r.writeStarts(&out)
	table(&out, "Applications that would be refused or placed elsewhere", "APPLICATION\tUSER\tQUEUE\tWHEN\tWHY", r.Applications, func(a ApplicationChange) []string {
		when := "at once"
		if !a.AtOnce {
			when = "next run"
		}
		return []string{a.Namespace + "/" + a.ID, a.User, a.Before.text() + " -> " + a.After.text(), when, a.After.Message}
	})
	table(&out, "Queues", "QUEUE\tCHANGE", r.Queues, func(q QueueChange) []string { return []string{q.Queue, q.Change} })
	r.writeCapacities(&out)
	for _, section := range sections {
		writePods(&out, "With or without the change, pods that would "+section.title, section.state, r.Regardless)
	}
	if len(r.Notes) > 0 {
		out.WriteString("\n")
	}
	for _, note := range r.Notes {
		out.WriteString("Note: " + text.Safe(note) + "\n")
	}
	_, err := out.WriteTo(w)
	return err
}

func writePods(out *bytes.Buffer, title string, state scheduler.Course, all []PodChange) {
	pods := slices.DeleteFunc(slices.Clone(all), func(p PodChange) bool { return p.After.State != state })
	if state == scheduler.Waits {
		table(out, title, "POD\tQUEUE\tOTHERWISE\tWHY", pods, func(p PodChange) []string {
			return []string{p.Namespace + "/" + p.Name, cmp.Or(p.Queue, "-"), p.Before.text(), p.After.Message}
		})
		return
	}
	table(out, title, "POD\tQUEUE\tNODE\tAFTER\tOTHERWISE\tWHY", pods, func(p PodChange) []string {
		return []string{p.Namespace + "/" + p.Name, cmp.Or(p.Queue, "-"), cmp.Or(p.After.Node, "-"), seconds(p.After.Seconds).String(), p.Before.text(), p.After.Message}
	})
}

func (r *Report) writeCapacities(out *bytes.Buffer) {
	pooled := slices.ContainsFunc(r.Capacities, func(c CapacityChange) bool { return c.Pool != queue.DefaultPool })
	heading := "QUEUE\tRESOURCE\tGUARANTEED\tMAX\tUSED"
	if pooled {
		heading = strings.Replace(heading, "\t", "\tPOOL\t", 1)
	}
	table(out, "Effective capacities", heading, r.Capacities, func(c CapacityChange) []string {
		move := func(before, after int64) string {
			if before == after {
				return resource.Round(c.Resource, after)
			}
			return resource.Round(c.Resource, before) + " -> " + resource.Round(c.Resource, after)
		}
		cells := []string{c.Queue, c.Resource, move(c.Before.Guarantee, c.After.Guarantee), move(c.Before.Max, c.After.Max), move(c.Before.Used, c.After.Used)}
		if pooled {
			cells = slices.Insert(cells, 1, strings.Replace(c.Pool, AllPools, "(all)", 1))
		}
		return cells
	})
}

// table writes nothing if there are no rows, and leaves out a last column that is empty.
func table[T any](out *bytes.Buffer, title, heading string, items []T, cells func(T) []string) {
	if len(items) == 0 {
		return
	}
	rows := [][]string{strings.Split(heading, "\t")}
	lastUsed := false
	for _, item := range items[:min(len(items), shownRows)] {
		row := cells(item)
		rows = append(rows, row)
		lastUsed = lastUsed || row[len(row)-1] != ""
	}
	fmt.Fprintf(out, "\n%s (%d)\n", title, len(items))
	if !lastUsed {
		for i, row := range rows {
			rows[i] = row[:len(row)-1]
		}
	}
	for line := range strings.Lines(text.Table{Rows: rows}.String()) {
		out.WriteString("  " + line)
	}
	if more := len(items) - shownRows; more > 0 {
		fmt.Fprintf(out, "  and %d more; -o json lists all\n", more)
	}
}

func (p Placement) text() string {
	if p.Refused {
		return "refused"
	}
	return cmp.Or(p.Queue, "none")
}

func (s PodState) text() string {
	switch {
	case s.State == Absent:
		return "not submitted"
	case s.State == Running && s.Node != "":
		return "running on " + s.Node
	case s.State == scheduler.Waits && s.Reason != "":
		return "waiting (" + s.Reason + ")"
	}
	return string(s.State)
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }
