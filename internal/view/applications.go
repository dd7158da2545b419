package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Application is an application, under way or finished. Its Serial is 0 if all its pods are gated or invalid, so that the engine has none.
type Application struct {
	*inspect.Application
	*Course
	Figures
	// Waiters are its waiting pods, the most first.
	Waiters  []Waiters
	Finished time.Time

	pools uint64 // a bit for each that it has a pod in, or had one if it has finished
}

// Waiters are an application's pods that wait for one thing, in one pool.
type Waiters struct {
	*inspect.Wait
	Pool, Pods int
	Oldest     *inspect.Pod
	// Request is what they will take, with the members of their gangs that do not exist yet.
	Request resource.List
}

// State is the Phase, except that an application whose pods have failed does not complete.
func (a *Application) State() ledger.Phase {
	switch {
	case a.Failed && a.Phase == ledger.PhaseCompleting:
		return ledger.PhaseFailing
	case a.Failed && a.Phase == ledger.PhaseCompleted:
		return ledger.PhaseFailed
	}
	return a.Phase
}

// IsIn reports whether the application has a pod in a pool.
func (a *Application) IsIn(pool int) bool { return pool == AllPools || a.pools&(1<<pool) != 0 }

// In returns its figures in a pool.
func (a *Application) In(pool int) (f Figures) {
	if pool == AllPools || a.pools == 1<<pool {
		return a.Figures
	}
	for at := 0; a.IsIn(pool) && at < len(a.Pods); at++ {
		if p := &a.Pods[at]; p.Pool == pool {
			f.count(p)
		}
	}
	return f
}

// WaitersIn returns those in a pool.
func (a *Application) WaitersIn(pool int) []Waiters {
	if pool == AllPools {
		return a.Waiters
	}
	return slices.DeleteFunc(slices.Clone(a.Waiters), func(w Waiters) bool { return w.Pool != pool })
}

// WaitsFor reports whether any of its pods in a pool has a kind of reason, in any case.
func (a *Application) WaitsFor(kind string, pool int) bool {
	is := func(why *reason.Reason) bool { return why != nil && strings.EqualFold(kind, string(why.Kind)) }
	return is(a.Hindrance) || slices.ContainsFunc(a.WaitersIn(pool), func(w Waiters) bool { return is(w.Reason) })
}

// Has reports whether a workload has pods in the application. An empty kind or name stands for all.
func (a *Application) Has(kind, name string) bool {
	return slices.ContainsFunc(a.Workloads, func(w workload.Name) bool { return w.Is(kind, name) })
}

// addUp makes its sums from its pods.
func (a *Application) addUp() {
	type line struct {
		wait *inspect.Wait
		pool int
	}
	var indexOf map[line]int
	var lastGang *inspect.Gang
	for at := range a.Pods {
		p := &a.Pods[at]
		a.count(p)
		a.pools |= 1 << p.Pool
		if !p.Waits() {
			continue
		}
		if indexOf == nil {
			indexOf = map[line]int{}
		}
		index, known := indexOf[line{p.Wait, p.Pool}]
		if !known {
			index = len(a.Waiters)
			indexOf[line{p.Wait, p.Pool}] = index
			a.Waiters = append(a.Waiters, Waiters{Wait: p.Wait, Pool: p.Pool, Oldest: p})
		}
		w := &a.Waiters[index]
		w.Pods += p.Count()
		if p.Spec.CompareAge(w.Oldest.Spec) < 0 {
			w.Oldest = p
		}
		if w.Gang == nil {
			w.Request.Add(p.Size.List, int64(p.Count()))
		} else if p.Gang != lastGang { // The members of a gang are next to each other.
			w.Request.Add(w.Gang, 1)
			lastGang = p.Gang
		}
	}
	slices.SortFunc(a.Waiters, func(x, y Waiters) int { return cmp.Or(y.Pods-x.Pods, x.Oldest.Spec.CompareAge(y.Oldest.Spec)) })
}

// Applications is all that are under way or remembered.
type Applications struct {
	// All has the newest first.
	All        []*Application
	Namespaces []string
}

// applications adds up those of the engine, of the pods that it has in none, and of the past.
func (t *taken) applications() *Applications {
	all := make([]*Application, 0, len(t.courses)+len(t.finished))
	block := make([]Application, len(t.courses))
	for at := range block {
		block[at] = Application{Application: &t.engine.Applications[at], Course: t.courses[at]}
		all = append(all, &block[at])
	}
	all = adopt(all, t.strays())
	for _, app := range all {
		app.addUp()
	}
	for _, app := range t.finished {
		if t.engine.Time.Sub(app.Finished) <= finishedAge {
			all = append(all, app.inPools(t.engine.Tree.Pools))
		}
	}
	namespaces := map[string]bool{}
	for _, app := range all {
		namespaces[app.Namespace] = true
	}
	slices.SortFunc(all, func(a, b *Application) int {
		if order := b.Submitted.Compare(a.Submitted); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.ID, b.ID), cmp.Compare(b.Serial, a.Serial))
	})
	return &Applications{all, slices.Sorted(maps.Keys(namespaces))}
}

// inPools returns a copy of a finished application that knows which of the present pools it has run in.
func (a *Application) inPools(pools []string) *Application {
	copied := *a
	for pool, name := range pools {
		if slices.Contains(a.RanIn, name) {
			copied.pools |= 1 << pool
		}
	}
	return &copied
}

// Lookup returns the run of an ID that was under way at a time, or the latest if the time is zero. It may return nil.
func (m *Moment) Lookup(namespace, id string, at time.Time) *Application {
	var found *Application
	for _, run := range m.runsByName()[inspect.Name{Namespace: namespace, ID: id}] {
		switch {
		case at.IsZero():
			if found == nil || endsBefore(found, run) {
				found = run
			}
		case run.Submitted.After(at), !run.Finished.IsZero() && run.Finished.Before(at):
		case found == nil || endsBefore(run, found):
			found = run
		}
	}
	return found
}

func endsBefore(a, b *Application) bool {
	return !a.Finished.IsZero() && (b.Finished.IsZero() || a.Finished.Before(b.Finished))
}

func (m *Moment) runsByName() map[inspect.Name][]*Application {
	return memo(m, "runs", func() map[inspect.Name][]*Application {
		runs := make(map[inspect.Name][]*Application, len(m.Applications.All))
		for _, app := range m.Applications.All {
			name := inspect.Name{Namespace: app.Namespace, ID: app.ID}
			runs[name] = append(runs[name], app)
		}
		return runs
	})
}

// OfWorkload returns the latest application of a workload, one that is under way if there is any. It may return nil.
func (m *Moment) OfWorkload(namespace, kind, name string) *Application {
	var found *Application
	for _, app := range m.Applications.All {
		if app.Namespace == namespace && app.Has(kind, name) && (found == nil || endsBefore(found, app)) {
			found = app
		}
	}
	return found
}
