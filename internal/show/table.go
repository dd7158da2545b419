package show

import (
	"cmp"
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

const cpu, memory = resource.VCoreName, resource.MemoryName

// devices writes the extended resources that the last list has, such as GPUs.
func devices(u v1.Usage, lists ...v1.Resources) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(lists[len(lists)-1])) {
		if strings.Contains(name, "/") {
			parts = append(parts, name+"="+usedAgainst(name, u, lists...))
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

// queueStanding begins with what keeps a queue from taking new work.
func queueStanding(q v1.Queue) string {
	parts := []string{standing(q.Capacity, q.Depth)}
	switch {
	case q.Stopped:
		parts = slices.Insert(parts, 0, "stopped")
	case q.Origin == "draining":
		parts = slices.Insert(parts, 0, q.Origin)
	}
	return strings.TrimSuffix(strings.Join(parts, "; "), "; ")
}

// standing says in words how a queue stands against its guarantee. Root owns the cluster, and has none.
func standing(c v1.Capacity, depth int) string {
	var borrowed, below []string
	for _, name := range slices.Sorted(maps.Keys(c.Max)) {
		switch occupied := c.Used[name] - c.Promised[name]; {
		case depth == 0 || name == resource.PodsName:
		case occupied > c.Guarantee[name]:
			borrowed = append(borrowed, name)
		case occupied < c.Guarantee[name]:
			below = append(below, name)
		}
	}
	var parts []string
	if borrowed != nil {
		parts = append(parts, "borrowing "+strings.Join(borrowed, ","))
	}
	if below != nil {
		parts = append(parts, "below its guarantee of "+strings.Join(below, ","))
	}
	return strings.Join(parts, "; ")
}

func workload(a v1.Application) string {
	if a.Workload == nil {
		return ""
	}
	return a.Workload.Kind + "/" + a.Workload.Name
}

// Queues are the columns of queues.
var Queues = []Column[v1.Queue]{
	{"NAME", func(q v1.Queue) string { return q.Path }, false},
	{"VCORE(USED/GUARANTEE/MAX)", func(q v1.Queue) string { return usedAgainst(cpu, q.Usage, q.Guarantee, q.Max) }, false},
	{"MEMORY", func(q v1.Queue) string { return usedAgainst(memory, q.Usage, q.Guarantee, q.Max) }, false},
	{"APPS", func(q v1.Queue) string { return number(q.RunningApplications) }, false},
	{"PLACED", func(q v1.Queue) string { return number(q.PlacedPods) }, false},
	{"WAITING", func(q v1.Queue) string { return number(q.WaitingPods) }, false},
	{"DEVICES", func(q v1.Queue) string { return devices(q.Usage, q.Guarantee, q.Max) }, false},
	{"STANDING", queueStanding, false},
	{"STATE", queueState, true},
	{"PENDING", func(q v1.Queue) string { return amounts(q.Pending) }, true},
}

// Applications are the columns of applications. The first is the namespace.
var Applications = []Column[v1.Application]{
	{"NAMESPACE", func(a v1.Application) string { return a.Namespace }, false},
	{"NAME", func(a v1.Application) string { return a.ID }, false},
	{"QUEUE", func(a v1.Application) string { return a.Queue }, false},
	{"STATE", func(a v1.Application) string { return a.State }, false},
	{"PLACED", func(a v1.Application) string { return number(a.PlacedPods) }, false},
	{"WAITING", func(a v1.Application) string { return number(a.WaitingPods) }, false},
	{"REASON", func(a v1.Application) string { return cmp.Or(strings.Join(a.Reasons, ","), reasonOf(a.Reason).Kind) }, false},
	{startTitle, func(a v1.Application) string { return likelyStart(a.Forecast) }, false},
	{ageTitle, func(a v1.Application) string { return age(a.Submitted) }, false},
	{"WORKLOAD", workload, true},
	{"HELD", func(a v1.Application) string { return number(a.HeldPods) }, true},
	{"PLACE", func(a v1.Application) string { return place(a.Forecast) }, true},
	{latestTitle, func(a v1.Application) string { return latestStart(a.Forecast) }, true},
	{"USER", func(a v1.Application) string { return a.User }, true},
	{"USED", func(a v1.Application) string { return amounts(a.Used) }, true},
	{"MESSAGE", func(a v1.Application) string { return inLocalTime(reasonOf(a.Reason).Message) }, true},
}

func nodeState(n v1.Node) string {
	var states []string
	if n.Trouble != "" {
		states = append(states, n.Trouble)
	}
	if n.Cordoned {
		states = append(states, "Cordoned")
	}
	state := cmp.Or(strings.Join(states, ","), "Schedulable")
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
	{"VCORE(USED/CAPACITY)", func(n v1.Node) string { return usedAgainst(cpu, n.Usage, n.Capacity) }, false},
	{"MEMORY", func(n v1.Node) string { return usedAgainst(memory, n.Usage, n.Capacity) }, false},
	{"PLACED", func(n v1.Node) string { return number(n.PlacedPods) }, false},
	{"DEVICES", func(n v1.Node) string { return devices(n.Usage, n.Capacity) }, false},
	{"FREE", func(n v1.Node) string { return amounts(n.Free) }, true},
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
	if l.Share {
		text += " as a share"
	}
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
	{"VCORE", func(u v1.User) string { return usedAgainst(cpu, u.Usage) }, false},
	{"MEMORY", func(u v1.User) string { return usedAgainst(memory, u.Usage) }, false},
	{"WAITING", func(u v1.User) string { return number(u.WaitingPods) }, false},
	{"LIMITS", limits, false},
	{"PENDING", func(u v1.User) string { return amounts(u.Pending) }, true},
}

func podState(p v1.Pod) string {
	switch {
	case p.Nominated:
		return "Kept for another scheduler"
	case p.Replacement:
		return "Kept for a moved pod"
	case p.Unevictable:
		return p.State + ",Unevictable"
	}
	return p.State
}

func podName(p v1.Pod) string {
	if p.StandsFor == 0 {
		return p.Name
	}
	return "<" + number(p.StandsFor) + " " + cmp.Or(p.Role, "member") + " to come>"
}

func evictionOutcome(e v1.Eviction) string {
	switch {
	case e.Observed:
		return "Observed"
	case e.Spared:
		return "Spared"
	}
	return "Evicted"
}

func madeWayFor(e v1.Eviction) string {
	if e.For == nil {
		return ""
	}
	return e.For.Namespace + "/" + cmp.Or(e.For.Application, e.For.Name)
}

// Evictions are the columns of evictions. The first is the namespace.
var Evictions = []Column[v1.Eviction]{
	{"NAMESPACE", func(e v1.Eviction) string { return e.Pod.Namespace }, false},
	{"POD", func(e v1.Eviction) string { return e.Pod.Name }, false},
	{"APPLICATION", func(e v1.Eviction) string { return e.Pod.Application }, false},
	{"QUEUE", func(e v1.Eviction) string { return e.Queue }, false},
	{"NODE", func(e v1.Eviction) string { return e.Node }, false},
	{"REASON", func(e v1.Eviction) string { return e.Reason.Kind }, false},
	{"OUTCOME", evictionOutcome, false},
	{ageTitle, func(e v1.Eviction) string { return age(e.Time) }, false},
	{"FOR", madeWayFor, true},
	{"REQUEST", func(e v1.Eviction) string { return amounts(e.Request) }, true},
	{"MESSAGE", func(e v1.Eviction) string { return inLocalTime(e.Reason.Message) }, true},
}

var podColumns = []Column[v1.Pod]{
	{"NAMESPACE", func(p v1.Pod) string { return p.Namespace }, false},
	{"POD", podName, false},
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
