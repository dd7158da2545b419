package trace

import (
	"cmp"
	"strconv"
	"time"
)

// readRumen reads MapReduce's job history. Each attempt that ran is a container of the default size.
func readRumen(in *input, trace *Trace) error {
	d := newDocument(in)
	hosts := hostsFor(trace)
	size := yarnContainer(nil)
	trace.relative = true
	idle := 0
	attempt := func(app *application, c container) error {
		var start, finish time.Duration
		err := d.object(func(key string) error {
			switch key {
			case "startTime":
				return d.millis(&start)
			case "finishTime":
				return d.millis(&finish)
			case "hostName":
				return d.readHost(hosts)
			}
			return d.skip()
		})
		c.Count = 1
		c.Run = finish - start
		if err != nil || start <= 0 || c.Run <= 0 { // Rumen writes -1 for a time that it lacks.
			idle++
			return err
		}
		return app.add(c, size)
	}
	tasks := func(app *application, c container) error {
		return d.list(func() error {
			return d.object(func(key string) error {
				if key == "attempts" {
					return d.list(func() error { return attempt(app, c) })
				}
				return d.skip()
			})
		})
	}
	err := d.objects(func() error {
		app := newApplication()
		line := 0
		app.Submit = unset
		err := d.object(func(key string) error {
			if line == 0 {
				line = d.line()
			}
			switch key {
			case "jobID":
				return d.text(&app.ID)
			case "user":
				return d.text(&app.User)
			case "queue":
				return d.text(&app.Queue)
			case "submitTime":
				return d.millis(&app.Submit)
			case "mapTasks":
				return tasks(app, container{priority: mapPriority})
			case "reduceTasks":
				return tasks(app, container{priority: reducePriority, reduce: true})
			}
			return d.skip()
		})
		switch {
		case err != nil:
			return err
		case app.Submit == unset:
			return in.errorf(cmp.Or(line, d.line()), "submitTime", "the job has none")
		case app.Submit < 0:
			trace.Skipped["no submit time"]++
		case len(app.containers) == 0:
			trace.Skipped["no attempt that ran"]++
		default:
			app.ID = cmp.Or(app.ID, strconv.Itoa(trace.Jobs))
			return in.wrap(line, "", trace.add(app.job(size, "")))
		}
		return nil
	})
	hosts.giveTo(trace)
	if idle > 0 {
		trace.note("Attempts that have no run time are left out: %d.", idle)
	}
	return err
}
