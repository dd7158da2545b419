package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/groups"
	"github.com/allot-scheduler/allot/internal/kube/constraints"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/kube/write"
)

const (
	// stopGrace is how long binds that are under way may take after a clean stop.
	stopGrace = 5 * time.Second
	// rebuildGrace is the same before a rebuild. It outlasts the doubt about any one request.
	rebuildGrace = 45 * time.Second
)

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
		Scheduler: s, log: s.options.Log, cluster: newCluster(), managed: newManaged(), directory: groups.New(s.options.LDAPDir),
		translator: translate.New(s.options.SchedulerNames, s.options.Grouping),
	}
	l.translator.SetSystem(translate.System{Own: s.options.Namespace, DaemonSets: s.options.DaemonSetNamespaces})
	watcher := watch.New(s.watching, s.options.Namespace, configMaps, sink)
	l.podGroups = followPodGroups(watcher)
	l.resourceQuotas = followResourceQuotas(watcher)
	l.workloads = followWorkloads(watcher, l.translator.Workloads())
	l.selfAudit.cache = watcher.Factory.Core().V1().Pods().Lister()
	l.startWriters(ctx, watcher)
	var err error
	l.constraints, err = constraints.New(ctx, s.client, watcher, served, l.events)
	if err == nil {
		err = watcher.Start(ctx)
	}
	return l, watcher, err
}

// close waits for all that a loop has started. Its context must have ended.
func (l *loop) close() {
	l.binder.Wait()
	if l.constraints != nil {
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
	s.leads.Store(true)
	if err == nil {
		err = l.load(deciding, watcher)
	}
	if err != nil {
		return err
	}
	s.leading.Store(l)
	defer s.leading.Store(nil)
	defer s.shown.open(l.selfAudit.cache)()
	s.ready.Store(true)
	s.metrics.leader.Set(1)
	defer s.metrics.leader.Set(0)

	err = l.run(deciding, term)
	// Binds that are under way end first, so that whoever lists next sees them.
	defer time.AfterFunc(rebuildGrace, end).Stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, end) })()
	l.finishUsage(term)
	l.binder.Wait()
	return err
}

func (l *loop) startWriters(ctx context.Context, watcher *watch.Watcher) {
	l.window = write.NewWindow(l.inbox.ring)
	l.events = write.NewEvents(l.client, l.window, l.identity)
	l.marker = write.NewMarker(l.client, watcher.Factory.Core().V1().Pods().Lister(), l.window, l.events)
	l.evictor = write.NewEvictor(l.client, l.events, l.log, l.workloads.forgives, func(spared []core.Spared) { l.inbox.put(spared) })
	l.patcher = write.NewPatcher(l.client, l.window, l.events)
	l.demander = write.NewDemander(l.client, l.window, l.events)
	l.suspender = write.NewSuspender(l.client.Dynamic, l.events)
	prober := write.NewProber(l.client, func(answer write.Probed) { l.inbox.put(answer) })
	l.admission = newAdmission(prober)
	l.binder = write.NewBinder(l.client, l.window, func(result write.Result) { l.inbox.put(result) })
	l.metrics.countDroppedEvents(&l.events.Dropped)
	for _, run := range []func(context.Context, *slog.Logger){l.events.Run, l.marker.Run, l.evictor.Run, l.patcher.Run, l.demander.Run, l.suspender.Run, prober.Run} {
		l.background.Go(func() { run(ctx, l.log) })
	}
}
