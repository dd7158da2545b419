package scheduler

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/explain"
	"github.com/allot-scheduler/allot/internal/groups"
	"github.com/allot-scheduler/allot/internal/kube/constraints"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/write"
)

const (
	// Reasons are worked out this long after a change, and take at most a
	// twentieth of the loop's time.
	explainDelay = 500 * time.Millisecond
	explainShare = 20

	// These keep a turn to some milliseconds, however much has come at once.
	itemsPerTurn = 500  // from the inbox
	setPerTurn   = 500  // outdated pods and workloads
	toldPerTurn  = 2000 // reasons
)

// loop is one term of scheduling. It belongs to the engine's goroutine.
type loop struct {
	*Scheduler
	log         *slog.Logger
	engine      *core.Engine
	constraints *constraints.Constraints
	translator  *translate.Translator
	cluster     cluster
	queues      queues
	selfAudit   selfAudit
	podGroups   podGroups
	workloads   workloads
	managed     managed
	takeover    takeover
	accounting  accounting
	admission   admission
	desk        *control.Desk
	ordersKnown bool // the stored ones are in force, or cannot be read

	resourceQuotas resourceQuotas

	window     *write.Window
	binder     *write.Binder
	marker     *write.Marker
	evictor    *write.Evictor
	patcher    *write.Patcher
	demander   *write.Demander
	suspender  *write.Suspender
	events     *write.Events
	directory  *groups.Directory
	background sync.WaitGroup

	wake   time.Time // when the engine is to be stepped again; zero for never
	behind bool      // the last turn has left pods or workloads to be set again

	explainAt    time.Time // zero while nothing has changed
	explainPause time.Duration
	explaining   explaining
	untold       []explain.Wait // worked out, and yet to be handed to the writers
}

// run decides until deciding ends, or the books have drifted. Its decisions are carried out under writing.
func (l *loop) run(deciding, writing context.Context) error {
	l.selfAudit.at = time.Now().Add(auditEvery)
	defer l.awaitUsage().Stop()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for deciding.Err() == nil {
		if err := l.turn(writing, time.Now()); err != nil {
			return err
		}
		timer.Reset(time.Until(earlier(earlier(l.wake, l.explainAt), l.selfAudit.at)))
		select {
		case <-deciding.Done():
		case <-l.inbox.bell:
		case <-timer.C:
		case look := <-l.shown.looks:
			l.engine.Apply(time.Now()) // Hours pass with no event.
			look(l.engine)
		}
	}
	return nil
}

// turn takes in a part of the inbox, steps the engine, and hands on what comes out. If it leaves work, it rings the inbox's bell.
func (l *loop) turn(writing context.Context, now time.Time) error {
	var items []any
	emptied := false
	if !l.behind {
		items, emptied = l.inbox.takeSome(itemsPerTurn)
	}
	changed := anyNews(items) || l.behind || !l.wake.IsZero() && !l.wake.After(now)
	l.receive(now, items)
	l.behind = !l.refreshSome(setPerTurn)
	if l.behind || !emptied {
		l.inbox.ring()
	} else if err := l.audit(now); err != nil {
		return err
	}

	room := l.window.Room()
	switch {
	case !l.takeOver() || l.accounting.awaited:
		room = 0
		changed = false
		l.explainAt = time.Time{}
		l.explaining.outdated = l.explaining.begun
	case l.behind:
		room = 0
	}
	var decisions []decision.Decision
	decisions, l.wake = l.engine.Step(now, room)
	for _, d := range decisions {
		l.carryOut(writing, d)
	}
	l.account(now)
	if !l.behind {
		l.explain(now, changed)
	}
	l.tellSome(now)
	l.shown.recorder.Turn(now)
	l.measure(now)
	return nil
}

func (l *loop) carryOut(ctx context.Context, d decision.Decision) {
	switch d := d.(type) {
	case *decision.Start:
		for i := range d.Members {
			l.marker.Drop(d.Members[i].Pod.UID)
			l.constraints.Start(&d.Members[i])
		}
		l.binder.Start(ctx, d.Members)
	case *decision.Evict:
		l.evict(d)
	case decision.Fail:
		l.log.Info("Failing a pod", "namespace", d.Pod.Namespace, "pod", d.Pod.Name, "reason", d.Why.String())
		l.marker.Drop(d.Pod.UID)
		l.patcher.Fail(d)
	case decision.Warn:
		l.events.Warn(d.Pod, d.Why, "Scheduling")
	case decision.MarkFormed:
		l.patcher.MarkFormed(d)
	case decision.Resume:
		l.resume(d)
	case decision.Suspend:
		l.suspend(d)
	case decision.Lookup:
		l.background.Go(func() {
			found := core.GroupsFound{Lookup: d}
			var err error
			found.Groups, err = l.directory.Lookup(ctx, d.Resolver, d.User)
			if err != nil {
				l.log.Warn("A user's groups could not be looked up", "user", d.User, "error", err)
				found.Failure = err.Error()
			}
			l.inbox.put(found)
		})
	}
}

// evict names the victims in the log alone: they may be another tenant's.
func (l *loop) evict(evict *decision.Evict) {
	const mostNamed = 20
	var named []string
	for _, victim := range evict.Victims[:min(len(evict.Victims), mostNamed)] {
		named = append(named, victim.Pod.Namespace+"/"+victim.Pod.Name)
	}
	log := l.log.With("count", len(evict.Victims), "pods", named, "reason", evict.Why.String())
	if evict.For != nil {
		log = log.With("for", evict.For.Namespace+"/"+evict.For.Name)
	}
	if !evict.Observed {
		log.Info("Evicting pods")
		l.metrics.evictions.Add(float64(len(evict.Victims)))
		l.evictor.Evict(evict)
		for _, victim := range evict.Victims {
			l.tellWorkload(victim.Pod, evict.Why)
		}
		return
	}
	log.Info("Preemption only observes, and would evict pods")
	if evict.For != nil {
		l.events.Eventf(translate.Object(evict.For), nil, v1.EventTypeNormal, "PreemptionObserved", "Preempting",
			"Preemption only observes. To make room for this pod it would evict others: %d.", len(evict.Victims))
	}
}

func (l *loop) measure(began time.Time) {
	counts := l.engine.Inspect().Counts()
	m := l.metrics
	took := time.Since(began)
	l.shown.recorder.Timed(took)
	m.turnSeconds.Observe(took.Seconds())
	m.nodes.Set(float64(counts.Nodes))
	m.applications.Set(float64(counts.Applications))
	m.waiting.Set(float64(counts.Waiting))
	m.placed.Set(float64(counts.Placed))
	m.window.Set(float64(l.window.Size()))
}

// earlier returns the earlier of two times, of which zero means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// anyNews reports whether the inbox had more than inspections, which change nothing.
func anyNews(items []any) bool {
	return slices.ContainsFunc(items, func(item any) bool {
		_, reads := item.(inspection)
		return !reads
	})
}
