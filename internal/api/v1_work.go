package api

import (
	"net/http"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/gang"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

var podStates = [...]string{ledger.Waiting: "Waiting", ledger.Held: "Held", ledger.Binding: "Binding", ledger.Running: "Running", ledger.Leaving: "Leaving"}

func reasonOf(why *reason.Reason) *v1.Reason {
	if why == nil {
		return nil
	}
	why = withoutLapsedStart(why)
	answer := &v1.Reason{Kind: string(why.Kind), Message: why.String(), Queue: why.Queue, Subject: why.Subject, Pool: why.Pool, Start: why.Start}
	if why.Resource != "" && why.Need > 0 {
		shown := func(value int64) float64 { return resource.Shown(why.Resource, value) }
		answer.Arithmetic = &v1.Arithmetic{Resource: why.Resource, Need: shown(why.Need), Used: shown(why.Used), Ahead: shown(why.Ahead), Limit: shown(why.Limit)}
	}
	if why.Kind == reason.NoRoom {
		answer.Nodes = &v1.NodeCount{Total: why.Nodes, RuledOut: convert(why.Refused, func(r reason.Refusal) v1.RuledOut { return v1.RuledOut(r) })}
	}
	return answer
}

func (c *call) applicationOf(app *view.Application) v1.Application {
	return v1.Application{
		Namespace: app.Namespace, ID: app.ID, Queue: app.Queue, Recovery: app.Queue == queue.RecoveryPath, User: app.User, State: string(app.Phase),
		Submitted: app.Submitted, Started: app.Started, Finished: app.Finished, Usage: usageOf(app.Usage),
		WaitingPods: app.Waiting, PlacedPods: app.Placed, Reason: reasonOf(app.Reason), Gangs: convert(app.Gangs, gangOf),
		Forecast: c.forecastOf(app),
	}
}

func gangOf(g inspect.Gang) v1.Gang {
	phase := g.Phase
	if phase == gang.Overdue { // It lasts only until its binds are answered.
		phase = gang.Started
	}
	described := v1.Gang{Name: g.Name, State: phase.String(), Placed: g.Placed, Topology: g.Topology, Roles: []v1.Role{}}
	if g.Suspended && phase == gang.Forming {
		described.State = "Suspended"
	}
	for _, role := range g.Roles {
		described.Minimum += role.Minimum
		described.Held += role.Held
		described.Roles = append(described.Roles, v1.Role{Name: role.Name, Minimum: role.Minimum, Placed: role.Taken, Held: role.Held, Request: resources(role.Request)})
	}
	return described
}

// inQueue returns a test of whether a path passes the call's filter on queues.
func (c *call) inQueue() func(string) bool {
	ancestor := strings.ToLower(c.Query("queue"))
	return func(path string) bool { return ancestor == "" || view.Within(path, ancestor) }
}

// chosenNamespace returns the namespace that the call filters on, if any.
func (c *call) chosenNamespace() (string, error) {
	if namespace := c.Query("namespace"); namespace != "" {
		return namespace, c.DemandNamespace(namespace)
	}
	return "", nil
}

func (c *call) listApplications() (any, error) {
	state, err := c.oneOf("state", v1.ApplicationFilters...)
	if err != nil {
		return nil, err
	}
	namespace, err := c.chosenNamespace()
	if err != nil {
		return nil, err
	}
	// With one namespace, the cluster need not be asked about every other.
	visible, err := c.Views.Applications(c.Context())
	if namespace == "" {
		visible, _, err = c.VisibleApplications()
	}
	if err != nil {
		return nil, err
	}
	inState := func(app *view.Application) bool {
		switch state {
		case "active", "finished":
			return app.Finished.IsZero() == (state == "active")
		case "waiting":
			return app.Waiter != nil
		}
		return state == "" || state == string(app.Phase)
	}
	var list v1.ApplicationList
	user := c.Query("user")
	kind := c.Query("reason")
	inQueue := c.inQueue()
	found := c.searcher()
	list.Paging, list.Items, err = page(c, keep(visible.All, func(app *view.Application) bool {
		return (namespace == "" || app.Namespace == namespace) && (user == "" || app.User == user) && inQueue(app.Queue) && inState(app) &&
			(kind == "" || app.Reason != nil && strings.EqualFold(kind, string(app.Reason.Kind))) && found(app.ID, app.Namespace, app.Queue, app.User)
	}), c.applicationOf)
	return list, err
}

func (c *call) findApplication() (*view.Application, error) {
	namespace := c.PathValue("namespace")
	id := c.PathValue("id")
	if err := c.DemandNamespace(namespace); err != nil {
		return nil, err
	}
	apps, err := c.Views.Applications(c.Context())
	if err != nil {
		return nil, err
	}
	if app := apps.Lookup(namespace, id); app != nil {
		return app, nil
	}
	return nil, route.Fail(http.StatusNotFound, "there is no application %.200q in namespace %.100q", id, namespace)
}

func (c *call) getApplication() (any, error) {
	app, err := c.findApplication()
	if err != nil {
		return nil, err
	}
	courses, err := c.Views.Courses(c.Context(), app)
	if err != nil {
		return nil, err
	}
	return v1.ApplicationDetail{
		Application: c.applicationOf(app), Groups: courses[0].Groups, Peak: resources(courses[0].Peak),
		States: convert(courses[0].States, func(s view.StateChange) v1.StateChange { return v1.StateChange{Time: s.Time, State: string(s.Phase)} }),
	}, nil
}

func (c *call) applicationPods() (any, error) {
	app, err := c.findApplication()
	if err != nil {
		return nil, err
	}
	pods, err := c.Views.PodsOf(c.Context(), app)
	if err != nil {
		return nil, err
	}
	return c.podList(pods)
}

func (c *call) podsInNamespace() ([]inspect.Pod, error) {
	if err := c.DemandNamespace(c.PathValue("namespace")); err != nil {
		return nil, err
	}
	return c.Views.PodsIn(c.Context(), c.PathValue("namespace"))
}

func (c *call) listPods() (any, error) {
	pods, err := c.podsInNamespace()
	if err != nil {
		return nil, err
	}
	return c.podList(pods)
}

func (c *call) podList(pods []inspect.Pod) (any, error) {
	state, err := c.oneOf("state", podStates[ledger.Waiting:]...)
	if err != nil {
		return nil, err
	}
	pods = keep(pods, func(p inspect.Pod) bool { return p.Unmade == 0 })
	if found := c.searcher(); state != "" || c.Query("search") != "" {
		pods = keep(pods, func(p inspect.Pod) bool { return (state == "" || podStates[p.State] == state) && found(p.Spec.Name) })
	}
	var list v1.PodList
	list.Paging, list.Items, err = page(c, pods, func(p inspect.Pod) v1.Pod {
		pod := v1.Pod{
			Namespace: p.Spec.Namespace, Name: p.Spec.Name, UID: view.UIDOf(&p), Application: p.Application, State: podStates[p.State],
			Request: resources(p.Spec.Request), Priority: p.Spec.Priority, Created: time.UnixMicro(p.Spec.Created), Node: p.Node,
			Role: p.Role, Backfilled: p.Lent, Foreign: p.Spec.Foreign, Claim: p.Spec.LoneClaim, Nominated: p.Nominated(), Unevictable: p.Unevictable, Reason: reasonOf(p.Reason),
		}
		if kind, name := view.ControllerOf(p.Spec); kind != "" {
			pod.Controller = &v1.Controller{Kind: kind, Name: name}
		}
		return pod
	})
	return list, err
}

// name returns a pod's name, or nil if there is none or the caller may not see it.
func (c *call) name(pod view.PodName) *v1.PodName {
	if pod.Name == "" || !c.Sees(pod.Namespace) {
		return nil
	}
	return new(v1.PodName(pod))
}

func (c *call) listEvictions() (any, error) {
	namespace, err := c.chosenNamespace()
	if err != nil {
		return nil, err
	}
	evictions, err := c.Views.Evictions(c.Context())
	if err != nil {
		return nil, err
	}
	var list v1.EvictionList
	inQueue := c.inQueue()
	list.Paging, list.Items, err = page(c, keep(evictions, func(e view.Eviction) bool {
		return (namespace == "" || e.Pod.Namespace == namespace) && inQueue(e.Queue) && c.Sees(e.Pod.Namespace)
	}), func(e view.Eviction) v1.Eviction {
		return v1.Eviction{
			Time: e.Time, Pod: v1.PodName(e.Pod), Queue: e.Queue, Node: e.Node, Request: resources(e.Request),
			Reason: *reasonOf(e.Why), For: c.name(e.For), Observed: e.Observed, Spared: e.Spared,
		}
	})
	return list, err
}
