// Package trace reads workloads and clusters from the files of several systems.
//
// Read goes through a file once. It checks every job, notes what the whole
// says of queues and nodes, and spools the jobs, so that they can be played in
// order of time, any number of times, without being kept in memory.
package trace

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Format names a kind of trace.
type Format string

// The formats.
const (
	CSV   Format = "csv"
	SLS   Format = "sls"
	Synth Format = "synth"
	Rumen Format = "rumen"
	SWF   Format = "swf"
	OpenB Format = "openb"
)

// Formats lists them.
var Formats = []Format{CSV, SLS, Synth, Rumen, SWF, OpenB}

var readers = map[Format]func(*input, *Trace) error{
	CSV: readCSV, SLS: readSLS, Synth: readSynth, Rumen: readRumen, SWF: readSWF, OpenB: readOpenB,
}

// Options say how to read a trace.
type Options struct {
	// Format is told from the content if it is empty.
	Format Format
	// Cluster replaces the trace's own.
	Cluster Cluster
}

// Trace is a workload that has been read and checked. It must be closed.
type Trace struct {
	Format     Format
	Jobs, Pods int
	// Queues are those that its jobs name, in order of appearance. One may be empty.
	Queues []string
	// Cluster is that of the options, else the trace's own, else nil.
	Cluster Cluster
	// Skipped counts the records that are not jobs to play, by cause.
	Skipped map[string]int
	// Notes say where the reading had to depart from the file.
	Notes []string
	// Drivers reports whether any job has a driver.
	Drivers bool

	// relative makes times count from the first job.
	relative bool
	first    time.Duration
	queues   map[string]bool
	demand   demand
	spool    spool
}

// Read reads a trace, plain or gzipped. The name is for messages.
func Read(name string, from io.Reader, options Options) (*Trace, error) {
	in, err := open(name, from)
	if err != nil {
		return nil, err
	}
	t := &Trace{Format: options.Format, Cluster: options.Cluster, Skipped: map[string]int{}, queues: map[string]bool{}, first: MaxTime}
	if t.Format == "" {
		t.Format, err = detect(in)
		if err != nil {
			return nil, err
		}
	}
	read := readers[t.Format]
	if read == nil {
		return nil, fmt.Errorf("there is no format %q; there are %v", t.Format, Formats)
	}
	err = read(in, t)
	if err == nil && t.Jobs == 0 && len(t.Skipped) == 0 {
		err = in.errorf(0, "", "it has no jobs, read as %s", t.Format)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// All yields the jobs by their time, and else in the order of the file. The
// caller must not change them. An error ends the sequence.
func (t *Trace) All() iter.Seq2[*Job, error] {
	return func(yield func(*Job, error) bool) {
		for job, err := range t.spool.all() {
			if err == nil && t.relative {
				shifted := *job
				shifted.Submit -= t.first
				job = &shifted
			}
			if !yield(job, err) {
				return
			}
		}
	}
}

// Close removes what was spooled.
func (t *Trace) Close() error { return t.spool.close() }

// allow refuses more jobs and pods, before they are made, if they pass a limit.
func (t *Trace) allow(jobs, podsEach float64) error {
	switch {
	case podsEach > MaxPodsPerJob:
		return fmt.Errorf("a job of %.0f pods is over the limit of %d", podsEach, MaxPodsPerJob)
	case float64(t.Jobs)+jobs > MaxJobs:
		return fmt.Errorf("%.0f jobs are over the limit of %d", float64(t.Jobs)+jobs, MaxJobs)
	case float64(t.Pods)+jobs*podsEach > MaxPods:
		return fmt.Errorf("%.0f pods are over the limit of %d", float64(t.Pods)+jobs*podsEach, MaxPods)
	}
	return nil
}

// add adds a job, which the trace then owns.
func (t *Trace) add(job *Job) error {
	pods := job.Pods()
	if err := t.allow(1, float64(pods)); err != nil {
		return err
	}
	if !t.queues[job.Queue] {
		if len(t.Queues) == MaxQueues {
			return fmt.Errorf("the trace names more queues than the limit of %d", MaxQueues)
		}
		t.queues[job.Queue] = true
		t.Queues = append(t.Queues, job.Queue)
	}
	t.demand.add(job)
	if len(t.demand.largest) > MaxResources {
		return fmt.Errorf("the trace names more resources than the limit of %d", MaxResources)
	}
	t.Jobs++
	t.Pods += pods
	t.first = min(t.first, job.Submit)
	t.Drivers = t.Drivers || job.Driver
	return t.spool.add(job)
}

// note adds a remark once, while there are few.
func (t *Trace) note(format string, args ...any) {
	const most = 20
	if text := fmt.Sprintf(format, args...); len(t.Notes) < most && !slices.Contains(t.Notes, text) {
		t.Notes = append(t.Notes, text)
	}
}

// demand is what all jobs ask for, from which a cluster can be made up.
type demand struct {
	largest resource.List      // of one pod
	work    map[string]float64 // amounts times seconds
	widest  int                // pods that must run at once
	end     float64            // in seconds, if nothing waits
}

func (d *demand) add(job *Job) {
	if d.work == nil {
		d.work = map[string]float64{}
	}
	seconds := make([]float64, len(job.Shapes))
	ideal := job.Ideal()
	for i := range job.Tasks {
		task := &job.Tasks[i]
		seconds[task.Shape] += float64(task.Count) * job.RunOf(task).Seconds()
	}
	switch {
	case job.Driver:
		seconds[0] += ideal
	case job.Gang:
		d.widest = max(d.widest, job.Pods())
	}
	for i, shape := range job.Shapes {
		for _, amount := range shape.Request {
			most, _ := d.largest.Get(amount.Name)
			d.largest = with(d.largest, amount.Name, max(most, amount.Value))
			d.work[amount.Name] += float64(amount.Value) * seconds[i]
		}
	}
	d.end = max(d.end, job.Submit.Seconds()+ideal)
}
