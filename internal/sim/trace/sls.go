package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// unset is a time that a file does not give.
const unset = time.Duration(math.MinInt64)

type slsReader struct {
	*document
	trace   *Trace
	hosts   *hosts
	request resource.List // reused for each task
}

// readSLS reads the jobs of YARN's Scheduler Load Simulator.
func readSLS(in *input, trace *Trace) error {
	r := &slsReader{document: newDocument(in), trace: trace, hosts: hostsFor(trace)}
	err := r.objects(r.entry)
	r.hosts.giveTo(trace)
	return err
}

// entry reads a job, or the size of the cluster.
func (r *slsReader) entry() error {
	app := newApplication()
	master := yarnContainer(nil)
	var label string
	line := 0
	copies := 1
	nodes := -1
	racks := 1
	isJob := false
	app.Submit = unset
	err := r.object(func(key string) error {
		if line == 0 {
			line = r.line()
		}
		isJob = isJob || strings.HasPrefix(key, "job.")
		switch key {
		case "num.nodes":
			return r.whole(&nodes, 0, MaxNodes)
		case "num.racks":
			return r.whole(&racks, 1, MaxNodes)
		case "job.start.ms":
			return r.span(&app.Submit)
		case "job.id":
			return r.text(&app.ID)
		case "job.queue.name":
			return r.text(&app.Queue)
		case "job.user":
			return r.text(&app.User)
		case "job.label.expression":
			return r.text(&label)
		case "job.count":
			return r.whole(&copies, 1, MaxJobs)
		case "job.tasks":
			return r.list(func() error { return r.task(app) })
		case "am.type", "yarn.sls.am.type":
			return cmp.Or(r.text(&app.kind), checkKind(app.kind))
		}
		if name, ok := strings.CutPrefix(key, "am."); ok {
			return r.yarnAmount(&master, name)
		}
		return r.skip()
	})
	if err == nil && nodes > 0 && r.hosts != nil {
		err = r.in.wrap(line, "num.nodes", r.hosts.addRacks(nodes, racks))
	}
	switch {
	case err != nil || nodes >= 0 && !isJob:
		return err
	case app.Submit == unset:
		return r.in.errorf(cmp.Or(line, r.line()), "job.start.ms", "the job has none")
	case len(app.containers) == 0:
		return r.in.errorf(line, "job.tasks", "the job has none")
	}
	if err := r.trace.allow(float64(copies), float64(app.pods)); err != nil {
		return r.in.wrap(line, "job.count", err)
	}
	job := app.job(master, label)
	for range copies {
		next := *job
		if copies > 1 || next.ID == "" {
			next.ID = strconv.Itoa(r.trace.Jobs)
		}
		if err := r.trace.add(&next); err != nil {
			return r.in.wrap(line, "", err)
		}
	}
	return nil
}

func (r *slsReader) span(into *time.Duration) error {
	err := r.millis(into)
	if err == nil && *into < 0 {
		return errors.New("it is negative")
	}
	return err
}

func (r *slsReader) task(app *application) error {
	c := container{Task: Task{Count: 1, Run: unset}, priority: mapPriority}
	r.request = yarnContainer(r.request)
	duration := unset
	start := unset
	end := unset
	err := r.object(func(key string) error {
		switch key {
		case "count":
			return r.whole(&c.Count, 1, MaxPodsPerJob)
		case "container.duration.ms":
			return r.span(&c.Run)
		case "duration.ms":
			return r.span(&duration)
		case "container.start.ms":
			return r.span(&start)
		case "container.end.ms":
			return r.span(&end)
		case "container.request.delay":
			return r.span(&c.Delay)
		case "container.priority":
			return r.whole(&c.priority, math.MinInt32, math.MaxInt32)
		case "container.host":
			return r.readHost(r.hosts)
		case "container.type":
			kind, err := r.scalar("a string")
			c.reduce = isReduce(string(kind))
			if err == nil && !c.reduce && !isMap(string(kind)) {
				r.trace.note("Containers of the type %.40q are played as maps.", kind)
			}
			return err
		case "container.execution.type":
			kind, err := r.scalar("a string")
			if strings.EqualFold(string(kind), "opportunistic") {
				r.trace.note("Opportunistic containers are played as guaranteed ones.")
			}
			return err
		case "container.allocation.id":
		default:
			if name, ok := strings.CutPrefix(key, "container."); ok {
				return r.yarnAmount(&r.request, name)
			}
		}
		return r.skip()
	})
	switch {
	case err != nil:
		return err
	case c.Run != unset:
	case duration != unset:
		c.Run = duration
	case start != unset && end != unset:
		c.Run = end - start
	default:
		return r.fail("container.duration.ms", errors.New("the task has none, nor a start and an end"))
	}
	if c.Run <= 0 {
		return r.fail("container.duration.ms", fmt.Errorf("the task lasts %d ms, and must last more than 0", c.Run.Milliseconds()))
	}
	return app.add(c, r.request)
}

// readSLSNodes reads an object for each rack.
func readSLSNodes(in *input, c *census) error {
	d := newDocument(in)
	return d.objects(func() error {
		var rack string
		first := len(c.Cluster)
		err := d.object(func(key string) error {
			switch key {
			case "rack":
				return d.text(&rack)
			case "nodes":
				return d.list(func() error { return readSLSNode(d, c) })
			}
			return d.skip()
		})
		for _, group := range c.Cluster[first:] {
			group.Labels[RackLabel] = strings.Trim(rack, "/")
		}
		return err
	})
}

func readSLSNode(d *document, c *census) error {
	group := Nodes{Count: 1, Capacity: yarnNode(), Labels: map[string]string{}}
	var labels string
	err := d.object(func(key string) error {
		switch key {
		case "node":
			return d.text(&group.Name)
		case "labels":
			return d.text(&labels)
		}
		return d.yarnAmount(&group.Capacity, key)
	})
	if err != nil {
		return err
	}
	// A node is in one pool, so the first of its labels counts.
	if at := strings.IndexAny(labels, ",("); at >= 0 {
		labels = labels[:at]
	}
	labels = strings.TrimSpace(labels)
	if labels != "" {
		group.Labels[PoolLabel] = labels
	}
	return c.add(group)
}
