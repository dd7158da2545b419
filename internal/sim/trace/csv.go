package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

var jobColumns = []string{
	"", "id", "name", "submit", "duration", "start", "end", "queue", "user", "groups", "namespace", "pods", "gang", "evictable", "priority", "max_runtime", "selector",
}

// A spreadsheet's numbers for the days from 2000 to 2050, when they are read as seconds.
const firstSerial, lastSerial = 36_526 * time.Second, 54_789 * time.Second

func isJobs(names []string) bool {
	return hasAll(names, "submit", "duration") || hasAll(names, "submit", "start", "end")
}

func isResource(column string) bool {
	return column == resource.VCoreName || column == resource.MemoryName || column == storageName ||
		strings.Contains(column, "/") || strings.HasPrefix(column, hugePagesPrefix)
}

// resources reads the row's amounts that are not zero.
func (t *table) resources() resource.List {
	var list resource.List
	for _, name := range t.names {
		if !isResource(name) {
			continue
		}
		if value := cell(t, name, 0, func(text string) (int64, error) { return parseQuantity(name, text) }); value > 0 {
			list = with(list, name, value)
		}
	}
	return list
}

// readCSV reads allot's own format: a row is a job of like pods.
func readCSV(in *input, trace *Trace) error {
	t, err := newTable(in, isJobs, "submit and duration")
	if err != nil {
		return err
	}
	for _, name := range t.names {
		if !slices.Contains(jobColumns, name) && !isResource(name) {
			trace.note("The column %.40q is not read.", name)
		}
	}
	var times calendar
	moment := func(name string) time.Duration { return cell(t, name, 0, times.moment) }
	serials := true
	err = t.each(func() error {
		t.require("submit")
		job := &Job{
			ID: cmp.Or(t.text("id"), t.text("name"), strconv.Itoa(trace.Jobs+1)), Queue: t.text("queue"), User: t.text("user"), Namespace: t.text("namespace"),
			Groups: splitList(t.text("groups")), Submit: moment("submit"), MaxRuntime: t.span("max_runtime"),
			Gang: t.flag("gang", false), Unevictable: !t.flag("evictable", true),
			Priority: int32(t.whole("priority", 0, math.MinInt32+1, math.MaxInt32)), //nolint:gosec // It is within range.
		}
		task := Task{Count: t.whole("pods", 1, 1, MaxPodsPerJob)}
		if _, given := t.columns["duration"]; given {
			t.require("duration")
			task.Run = t.span("duration")
		} else if t.text("start") == "" || t.text("end") == "" {
			trace.Skipped["no start or no end"]++
			return nil
		} else {
			task.Run = moment("end") - moment("start")
			if task.Run < 0 {
				t.check("end", errors.New("it is before the start"))
			}
		}
		if job.Gang && task.Count > ledger.MaxMembers {
			t.check("pods", fmt.Errorf("a gang of %d is over the limit of %d", task.Count, ledger.MaxMembers))
		}
		shape := Shape{Request: t.resources()}
		if t.text(resource.VCoreName) == "" {
			shape.Request = with(shape.Request, resource.VCoreName, 1000)
		}
		t.check("selector", parseLabels(t.text("selector"), func(key, value string) {
			shape.Selector = append(shape.Selector, Match{key, strings.Split(value, "|")})
		}))
		job.Shapes = []Shape{shape}
		job.Tasks = []Task{task}
		trace.relative = times.dates
		serials = serials && !times.dates && job.Submit >= firstSerial && job.Submit <= lastSerial
		return trace.add(job)
	})
	if serials && trace.Jobs > 0 {
		trace.note("The times of submission are read as seconds. If they are a spreadsheet's numbers for dates, export the dates as text.")
	}
	return err
}

func isNodes(names []string) bool {
	return !isJobs(names) && (hasAll(names, resource.VCoreName) || hasAll(names, resource.MemoryName))
}

// readNodeCSV reads allot's own list of nodes: a row is some like nodes.
func readNodeCSV(in *input, c *census) error {
	t, err := newTable(in, isNodes, "cpu or memory")
	if err != nil {
		return err
	}
	for _, name := range t.names {
		if !slices.Contains([]string{"", "name", "count", "pods", "labels"}, name) && !isResource(name) {
			return in.errorf(t.line, name, "nodes have no such column; there are name, count, cpu, memory, gpu, pods, labels, and resources with a slash")
		}
	}
	return t.each(func() error {
		group := Nodes{Name: t.text("name"), Count: t.whole("count", 1, 0, MaxNodes), Capacity: t.resources(), Labels: map[string]string{}}
		if len(group.Capacity) == 0 {
			return errors.New("the node has no resources")
		}
		if pods := t.whole("pods", 0, 1, MaxPods); pods > 0 {
			group.Capacity = with(group.Capacity, resource.PodsName, int64(pods))
		}
		t.check("labels", parseLabels(t.text("labels"), func(key, value string) { group.Labels[key] = value }))
		return c.add(group)
	})
}
