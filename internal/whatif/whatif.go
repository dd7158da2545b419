// Package whatif previews a change to a cluster. It has no scheduling logic: it
// runs the scheduler on a snapshot with and without the change, and compares.
package whatif

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/allot-scheduler/allot/internal/calendar"
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/snapshot"
	"github.com/allot-scheduler/allot/internal/text"
	"github.com/allot-scheduler/allot/internal/virtual"
)

// Limits on a question.
const (
	// MaxNodes is the most nodes that may be added.
	MaxNodes = 10_000
	// MaxPods is the most pods that may be submitted.
	MaxPods = 100_000
	// MaxHorizon is the longest that a preview may look ahead.
	MaxHorizon = 7 * 24 * time.Hour
)

// settling is added to the longest delay of a preemption, to see what follows from the preemption.
const settling = time.Minute

// Question is a change, and how the scheduler is run.
type Question struct {
	// Current stands for the snapshot's configuration, and Next for a new one. Each may be nil.
	Current, Next *queue.Config
	// Restart has the scheduler start under the new configuration, not reload it.
	Restart     bool
	AddNodes    []Nodes
	RemoveNodes []string
	Submit      []mockcluster.Object
	// Horizon is how far to look ahead. With 0 it is past every delay of preemption.
	Horizon time.Duration

	SchedulerNames      []string // at least one
	Grouping            translate.Grouping
	LDAPDir             string
	DaemonSetNamespaces []string
}

// ErrCurrent is in the error of a question whose current configuration does not load.
var ErrCurrent = errors.New("the cluster's configuration does not load")

// asking is one question under way.
type asking struct {
	Question
	*scene
	stored       *snapshot.Stored
	failedLookup *core.GroupsFound
	lookedUp     bool
}

// outcome is how one run of the scheduler has ended.
type outcome struct {
	fates        map[string]*scheduler.Fate
	queues       *inspect.Tree
	applications map[application]placement
	starts       []Start
}

// Ask answers a question about a snapshot.
func Ask(ctx context.Context, s *snapshot.Snapshot, q Question) (*Report, error) {
	a := &asking{Question: q, stored: &s.Stored}
	var err error
	a.scene, err = newScene(s, q.SchedulerNames)
	if err != nil {
		return nil, err
	}
	if a.Current == nil {
		a.Current, err = a.currentOf(s.Queues)
		if err != nil {
			return nil, err
		}
	}
	next := cmp.Or(a.Next, a.Current)
	delay := max(virtual.LongestDelay(a.Current), virtual.LongestDelay(next))
	a.Horizon = cmp.Or(a.Horizon, min(delay, MaxHorizon-settling)+settling)
	changes, err := a.prepare(ctx, &a.Question)
	if err != nil {
		return nil, err
	}

	before, err := a.run(ctx, a.Current, a.Horizon, nil)
	if err != nil {
		return nil, err
	}
	if err := a.addExtras(); err != nil {
		return nil, err
	}
	first := a.Current
	if a.Restart {
		first = next
	}
	after, err := a.run(ctx, first, a.Horizon, func(p *scheduler.Preview) {
		if first != next {
			p.Configure(next)
		}
		p.Change(changes...)
	})
	if err != nil {
		return nil, err
	}
	// Running applications stay in their queues. To see where the new rules would put them,
	// a fresh scheduler is started on pods that have no record of their queue.
	afresh := after
	if next != a.Current {
		if err := a.dropGrants(); err != nil {
			return nil, err
		}
		afresh, err = a.run(ctx, next, 0, nil)
		if err != nil {
			return nil, err
		}
	}
	a.noteLookups()
	a.noteWindows(next)
	return a.report(before, after, afresh), nil
}

func (a *asking) currentOf(queues snapshot.Queues) (*queue.Config, error) {
	if queues.Problem != "" {
		return nil, fmt.Errorf("%w: %s", ErrCurrent, text.Safe(queues.Problem))
	}
	loaded, err := config.Load([]byte(queues.Text))
	if err != nil {
		return nil, fmt.Errorf("%w, from ConfigMap %s:\n%w", ErrCurrent, text.Safe(queues.Namespace+"/"+queues.ConfigMap), err)
	}
	if queues.Refused != "" {
		a.note("ConfigMap %s is refused, so the current configuration is the last good one.", queues.Refused)
	} else if loaded.Builtin {
		a.note("No ConfigMap in namespace %s has queues, so the current configuration is the built-in one. --namespace names another.", queues.Namespace)
	}
	return loaded.Config, nil
}

// run starts a scheduler, makes a change if there is one, and schedules up to
// the horizon. With a horizon of 0 it only gives the applications their queues.
func (a *asking) run(ctx context.Context, queues *queue.Config, horizon time.Duration, change func(*scheduler.Preview)) (*outcome, error) {
	p, err := scheduler.OpenPreview(ctx, scheduler.Options{
		Cluster: a.cluster.Config(), SchedulerNames: a.SchedulerNames, Grouping: a.Grouping, LDAPDir: a.LDAPDir,
		Namespace: a.namespace, DaemonSetNamespaces: a.DaemonSetNamespaces, Log: slog.New(slog.DiscardHandler),
	}, queues, a.now)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	p.Recall(a.stored.Events(calendar.DateOf(a.now, queues.Accounting.Zone())))
	p.Admit()
	if change != nil {
		change(p)
		p.Admit()
	}
	o := &outcome{applications: map[application]placement{}}
	// An application that is evicted whole may be forgotten by the horizon.
	o.notePlacements(p.Engine().Inspect())
	if change != nil && len(a.Submit) > 0 {
		p.Run(0)
		o.starts = startsOfSubmitted(ctx, p.Engine(), a.now)
	}
	if horizon > 0 {
		p.Run(horizon)
		o.notePlacements(p.Engine().Inspect())
	}
	for _, found := range p.Lookups {
		a.lookedUp = true
		if found.Failure != "" && (a.failedLookup == nil || found.User < a.failedLookup.User) {
			a.failedLookup = &found
		}
	}
	o.fates = p.Fates()
	o.queues = p.Engine().Inspect().Tree()
	return o, ctx.Err()
}

func (a *asking) noteLookups() {
	if failed := a.failedLookup; failed != nil {
		a.note("Users' groups could not be looked up on this machine, so their pods wait here and may not in the cluster. For %s: %s.", failed.User, failed.Failure)
	} else if a.lookedUp {
		a.note("Users' groups were looked up on this machine, which may know them otherwise than the scheduler's.")
	}
}
