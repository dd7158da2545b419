package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/groups"
	"github.com/allot-scheduler/allot/internal/kube/constraints"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/kube/write"
)

const (
	// Reasons are worked out this long after a change, and take at most a
	// twentieth of the loop's time.
	explainDelay = 500 * time.Millisecond
	explainShare = 20
	// stopGrace is how long binds that are under way may take after a clean stop.
	stopGrace = 5 * time.Second
	// rebuildGrace is the same before a rebuild. It outlasts the doubt about any one request.
	rebuildGrace = 45 * time.Second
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
	takeover    takeover

	window     *write.Window
	binder     *write.Binder
	marker     *write.Marker
	evictor    *write.Evictor
	patcher    *write.Patcher
	demander   *write.Demander
	events     *write.Events
	directory  *groups.Directory
	background sync.WaitGroup

	explainAt    time.Time // zero while nothing has changed
	explainPause time.Duration
}

// serve schedules the cluster once elected is closed, or with nil at once. When
// ctx ends it stops cleanly; when term ends it stops writing at once.
func (s *Scheduler) serve(ctx, term context.Context, served watch.Served, elected <-chan struct{}) error {
	for {
		if err := s.runLoop(ctx, term, served, elected); !errors.Is(err, errDrift) {
			return err
		}
		elected = nil
		s.inbox.keep(func(item any) bool { _, reads := item.(inspection); return reads })
	}
}

// openLoop makes a loop, and starts its informers and its writers.
func (s *Scheduler) openLoop(ctx context.Context, served watch.Served, configMaps []string, sink func(watch.Change)) (*loop, *watch.Watcher, error) {
	l := &loop{
		Scheduler: s, log: s.options.Log, cluster: newCluster(), directory: groups.New(s.options.LDAPDir),
		translator: translate.New(s.options.SchedulerNames, s.options.Grouping),
	}
	watcher := watch.New(s.client, s.options.Namespace, configMaps, sink)
	l.podGroups, l.selfAudit.cache = followPodGroups(watcher), watcher.Factory.Core().V1().Pods().Lister()
	l.startWriters(ctx, watcher)
	var err error
	if l.constraints, err = constraints.New(ctx, s.client, watcher, served, l.events); err == nil {
		err = watcher.Start(ctx)
	}
	return l, watcher, err
}

// close waits for all that a loop has started. Its context must have ended.
func (l *loop) close() {
	if l.binder.Close(); l.constraints != nil {
		l.constraints.Close()
	}
	l.background.Wait()
}

// runLoop is one loop from its first list to its end.
func (s *Scheduler) runLoop(ctx, term context.Context, served watch.Served, elected <-chan struct{}) error {
	term, end := context.WithCancel(term)
	deciding, stop := context.WithCancel(term)
	defer context.AfterFunc(ctx, stop)()
	gate := newGate(s.inbox)
	if elected == nil {
		gate.open()
	}
	l, watcher, err := s.openLoop(term, served, config.ConfigMapNames, gate.put)
	defer func() {
		end()
		gate.close()
		l.close()
	}()
	if err == nil && elected != nil {
		err = l.standBy(deciding, watcher, gate, elected)
		gate.open()
	}
	if s.leads.Store(true); err == nil {
		err = l.load(deciding, watcher)
	}
	if err != nil {
		return err
	}
	defer s.shown.open(l.selfAudit.cache)()
	s.ready.Store(true)
	s.metrics.leader.Set(1)
	defer s.metrics.leader.Set(0)

	err = l.run(deciding, term)
	// Binds that are under way end first, so that whoever lists next sees them.
	defer time.AfterFunc(rebuildGrace, end).Stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, end) })()
	l.binder.Wait()
	return err
}

