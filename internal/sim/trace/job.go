package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Limits on a trace and its cluster.
const (
	MaxJobs       = 20_000_000
	MaxPods       = 200_000_000
	MaxPodsPerJob = 2_000_000
	MaxNodes      = 200_000
	MaxQueues     = 10_000
	MaxResources  = 32
	// MaxName is the most bytes in any name.
	MaxName = 1024
	// MaxTime is the latest time and the longest duration.
	MaxTime = 100 * 365 * 24 * time.Hour
	// MaxRecord is the most bytes in one row, or in one JSON string or number.
	MaxRecord = 1 << 20
)

// Job is one application, in the terms that all formats share.
type Job struct {
	ID, Queue, User, Namespace string // all but ID may be empty
	Groups                     []string
	Submit                     time.Duration
	Priority                   int32
	// Gang makes all its pods start together, and go together.
	Gang bool
	// Unevictable says that its pods are never preempted.
	Unevictable bool
	// MaxRuntime is how long a pod may run before it is killed, or 0 for no limit.
	MaxRuntime time.Duration
	// Driver adds a pod of the first shape, which starts before the tasks and ends with the last of them.
	Driver bool
	Shapes []Shape
	Tasks  []Task // in order of stage
}

// Task is pods that are alike.
type Task struct {
	Shape int // an index of the job's Shapes
	Count int
	Run   time.Duration
	// Stage orders tasks: those of one begin when all of the one before have ended.
	Stage int
	Delay time.Duration // from the beginning of its stage to its request
}

// Shape is what a pod asks of a node.
type Shape struct {
	Request  resource.List
	Selector []Match
}

// Match is a label that a node must have, with any of some values.
type Match struct {
	Key    string
	Values []string
}

// Pods is the number of the job's pods.
func (j *Job) Pods() int {
	pods := 0
	if j.Driver {
		pods++
	}
	for i := range j.Tasks {
		pods += j.Tasks[i].Count
	}
	return pods
}

// RunOf is how long a task runs, which the max runtime may cut short.
func (j *Job) RunOf(task *Task) time.Duration {
	if j.MaxRuntime > 0 {
		return min(task.Run, j.MaxRuntime)
	}
	return task.Run
}

// Ideal is how long the job takes if no pod waits, in seconds.
func (j *Job) Ideal() float64 {
	var before, longest float64
	for i := range j.Tasks {
		task := &j.Tasks[i]
		if i > 0 && task.Stage != j.Tasks[i-1].Stage {
			before += longest
			longest = 0
		}
		longest = max(longest, (task.Delay + j.RunOf(task)).Seconds())
	}
	return before + longest
}

// shapeOf returns the index of a shape, and copies it in unless it is among the last few.
func (j *Job) shapeOf(request resource.List) int {
	const recent = 8
	for i := len(j.Shapes) - 1; i >= max(0, len(j.Shapes)-recent); i-- {
		if slices.Equal(j.Shapes[i].Request, request) {
			return i
		}
	}
	j.Shapes = append(j.Shapes, Shape{Request: slices.Clone(request)})
	return len(j.Shapes) - 1
}

func (m Match) String() string { return m.Key + "=" + strings.Join(m.Values, "|") }

// checkName refuses what no name in a trace may be.
func checkName(name string) error {
	if len(name) > MaxName {
		return fmt.Errorf("%.40q... is longer than the limit of %d bytes", name, MaxName)
	}
	if !utf8.ValidString(name) {
		return errors.New("the text is not UTF-8; save the file as UTF-8")
	}
	return nil
}

// with returns a list that has an amount, and stays sorted. It may reuse the list's storage.
func with(list resource.List, name string, value int64) resource.List {
	at := 0
	for at < len(list) && list[at].Name < name {
		at++
	}
	if at < len(list) && list[at].Name == name {
		list[at].Value = value
		return list
	}
	return slices.Insert(list, at, resource.Amount{Name: name, Value: value})
}
