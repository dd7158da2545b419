package core

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// completing is how long an application keeps its queue after its last pod.
const completing = 30 * time.Second

// setPod enters a pod in the ledger and in its application.
func (e *Engine) setPod(spec *ledger.PodSpec) {
	p := e.ledger.Pod(spec.UID)
	if spec.Foreign && spec.Node == "" {
		return
	}
	var old *ledger.Application
	var before *ledger.PodSpec
	if p != nil {
		old, before = p.App, p.Spec
	}
	app := e.applicationOf(p, spec)
	p = e.ledger.Record(p, spec, app)
	if spec.Member != nil || p.Part != nil {
		e.enrol(p, before)
	}
	if app != nil {
		e.joined(app, p)
	}
	if old != nil && old != app {
		e.left(old, p)
	}
	if p.State >= ledger.Running {
		e.bound(p)
	}
}

func (e *Engine) removePod(p *ledger.Pod) {
	app := p.App
	delete(e.preempting.observed, p)
	if e.clearSetback(p); p.Part != nil {
		e.withdraw(p)
	}
	e.ledger.Remove(p)
	if app != nil {
		e.left(app, p)
	}
}

// removeNode has the holds on a node that is gone look for another.
func (e *Engine) removeNode(n *node.Node) {
	e.ledger.RemoveNode(n)
	e.checkHolds(n)
}

// checkHolds gives up the holds on a node that their pods could no longer use.
func (e *Engine) checkHolds(n *node.Node) {
	if e.ledger.Held == 0 || e.ledger.Nodes.Lookup(n.Name) != n {
		return
	}
	for _, p := range slices.Clone(e.ledger.On(n)) {
		if p.State == ledger.Held && (!e.stillSuits(p, n) || overcommitted(p, n)) {
			e.ledger.Unbind(p)
		}
	}
}

func overcommitted(p *ledger.Pod, n *node.Node) bool {
	room := slices.Clone(n.Free())
	room.Add(n.Leaving, 1)
	room.Add(p.Size.Request, 1)
	return !p.Size.Request.FitsIn(room)
}

// applicationOf returns the application that a pod counts in, opening it if need be.
func (e *Engine) applicationOf(p *ledger.Pod, spec *ledger.PodSpec) *ledger.Application {
	switch {
	case spec.Foreign:
		return nil
	case p != nil && p.State.Placed() && p.App != nil:
		return p.App // A new label does not carry a running pod out of its quota.
	case spec.Problem != "" && spec.Node == "":
		return nil
	}
	app := e.ledger.Application(spec.Namespace, spec.Claim.ID)
	if app != nil && len(app.Pods) == 0 && app.First.Claim.Contradicts(&spec.Claim) {
		e.finish(app) // The ID is being used for something new.
		app = nil
	}
	if app == nil {
		app = e.ledger.Open(spec)
		e.unsettle(app)
	}
	return app
}

// joined follows up a pod that is new in an application, or has changed.
func (e *Engine) joined(app *ledger.Application, p *ledger.Pod) {
	e.timers.Cancel(app.Life.End)
	first, spec := app.First, p.Spec
	switch {
	case app.Seat == nil && spec.CompareAge(first) < 0:
		e.define(app, spec)
	case !app.Started && spec.UID == first.UID && !spec.Claim.Same(&first.Claim):
		e.define(app, spec)
	case app.Seat == nil && p.State.Placed():
		e.unsettle(app)
	}
}

// left follows up a pod that is no longer in an application.
func (e *Engine) left(app *ledger.Application, p *ledger.Pod) {
	switch {
	case len(app.Pods) == 0 && app.Seat == nil:
		e.finish(app)
	case len(app.Pods) == 0:
		app.Life.End = e.timers.At(e.now.Add(completing), func() { e.finish(app) })
	case app.Seat == nil && p.Spec.UID == app.First.UID:
		app.Life.Headless = true
		e.unsettle(app)
	}
}

// define makes a pod the one whose claim holds, and has the application placed again.
func (e *Engine) define(app *ledger.Application, first *ledger.PodSpec) {
	if !first.Claim.Same(&app.First.Claim) {
		e.ledger.Seat(app, nil)
		app.Groups = nil
		e.unsettle(app)
	}
	app.First = first
}

// finish ends an application that has no pods.
func (e *Engine) finish(app *ledger.Application) {
	if e.observer != nil {
		e.observer.Finished(e.now, app)
	}

	life := &app.Life
	e.timers.Cancel(life.End)
	e.timers.Cancel(life.Deadline)
	e.timers.Cancel(life.Retry)
	life.Finished = true
	delete(e.heldUp, app)
	e.closeGangs(app)
	e.ledger.Close(app)
}

// watchLifetime holds an application to the lifetime that its queue allows now.
func (e *Engine) watchLifetime(app *ledger.Application) {
	life, leaf := &app.Life, app.Seat.Leaf
	e.timers.Cancel(life.Deadline)
	lifetime := leaf.Settings().MaxLifetime
	end := time.UnixMicro(app.Submitted).Add(lifetime)
	if life.Expired && (lifetime == 0 || end.After(e.now)) {
		life.Expired = false
		e.hinder(app, nil)
	}
	if lifetime == 0 {
		return
	}
	expire := func() {
		life.Expired = true
		e.hinder(app, &reason.Reason{Kind: reason.LifetimeExceeded, Queue: leaf.Path, Detail: lifetime.String()})
		for _, p := range app.Pods {
			if p.State == ledger.Running {
				e.evict(app.Hindrance, p)
			}
		}
	}
	if end.After(e.now) {
		life.Deadline = e.timers.At(end, expire)
	} else {
		expire()
	}
}

// hinder keeps all of an application's pods waiting for a reason, or with none lets them go.
func (e *Engine) hinder(app *ledger.Application, why *reason.Reason) {
	changed := (app.Hindrance == nil) != (why == nil)
	if app.Hinder(why); changed {
		for _, p := range app.Pods {
			e.backlog.File(p)
		}
	}
}
