package view

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Application is an application, under way or finished.
type Application struct {
	Namespace, ID, Queue, User string
	// Group is the one that limits count it under, if any.
	Group                        string
	Phase                        ledger.Phase
	Submitted, Started, Finished time.Time
	Usage
	// UsedIn is by pool. It is nil where there is only one.
	UsedIn          []resource.List
	Waiting, Placed int
	Counted         bool  // against the max applications of its queues
	Priority        int32 // the highest that waits
	// Waiter is one of its waiting pods, and Reason that pod's. Either may be nil.
	Waiter *ledger.PodSpec
	Reason *reason.Reason
	Gangs  []Gang
	// Course is set once it has finished. Until then Reader.Courses gives it.
	Course *Course

	record *ledger.Application // for the engine's goroutine; nil once it has finished
}

// Course is what an application has been through.
type Course struct {
	Groups []string
	States []StateChange
	Peak   resource.List
	// Spent is the resource-seconds of the pods that have ended, and Lost those of the evicted among them.
	Spent, Lost resource.List
}

// Gang is a gang that is declared.
type Gang struct {
	Name     string
	Phase    ledger.GangPhase
	Placed   int
	Topology string
	Roles    []Role
}

// Role is how far one role's minimum is filled.
type Role struct {
	Name                 string
	Minimum, Taken, Held int
	Request              resource.List // nil in a gang that is declared by size
}

// Applications is all that are under way or remembered.
type Applications struct {
	// All has the newest first.
	All        []*Application
	Namespaces []string
}

// Lookup returns the latest application with an ID, or nil.
func (a *Applications) Lookup(namespace, id string) *Application {
	var found *Application
	for _, app := range a.All {
		if app.ID == id && app.Namespace == namespace && (found == nil || app.Finished.IsZero()) {
			found = app
		}
	}
	return found
}

// Applications returns all applications, without their pods.
func (r *Reader) Applications(ctx context.Context) (*Applications, error) {
	return share(ctx, r, "applications", func(v *visit) *Applications {
		var all []*Application
		walk(v, func(e *core.Engine) []*ledger.Application {
			all = r.recorder.finished.all()
			return slices.Clone(e.Books().Applications)
		}, func(_ *core.Engine, app *ledger.Application) int {
			c := r.recorder.courses[app]
			if c == nil {
				return 1
			}
			copied := &Application{}
			all = append(all, copied)
			return 4 + r.recorder.describe(copied, app, c)
		})
		now := time.Now()
		namespaces := map[string]bool{}
		all = slices.DeleteFunc(all, func(app *Application) bool { return app.record == nil && now.Sub(app.Finished) > finishedAge })
		for _, app := range all {
			namespaces[app.Namespace] = true
		}
		slices.SortFunc(all, func(a, b *Application) int {
			if order := b.Submitted.Compare(a.Submitted); order != 0 {
				return order
			}
			return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.ID, b.ID))
		})
		return &Applications{all, slices.Sorted(maps.Keys(namespaces))}
	})
}

// describe copies an application, and returns how many pods it has read.
func (r *Recorder) describe(to *Application, app *ledger.Application, c *course) (read int) {
	names := r.books.Names
	*to = Application{
		Namespace: app.Namespace, ID: app.ID, User: app.First.Claim.User, Phase: app.Phase(),
		Submitted: time.UnixMicro(app.Submitted), Started: c.started, Usage: totalOf(names, &app.Usage),
		Waiting: len(app.Pods) - app.Placed, Placed: app.Placed, Counted: app.Started, Priority: order.NoPriority, record: app,
	}
	if app.Seat != nil {
		to.Queue = app.Seat.Leaf.Path
		to.Group = app.Seat.Group
	}
	if pools := len(r.books.Tree.Pools); pools > 1 && app.Placed > 0 {
		for pool := range pools {
			to.UsedIn = append(to.UsedIn, names.List(app.Usage.In(queue.Used, pool)))
		}
	}
	if len(app.Priorities) > 0 {
		to.Priority = app.Priorities.Highest()
	}
	if len(app.Gangs) > 0 {
		to.Gangs = gangsOf(app)
	}
	if to.Waiting == 0 && len(to.Held) == 0 {
		return 0
	}
	// The last pod that began to wait is usually still waiting, so the search is rarely needed.
	isWaiter := func(p *ledger.Pod) bool { return p != nil && p.App == app && waits(p.State) && !p.Spec.StandIn }
	for !isWaiter(c.waiter) && read < len(app.Pods) {
		read++
		c.waiter = app.Pods[len(app.Pods)-read]
	}
	if isWaiter(c.waiter) {
		to.Waiter = c.waiter.Spec
		to.Reason = cmp.Or(app.Hindrance, reasonOf(c.waiter))
	}
	return read
}

func gangsOf(app *ledger.Application) (gangs []Gang) {
	for _, g := range app.Gangs {
		if g.Declaration == nil {
			continue
		}
		gang := Gang{Name: g.Name, Phase: g.Phase, Placed: g.Live, Topology: g.Declaration.Require}
		for _, slots := range g.Roles {
			role := Role{Name: slots.Name, Minimum: slots.Min, Taken: slots.Taken, Held: len(slots.StandIns)}
			if slots.Template != nil {
				role.Request = slots.Template.Request
			}
			gang.Roles = append(gang.Roles, role)
		}
		gangs = append(gangs, gang)
	}
	slices.SortFunc(gangs, func(a, b Gang) int { return strings.Compare(a.Name, b.Name) })
	return gangs
}

func (r *Recorder) courseOf(c *course, app *ledger.Application) *Course {
	names := r.books.Names
	return &Course{app.Groups, c.states, names.List(c.peak), names.List(c.spent), names.List(c.lost)}
}

// Courses returns the course of each of some applications. That of one which has just finished is empty.
func (r *Reader) Courses(ctx context.Context, apps ...*Application) ([]*Course, error) {
	v := &visit{ctx: ctx, source: r.source}
	courses := make([]*Course, 0, len(apps))
	walk(v, func(*core.Engine) []*Application { return apps }, func(_ *core.Engine, app *Application) int {
		if c := r.recorder.courses[app.record]; c != nil {
			courses = append(courses, r.recorder.courseOf(c, app.record))
		} else {
			courses = append(courses, cmp.Or(app.Course, &Course{}))
		}
		return 4
	})
	return courses, v.err
}
