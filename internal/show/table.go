package show

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Column is one column of a table of Ts.
type Column[T any] struct {
	Title string
	Cell  func(T) string
	// Wide is set for a column that only -o wide shows.
	Wide bool
}

// Table returns the titles, and then a line for each item.
func Table[T any](columns []Column[T], items []T, wide bool) Page {
	page := make(Page, 1+len(items))
	for _, column := range columns {
		if column.Wide && !wide {
			continue
		}
		page[0] = append(page[0], column.Title)
		for i, item := range items {
			page[i+1] = append(page[i+1], orNone(column.Cell(item)))
		}
	}
	return page
}

const ageTitle = "AGE"

const cpu, memory, pods = resource.VCoreName, resource.MemoryName, resource.PodsName

// devices writes the extended resources that the last list has, such as GPUs.
func devices(lists ...v1.Resources) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(lists[len(lists)-1])) {
		if strings.Contains(name, "/") {
			parts = append(parts, name+"="+against(name, lists...))
		}
	}
	return strings.Join(parts, ",")
}

func reasonOf(r *v1.Reason) v1.Reason {
	if r == nil {
		return v1.Reason{}
	}
	return *r
}

func queueState(q v1.Queue) string {
	if q.Stopped {
		return q.Origin + ",stopped"
	}
	return q.Origin
}

// Queues are the columns of queues.
var Queues = []Column[v1.Queue]{
	{"NAME", func(q v1.Queue) string { return q.Path }, false},
	{"CPU(USED/GUARANTEE/MAX)", func(q v1.Queue) string { return against(cpu, q.Used, q.Guarantee, q.Max) }, false},
	{"MEMORY", func(q v1.Queue) string { return against(memory, q.Used, q.Guarantee, q.Max) }, false},
	{"APPS", func(q v1.Queue) string { return number(q.RunningApplications) }, false},
	{"PODS", func(q v1.Queue) string { return number(q.Used[pods]) }, false},
	{"WAITING", func(q v1.Queue) string { return number(q.Pending[pods]) }, false},
	{"DEVICES", func(q v1.Queue) string { return devices(q.Used, q.Guarantee, q.Max) }, false},
	{"STATE", queueState, true},
	{"PENDING", func(q v1.Queue) string { return amounts(q.Pending) }, true},
}

// Applications are the columns of applications. The first is the namespace.
var Applications = []Column[v1.Application]{
	{"NAMESPACE", func(a v1.Application) string { return a.Namespace }, false},
	{"NAME", func(a v1.Application) string { return a.ID }, false},
	{"QUEUE", func(a v1.Application) string { return a.Queue }, false},
	{"STATE", func(a v1.Application) string { return a.State }, false},
	{"PODS", func(a v1.Application) string { return number(a.PlacedPods) }, false},
	{"WAITING", func(a v1.Application) string { return number(a.WaitingPods) }, false},
	{"REASON", func(a v1.Application) string { return reasonOf(a.Reason).Kind }, false},
	{startTitle, func(a v1.Application) string { return likelyStart(a.Forecast) }, false},
	{ageTitle, func(a v1.Application) string { return age(a.Submitted) }, false},
	{"PLACE", func(a v1.Application) string { return place(a.Forecast) }, true},
	{latestTitle, func(a v1.Application) string { return latestStart(a.Forecast) }, true},
	{"USER", func(a v1.Application) string { return a.User }, true},
	{"USED", func(a v1.Application) string { return amounts(a.Used) }, true},
	{"MESSAGE", func(a v1.Application) string { return reasonOf(a.Reason).Message }, true},
}

func nodeState(n v1.Node) string {
	state := "Schedulable"
	if n.Cordoned {
		state = "Cordoned"
	}
	if n.Reserved {
		state += ",Reserved"
	}
	return state
}

// Nodes are the columns of nodes.
var Nodes = []Column[v1.Node]{
	{"NAME", func(n v1.Node) string { return n.Name }, false},
	{"POOL", func(n v1.Node) string { return n.Pool }, false},
	{"STATE", nodeState, false},
	{"CPU(USED/CAPACITY)", func(n v1.Node) string { return against(cpu, n.Used, n.Capacity) }, false},
	{"MEMORY", func(n v1.Node) string { return against(memory, n.Used, n.Capacity) }, false},
	{"PODS", func(n v1.Node) string { return number(n.Pods) }, false},
	{"DEVICES", func(n v1.Node) string { return devices(n.Used, n.Capacity) }, false},
	{"CAPACITY", func(n v1.Node) string { return amounts(n.Capacity) }, true},
}

func limit(l v1.Limit) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(l.Max)) {
		parts = append(parts, name+"="+against(name, l.Used, l.Max))
	}
	if l.MaxApplications > 0 {
		parts = append(parts, "applications="+number(l.RunningApplications)+"/"+number(l.MaxApplications))
	}
	text := strings.Join(parts, ",") + " in " + l.Queue
	if l.Group != "" {
		text += " with group " + l.Group
	}
	return text
}

func limits(u v1.User) string {
	parts := make([]string, len(u.Limits))
	for i, l := range u.Limits {
		parts[i] = limit(l)
	}
	return strings.Join(parts, "; ")
}

// Users are the columns of users.
var Users = []Column[v1.User]{
	{"NAME", func(u v1.User) string { return u.Name }, false},
	{"APPS", func(u v1.User) string { return number(u.Applications) }, false},
	{"CPU", func(u v1.User) string { return against(cpu, u.Used) }, false},
	{"MEMORY", func(u v1.User) string { return against(memory, u.Used) }, false},
	{"WAITING", func(u v1.User) string { return number(u.Pending[pods]) }, false},
	{"LIMITS", limits, false},
	{"PENDING", func(u v1.User) string { return amounts(u.Pending) }, true},
}

func podState(p v1.Pod) string {
	switch {
	case p.Nominated:
		return "Kept for another scheduler"
	case p.Unevictable:
		return p.State + ",Unevictable"
	}
	return p.State
}

var podColumns = []Column[v1.Pod]{
	{"NAMESPACE", func(p v1.Pod) string { return p.Namespace }, false},
	{"POD", func(p v1.Pod) string { return p.Name }, false},
	{"STATE", podState, false},
	{"NODE", func(p v1.Pod) string { return p.Node }, false},
	{"REASON", func(p v1.Pod) string { return reasonOf(p.Reason).Kind }, false},
	{"REQUEST", func(p v1.Pod) string { return amounts(p.Request) }, false},
}

// Widths keep the columns of a table aligned when it is written in parts.
type Widths []int

// Fit widens the columns to fit a table.
func (w *Widths) Fit(table Page) {
	if *w == nil {
		*w = make(Widths, len(table[0]))
	}
	for _, cells := range table {
		for i, cell := range cells {
			(*w)[i] = max((*w)[i], utf8.RuneCountInString(cell))
		}
	}
}

// Pad fills all cells but the last of each line to their column's width, in place.
func (w Widths) Pad(lines Page) Page {
	for _, cells := range lines {
		for i, cell := range cells[:len(cells)-1] {
			cells[i] += strings.Repeat(" ", w[i]-utf8.RuneCountInString(cell))
		}
	}
	return lines
}
