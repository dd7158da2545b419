package trace

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// The fields of the Standard Workload Format that are read, by their position.
const (
	swfNumber, swfSubmit, swfRun, swfUsed = 0, 1, 3, 4
	swfRequested, swfMaxRuntime           = 7, 8
	swfUser, swfGroup                     = 11, 12
	swfFields                             = 18
)

var swfNames = map[int]string{
	swfNumber: "job number", swfSubmit: "submit time", swfRun: "run time", swfUsed: "allocated processors",
	swfRequested: "requested processors", swfMaxRuntime: "requested time", swfUser: "user", swfGroup: "group",
}

const oneProcessor = 1000

// looksLikeSWF reports whether a text has one of the format's headers, or starts with one of its rows.
func looksLikeSWF(head []byte) bool {
	for line := range bytes.Lines(head) {
		text := strings.TrimSpace(string(line))
		if key, _ := swfHeader(text); key == "maxprocs" || key == "maxnodes" || key == "version" {
			return true
		}
		if fields := strings.Fields(text); len(fields) > 0 && text[0] != ';' {
			_, err := strconv.Atoi(fields[0])
			return err == nil && len(fields) >= swfFields
		}
	}
	return false
}

func swfHeader(line string) (key, value string) {
	comment, isComment := strings.CutPrefix(line, ";")
	key, value, hasValue := strings.Cut(comment, ":")
	if words := strings.Fields(value); isComment && hasValue && len(words) > 0 {
		return strings.ToLower(strings.TrimSpace(key)), words[0]
	}
	return "", ""
}

type swfLog struct {
	in           *input
	trace        *Trace
	line         int
	procs, nodes int // as the header gives them
	machine      int // processors; 0 until the first job
	shapes       []Shape
}

// readSWF reads a log of the Parallel Workloads Archive. Its machine is one node.
func readSWF(in *input, trace *Trace) error {
	l := &swfLog{in: in, trace: trace, shapes: []Shape{{Request: with(nil, resource.VCoreName, oneProcessor)}}}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, MaxRecord)
	l.line = 1
	for ; lines.Scan() && lines.Err() == nil; l.line++ {
		var err error
		if text := strings.TrimSpace(lines.Text()); strings.HasPrefix(text, ";") {
			err = l.header(text)
		} else if text != "" {
			row, _, _ := strings.Cut(text, ";")
			err = l.row(strings.Fields(row))
		}
		if err != nil {
			return in.wrap(l.line, "", err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return in.wrap(l.line, "", errLongRecord)
	}
	return in.wrap(l.line, "", lines.Err())
}

func (l *swfLog) header(text string) (err error) {
	const most = 100_000_000
	switch key, value := swfHeader(text); key {
	case "maxprocs":
		l.procs, err = parseWhole(value, -1, most)
		return l.in.wrap(l.line, "MaxProcs", err)
	case "maxnodes":
		l.nodes, err = parseWhole(value, -1, most)
		return l.in.wrap(l.line, "MaxNodes", err)
	}
	return nil
}

func (l *swfLog) sizeMachine() error {
	if l.trace.Cluster == nil {
		procs := cmp.Or(max(l.procs, 0), max(l.nodes, 0))
		if procs == 0 {
			return errors.New("no header gives MaxProcs before the first job; give the machine with --nodes 1xcpu=N")
		}
		l.trace.Cluster = Cluster{{Name: "machine", Count: 1, Capacity: with(nil, resource.VCoreName, int64(procs)*oneProcessor)}}
	}
	_, capacity := l.trace.Cluster.Size()
	vcore, _ := capacity.Get(resource.VCoreName)
	l.machine = max(int(vcore/oneProcessor), 1)
	return nil
}

func (l *swfLog) row(fields []string) error {
	if len(fields) < swfFields {
		return fmt.Errorf("the row has %d fields, and the format %d", len(fields), swfFields)
	}
	if l.machine == 0 {
		if err := l.sizeMachine(); err != nil {
			return err
		}
	}
	var values [swfFields]float64
	for i := range values {
		name, read := swfNames[i]
		if !read {
			continue
		}
		least := -1.0
		most := MaxTime.Seconds()
		if i == swfSubmit {
			least = 0
		} else if i != swfRun && i != swfMaxRuntime {
			most = 1e15
		}
		var err error
		values[i], err = parseNumber(fields[i], least, most)
		if err != nil {
			return l.in.wrap(l.line, fmt.Sprintf("field %d, %s", i+1, name), err)
		}
	}
	id := func(field int) string { return strconv.FormatFloat(values[field], 'f', -1, 64) }
	size := cmp.Or(max(int(values[swfRequested]), 0), int(values[swfUsed]))
	run := fromSeconds(values[swfRun])
	switch {
	case run <= 0:
		l.trace.Skipped["no run time"]++
	case size <= 0:
		l.trace.Skipped["no size"]++
	case size > l.machine:
		l.trace.Skipped["larger than the machine"]++
	case size > ledger.MaxMembers:
		l.trace.Skipped[fmt.Sprintf("more than the %d pods of a gang", ledger.MaxMembers)]++
	default:
		job := &Job{
			ID: id(swfNumber), Submit: fromSeconds(values[swfSubmit]), Gang: true, MaxRuntime: cmp.Or(max(fromSeconds(values[swfMaxRuntime]), 0), run),
			Shapes: l.shapes, Tasks: []Task{{Count: size, Run: run}},
		}
		if values[swfUser] >= 0 {
			job.User = "user" + id(swfUser)
		}
		if values[swfGroup] >= 0 {
			job.Groups = []string{"group" + id(swfGroup)}
		}
		return l.trace.add(job)
	}
	return nil
}
