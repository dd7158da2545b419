package api

import (
	"cmp"
	"time"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/view"
)

var podStates = []string{"Waiting", "Promised", "Held", "Binding", "Running", "Leaving"}

func podState(p *inspect.Pod) string {
	if p.Promised() {
		return "Promised"
	}
	return [...]string{ledger.Waiting: "Waiting", ledger.Held: "Held", ledger.Binding: "Binding", ledger.Running: "Running", ledger.Leaving: "Leaving"}[p.State]
}

func (c *call) applicationPods() (any, error) {
	app, err := c.findApplication()
	if err != nil {
		return nil, err
	}
	return c.podList(c.Moment.PodsOf(app))
}

func (c *call) listPods() (any, error) {
	if err := c.DemandNamespace(c.PathValue("namespace")); err != nil {
		return nil, err
	}
	return c.podList(c.Moment.PodsIn(c.PathValue("namespace")))
}

func (c *call) podList(pods []*inspect.Pod) (list v1.PodList, err error) {
	state, stateErr := c.oneOf("state", podStates...)
	standIns, standInsErr := c.oneOf("standIns", "true", "false")
	found := c.searcher()
	list.Paging, list.Items, err = page(c, keep(pods, func(p *inspect.Pod) bool {
		return (standIns == "true" || !view.IsStandIn(p)) && (state == "" || podState(p) == state) && found(p.Spec.Name)
	}), c.podOf)
	return list, cmp.Or(stateErr, standInsErr, err)
}

func (c *call) podOf(p *inspect.Pod) v1.Pod {
	pod := v1.Pod{
		Namespace: p.Spec.Namespace, Name: p.Spec.Name, UID: view.UIDOf(p), Application: p.Application, State: podState(p),
		Request: resources(p.Size.List), Priority: p.Spec.Priority, Created: time.UnixMicro(p.Spec.Created), Node: p.Node, Pool: c.Moment.Tree.Pools[p.Pool],
		Role: p.Role, Backfilled: p.Lent, Foreign: p.Spec.Foreign, Claim: p.Spec.LoneClaim, Nominated: p.Nominated(),
		Replacement: p.Spec.Berth, Unevictable: p.Unevictable,
	}
	if p.Waits() {
		pod.Reason = c.reasonFor(p.Wait)
	}
	if p.Gang != nil {
		pod.Gang = &p.Gang.Name
	}
	if view.IsStandIn(p) {
		pod.Name = ""
		pod.UID = ""
		pod.StandsFor = p.Count()
	} else if kind, name := view.ControllerOf(p.Spec); kind != "" {
		pod.Controller = &v1.Controller{Kind: kind, Name: name}
	}
	return pod
}

// name returns a pod's name, or nil if there is none or the caller may not see it.
func (c *call) name(pod view.PodName) *v1.PodName {
	if pod.Name == "" || !c.Sees(pod.Namespace) {
		return nil
	}
	return new(v1.PodName(pod))
}
