package view

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Application is an application, under way or finished.
type Application struct {
	inspect.Application
	Started, Finished time.Time
	// Course is set once it has finished. Until then Reader.Courses gives it.
	Course *Course
}

// Course is what an application has been through.
type Course struct {
	Groups []string
	States []StateChange
	Peak   resource.List
	// Spent is the resource-seconds of the pods that have ended, and Lost those of the evicted among them.
	Spent, Lost resource.List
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
		read(v, func(i inspect.Inspector) *inspect.Cursor[*inspect.Application] {
			all = r.recorder.finished.all()
			return i.Applications()
		}, func(app *inspect.Application) {
			all = append(all, &Application{Application: *app, Started: r.recorder.courses[app.Serial].started})
		})
		now := time.Now()
		namespaces := map[string]bool{}
		all = slices.DeleteFunc(all, func(app *Application) bool { return !app.Finished.IsZero() && now.Sub(app.Finished) > finishedAge })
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

// Courses returns the course of each of some applications. That of one which has just finished is empty.
func (r *Reader) Courses(ctx context.Context, apps ...*Application) ([]*Course, error) {
	v := &visit{ctx: ctx, source: r.source}
	courses := make([]*Course, 0, len(apps))
	walk(v, func() []*Application { return apps }, func(_ inspect.Inspector, app *Application) int {
		if c := r.recorder.byName[[2]string{app.Namespace, app.ID}]; c != nil && app.Course == nil {
			courses = append(courses, c.copy())
		} else {
			courses = append(courses, cmp.Or(app.Course, &Course{}))
		}
		return 4
	})
	return courses, v.err
}
