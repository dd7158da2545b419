package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

func workloadOf(app *view.Application) *v1.Workload {
	if len(app.Workloads) == 0 {
		return nil
	}
	return new(v1.Workload(app.Workloads[0]))
}

func (c *call) applicationOf(app *view.Application, pool int) v1.Application {
	answer := v1.Application{
		Namespace: app.Namespace, ID: app.ID, Workload: workloadOf(app), Queue: app.Queue, Recovery: app.Queue == queue.RecoveryPath,
		User: app.User, State: string(app.State()), Submitted: app.Submitted, Started: app.Started, Finished: app.Finished,
		Usage: usageOf(app.In(pool)), Reason: c.mainReason(app, pool), Gangs: gangsOf(app), Forecast: c.forecastOf(app),
	}
	for _, w := range app.WaitersIn(pool) {
		if w.Reason != nil && !slices.Contains(answer.Reasons, string(w.Reason.Kind)) {
			answer.Reasons = append(answer.Reasons, string(w.Reason.Kind))
		}
	}
	return answer
}

// mainReason is the one that most of an application's pods in a pool have, or with no such pod what has stopped it as a whole.
func (c *call) mainReason(app *view.Application, pool int) *v1.Reason {
	for _, w := range app.WaitersIn(pool) {
		if w.Reason != nil {
			return c.reasonFor(w.Wait)
		}
	}
	return c.reasonFor(&inspect.Wait{Reason: app.Hindrance})
}

// gangsOf counts the members of each gang from the application's pods.
func gangsOf(app *view.Application) []v1.Gang {
	type role struct {
		gang *inspect.Gang
		name string
	}
	members := map[role][]*inspect.Pod{}
	for at := 0; len(app.Gangs) > 0 && at < len(app.Pods); at++ {
		p := &app.Pods[at]
		members[role{p.Gang, p.Role}] = append(members[role{p.Gang, p.Role}], p)
	}
	var gangs []v1.Gang
	for at := range app.Gangs {
		g := &app.Gangs[at]
		described := v1.Gang{Name: g.Name, State: gangState(g), Topology: g.Topology, Lost: g.Lost, Roles: []v1.Role{}}
		roles := g.Roles
		if members[role{g, ""}] != nil && !slices.ContainsFunc(roles, func(r inspect.Role) bool { return r.Name == "" }) {
			roles = append(slices.Clip(roles), inspect.Role{}) // for members that name no declared role
		}
		for _, r := range roles {
			f := view.FiguresOfPods(members[role{g, r.Name}])
			described.Minimum += r.Minimum
			described.Placed += f.PlacedPods
			described.Held += f.HeldPods
			described.Waiting += f.WaitingPods
			described.Roles = append(described.Roles, v1.Role{
				Name: r.Name, Minimum: r.Minimum, Placed: f.PlacedPods, Held: f.HeldPods, Waiting: f.WaitingPods, Request: resources(r.Request),
			})
		}
		gangs = append(gangs, described)
	}
	return gangs
}

func gangState(g *inspect.Gang) string {
	switch {
	case g.Phase == gang.Overdue: // It lasts only until its binds are answered.
		return gang.Started.String()
	case g.Phase == gang.Forming && g.Suspended:
		return "Suspended"
	}
	return g.Phase.String()
}

func inState(app *view.Application, state string, pool int) bool {
	switch state {
	case "active", "finished":
		return app.Finished.IsZero() == (state == "active")
	case "waiting":
		return len(app.WaitersIn(pool)) > 0
	}
	return state == "" || state == string(app.State())
}

// isFound reports whether a search finds an application, by any name that it has.
func isFound(app *view.Application, found func(...string) bool) bool {
	for _, w := range app.Workloads {
		if found(w.Name) {
			return true
		}
	}
	return found(app.ID, app.Namespace, app.Queue, app.User)
}

func (c *call) listApplications() (any, error) {
	state, stateErr := c.oneOf("state", v1.ApplicationFilters...)
	namespace, namespaceErr := c.chosenNamespace()
	pool, poolErr := c.chosenPool()
	err := cmp.Or(stateErr, namespaceErr, poolErr)
	// With one namespace, the cluster need not be asked about every other.
	visible := c.Moment.Applications
	if err == nil && namespace == "" {
		visible, err = c.VisibleApplications()
	}
	if err != nil {
		return nil, err
	}
	var list v1.ApplicationList
	user := c.Query("user")
	why := c.Query("reason")
	kind, name := c.Query("kind"), c.Query("workload")
	inQueue := c.inQueue()
	found := c.searcher()
	list.Paging, list.Items, err = page(c, keep(visible.All, func(app *view.Application) bool {
		return (namespace == "" || app.Namespace == namespace) && (user == "" || app.User == user) && inQueue(app.Queue) && app.IsIn(pool) &&
			inState(app, state, pool) && (why == "" || app.WaitsFor(why, pool)) && (kind+name == "" || app.Has(kind, name)) && isFound(app, found)
	}), func(app *view.Application) v1.Application { return c.applicationOf(app, pool) })
	return list, err
}

