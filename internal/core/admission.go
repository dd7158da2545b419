package core

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// lookupRetry is the wait after a failed look-up of groups.
const lookupRetry = 30 * time.Second

// admission is the state of applications on their way to a queue.
type admission struct {
	namespaces map[string]*queue.Namespace
	unsettled  []*ledger.Application
	lookups    map[Lookup][]*ledger.Application
	// heldUp are refused until a queue goes, and pruned is how many had gone when they were last tried.
	heldUp map[*ledger.Application]struct{}
	pruned uint64
}

func newAdmission() admission {
	return admission{
		namespaces: map[string]*queue.Namespace{}, lookups: map[Lookup][]*ledger.Application{}, heldUp: map[*ledger.Application]struct{}{},
	}
}

// unsettle lists an application for the next Step. Waiting until then lets its
// oldest pod define it, in whatever order its pods are loaded.
func (e *Engine) unsettle(app *ledger.Application) {
	if !app.Life.Unsettled {
		app.Life.Unsettled, e.unsettled = true, append(e.unsettled, app)
	}
}

// admitApplications finds queues for the listed applications, oldest first.
func (e *Engine) admitApplications() {
	if pruned := e.ledger.Tree.Pruned; pruned != e.pruned {
		e.pruned = pruned
		for app := range e.heldUp {
			e.unsettle(app)
		}
	}
	slices.SortFunc(e.unsettled, func(a, b *ledger.Application) int { return a.First.CompareAge(b.First) })
	for i, app := range e.unsettled {
		e.unsettled[i], app.Life.Unsettled = nil, false
		if !app.Life.Finished {
			e.admit(app)
			e.followChanges()
		}
	}
	e.unsettled = e.unsettled[:0]
}

func (e *Engine) admit(app *ledger.Application) {
	delete(e.heldUp, app)
	if app.Life.Headless {
		oldest := slices.MinFunc(app.Pods, func(a, b *ledger.Pod) int { return a.Spec.CompareAge(b.Spec) }).Spec
		if app.Life.Headless = false; !oldest.Claim.Same(&app.First.Claim) {
			app.Groups = nil
		}
		app.First = oldest
	}
	known := e.resolveGroups(app)
	if !known && app.Placed == 0 {
		return
	}
	tree, claim := e.ledger.Tree, &app.First.Claim
	namespace := e.namespaces[app.Namespace]
	if namespace == nil {
		namespace = &queue.Namespace{Name: app.Namespace}
	}
	q, refusal := tree.Place(&queue.Applicant{
		ID: app.ID, Queue: claim.Queue, User: claim.User, Groups: app.Groups, Namespace: namespace, Trusted: !known,
	})
	var refused *reason.Reason
	if refusal != nil && (app.Placed == 0 || refusal.Denied) {
		refused = &reason.Reason{Kind: reason.ApplicationRefused, Detail: refusal.Cause}
	}
	if refusal != nil && app.Placed == 0 {
		e.hinder(app, refused)
		if e.ledger.Seat(app, nil); len(app.Pods) == 0 {
			e.finish(app)
		} else if refusal.Passing {
			e.heldUp[app] = struct{}{}
		}
		return
	}
	// Running pods must be counted somewhere. If their queue has only gone, the
	// application goes on; if it is denied one, no more of its pods start.
	if refusal != nil {
		q = tree.Recovery()
	}
	e.ledger.Seat(app, tree.Seat(q, claim.User, app.Groups))
	if app.Life.Expired = false; known {
		e.hinder(app, refused)
		e.watchLifetime(app)
	}
}

// resolveGroups reports whether an application's groups are known, and asks for them if not.
func (e *Engine) resolveGroups(app *ledger.Application) bool {
	claim, resolver := &app.First.Claim, e.ledger.Tree.Config.Resolver
	switch {
	case app.Groups != nil:
	case len(claim.Groups) > 0:
		app.Groups = claim.Groups
	case resolver == queue.OwnName:
		app.Groups = []string{claim.User}
	default:
		lookup := Lookup{resolver, claim.User}
		if e.lookups[lookup] == nil {
			e.decisions = append(e.decisions, lookup)
		}
		e.lookups[lookup] = append(e.lookups[lookup], app)
		if app.Hindrance == nil || app.Hindrance.Kind != reason.GroupLookup {
			e.hinder(app, &reason.Reason{Kind: reason.GroupLookup, Subject: claim.User})
		}
		return false
	}
	return true
}

func (e *Engine) foundGroups(found GroupsFound) {
	for _, app := range e.lookups[found.Lookup] {
		switch {
		case app.Life.Finished || app.Groups != nil || app.First.Claim.User != found.User:
		case found.Resolver != e.ledger.Tree.Config.Resolver || len(app.First.Claim.Groups) > 0:
			e.unsettle(app)
		case found.Failure == "":
			app.Groups = append([]string{}, found.Groups...)
			e.unsettle(app)
		default:
			e.hinder(app, &reason.Reason{Kind: reason.GroupLookup, Subject: found.User, Detail: found.Failure})
			e.timers.Cancel(app.Life.Retry)
			app.Life.Retry = e.timers.At(e.now.Add(lookupRetry), func() {
				if app.Groups == nil {
					e.unsettle(app)
				}
			})
		}
	}
	delete(e.lookups, found.Lookup)
}

func (e *Engine) setNamespace(namespace *queue.Namespace) {
	old := e.namespaces[namespace.Name]
	e.namespaces[namespace.Name] = namespace
	if old == nil || old.ParentQueue == namespace.ParentQueue {
		return
	}
	for _, app := range e.ledger.Applications {
		if app.Seat == nil && app.Namespace == namespace.Name {
			e.unsettle(app)
		}
	}
}

// reconfigure keeps every application in its queue, and tries again those that have none.
func (e *Engine) reconfigure(config *queue.Config) {
	e.promise(nil)
	for _, h := range e.handovers.all { // Victims that are leaving count as free in the next plan.
		h.broken = true
		e.listHandover(h)
	}
	e.ledger.Reconfigure(config)
	e.ledger.TakeChanges(func(*ledger.Change) {})
	e.fileAll()
	for _, n := range slices.Collect(e.ledger.Nodes.All()) {
		e.checkHolds(n)
	}
	for _, app := range e.ledger.Applications {
		switch {
		case app.Seat == nil:
			app.Groups = nil
			e.unsettle(app)
		case app.Groups == nil || app.Seat.Leaf.Path == queue.RecoveryPath:
			e.unsettle(app)
		default:
			e.watchLifetime(app)
		}
	}
}