func (l *loop) startWriters(ctx context.Context, watcher *watch.Watcher) {
	l.window = write.NewWindow(l.inbox.ring)
	l.events = write.NewEvents(l.client, l.window, l.identity)
	l.marker = write.NewMarker(l.client, watcher.Factory.Core().V1().Pods().Lister(), l.window, l.events)
	l.evictor = write.NewEvictor(l.client, l.events, l.log, func(spared []core.Spared) { l.inbox.put(spared) })
	l.patcher = write.NewPatcher(l.client, l.window, l.events)
	l.demander = write.NewDemander(l.client, l.window, l.events)
	l.binder = write.NewBinder(l.client, l.window, func(result write.Result) { l.inbox.put(result) })
	l.metrics.countDroppedEvents(&l.events.Dropped)
	for _, run := range []func(context.Context, *slog.Logger){l.events.Run, l.marker.Run, l.evictor.Run, l.patcher.Run, l.demander.Run} {
		l.background.Go(func() { run(ctx, l.log) })
	}
}

// run decides until deciding ends, or the books have drifted. Its decisions are carried out under writing.
func (l *loop) run(deciding, writing context.Context) error {
	l.selfAudit.at = time.Now().Add(auditEvery)
	timer := time.NewTimer(0)
	defer timer.Stop()
	var wake time.Time
	for deciding.Err() == nil {
		now, items := time.Now(), l.inbox.take()
		changed := anyNews(items) || !wake.IsZero() && !wake.After(now)
		l.takeIn(now, items)
		l.refreshOutdated()
		if err := l.audit(now); err != nil {
			return err
		}

		room := l.window.Room()
		if !l.takeOver() {
			room, changed, l.explainAt = 0, false, time.Time{}
		}
		var decisions []core.Decision
		decisions, wake = l.engine.Step(now, room)
		for _, decision := range decisions {
			l.carryOut(writing, decision)
		}
		l.explain(now, changed)
		l.shown.recorder.Turn(now)
		l.measure(now)

		timer.Reset(time.Until(earlier(earlier(wake, l.explainAt), l.selfAudit.at)))
		select {
		case <-deciding.Done():
		case <-l.inbox.bell:
		case <-timer.C:
		}
	}
	return nil
}

func (l *loop) carryOut(ctx context.Context, decision core.Decision) {
	switch decision := decision.(type) {
	case *core.Start:
		for _, member := range decision.Members {
			l.marker.Drop(member.Pod.UID)
		}
		l.binder.Start(ctx, decision.Members)
	case *core.Evict:
		l.evict(decision)
	case core.Fail:
		l.log.Info("Failing a pod", "namespace", decision.Pod.Namespace, "pod", decision.Pod.Name, "reason", decision.Why.String())
		l.marker.Drop(decision.Pod.UID)
		l.patcher.Fail(decision)
	case core.Warn:
		l.events.Warn(decision.Pod, decision.Why, "Scheduling")
	case core.Witness:
		l.patcher.Witness(decision)
	case core.Lookup:
		l.background.Go(func() {
			found := core.GroupsFound{Lookup: decision}
			var err error
			if found.Groups, err = l.directory.Lookup(ctx, decision.Resolver, decision.User); err != nil {
				l.log.Warn("A user's groups could not be looked up", "user", decision.User, "error", err)
				found.Failure = err.Error()
			}
			l.inbox.put(found)
		})
	}
}

// evict names the victims in the log alone: they may be another tenant's.
func (l *loop) evict(evict *core.Evict) {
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
		return
	}
	log.Info("Preemption only observes, and would evict pods")
	if evict.For != nil {
		l.events.Eventf(translate.Object(evict.For), nil, v1.EventTypeNormal, "PreemptionObserved", "Preempting",
			"Preemption only observes. To make room for this pod it would evict others: %d.", len(evict.Victims))
	}
}

// explain has the waiting pods told their reasons, and autoscalers the demand, a moment after any change.
func (l *loop) explain(now time.Time, changed bool) {
	switch {
	case l.explainAt.IsZero() && changed:
		l.explainAt = now.Add(max(explainDelay, l.explainPause))
	case !l.explainAt.IsZero() && !l.explainAt.After(now):
		began := time.Now()
		waits := l.engine.Explain()
		l.shown.recorder.Told(now, waits)
		for _, wait := range waits {
			l.marker.Mark(wait)
		}
		l.demander.Want(l.engine.Demands())
		l.explainAt, l.explainPause = time.Time{}, explainShare*time.Since(began)
	}
}

func (l *loop) measure(began time.Time) {
	counts, m := l.engine.Counts(), l.metrics
	m.observeTurn(time.Since(began))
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