// findApplication returns the one in the path. Where none has that ID, it is taken for a workload's name.
func (c *call) findApplication() (*view.Application, error) {
	namespace := c.PathValue("namespace")
	id := c.PathValue("id")
	if err := c.DemandNamespace(namespace); err != nil {
		return nil, err
	}
	if text := c.Query("at"); text != "" {
		return c.findRun(namespace, id, text)
	}
	app := c.Moment.Lookup(namespace, id, time.Time{})
	if app == nil {
		app = c.Moment.OfWorkload(namespace, "", id)
	}
	if pod := c.Moment.Pod(namespace, id); app == nil && pod != nil {
		app = c.Moment.Lookup(namespace, pod.Application, time.Time{})
	}
	if app == nil {
		return nil, route.Fail(http.StatusNotFound, "there is no application %.200q in namespace %.100q", id, namespace)
	}
	return app, nil
}

func (c *call) findRun(namespace, id, text string) (*view.Application, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, route.Fail(http.StatusBadRequest, "at is %.60q; use a time such as 2026-03-01T12:00:00Z", text)
	}
	app := c.Moment.Lookup(namespace, id, at)
	if app == nil {
		return nil, route.Fail(http.StatusNotFound, "no run of application %.200q in namespace %.100q is remembered from %s", id, namespace, at.UTC().Format(time.RFC3339))
	}
	return app, nil
}

func (c *call) getApplication() (any, error) {
	app, err := c.findApplication()
	if err != nil {
		return nil, err
	}
	detail := v1.ApplicationDetail{
		Application: c.applicationOf(app, view.AllPools), Groups: app.Groups, Peak: resources(app.Peak), States: statesOf(app),
		EndedPods: v1.EndedPods{Succeeded: app.SucceededPods, Failed: app.FailedPods, Evicted: app.EvictedPods, Deleted: app.DeletedPods},
	}
	// A name without root is that of a queue below some parent.
	if !strings.HasSuffix(strings.ToLower("."+app.Queue), strings.ToLower("."+app.AskedQueue)) {
		detail.AskedQueue = app.AskedQueue
	}
	if len(app.Pods) == 0 {
		detail.Outcome = outcomeOf(app)
	}
	return detail, nil
}

// statesOf names the last states as State does.
func statesOf(app *view.Application) []v1.StateChange {
	states := convert(app.States, func(s view.StateChange) v1.StateChange { return v1.StateChange{Time: s.Time, State: string(s.Phase)} })
	failing := map[ledger.Phase]ledger.Phase{ledger.PhaseCompleting: ledger.PhaseFailing, ledger.PhaseCompleted: ledger.PhaseFailed}
	for at := len(states) - 1; app.Failed && at >= 0 && failing[app.States[at].Phase] != ""; at-- {
		states[at].State = string(failing[app.States[at].Phase])
	}
	return states
}

func outcomeOf(app *view.Application) *v1.Outcome {
	ended := cmp.Or(app.Ended, app.Finished, app.Submitted)
	started := cmp.Or(app.Started, ended)
	outcome := &v1.Outcome{
		Ended: ended, WaitedSeconds: roundedSeconds(started.Sub(app.Submitted)), RanSeconds: roundedSeconds(ended.Sub(started)), Hours: v1.Hours{},
	}
	for _, spent := range app.Spent {
		outcome.Hours[spent.Name] = resource.HoursOf(spent.Value, time.Second.Milliseconds()).In(spent.Name)
	}
	return outcome
}

func roundedSeconds(d time.Duration) int64 { return seconds(max(d, 0).Round(time.Second)) }

func (c *call) listEvictions() (any, error) {
	namespace, namespaceErr := c.chosenNamespace()
	pool, poolErr := c.chosenPool()
	if err := cmp.Or(namespaceErr, poolErr); err != nil {
		return nil, err
	}
	inQueue := c.inQueue()
	found := c.searcher()
	evictions := keep(c.Moment.Evictions, func(e view.Eviction) bool {
		return (namespace == "" || e.Pod.Namespace == namespace) && inQueue(e.Queue) && c.Sees(e.Pod.Namespace) && c.wasIn(&e, pool) && c.isEvictionFound(&e, found)
	})
	var list v1.EvictionList
	var err error
	list.Paging, list.Items, err = page(c, evictions, func(e view.Eviction) v1.Eviction {
		return v1.Eviction{
			Time: e.Time, Pod: v1.PodName(e.Pod), Queue: e.Queue, Node: e.Node, Request: resources(e.Request),
			Reason: *reasonOf(e.Why), For: c.name(e.For), Observed: e.Observed, Spared: e.Spared,
		}
	})
	return list, err
}

// wasIn goes by the pool that the eviction's node is in now.
func (c *call) wasIn(e *view.Eviction, pool int) bool {
	if pool == view.AllPools {
		return true
	}
	n := c.Moment.Nodes.Lookup(e.Node)
	return n != nil && n.Pool == c.Moment.Tree.Pools[pool]
}

func (c *call) isEvictionFound(e *view.Eviction, found func(...string) bool) bool {
	if found(e.Pod.Name, e.Pod.Application, e.Node) {
		return true
	}
	app := c.Moment.Lookup(e.Pod.Namespace, e.Pod.Application, e.Time)
	return app != nil && isFound(app, found)
}
