package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/usage"
	"github.com/allot-scheduler/allot/internal/view"
)

const (
	// checkpointEvery leaves time for one write to fail within a minute.
	checkpointEvery = 25 * time.Second
	// firstCheckpoint comes soon, or leaders that crash one after another would never write any.
	firstCheckpoint = time.Second
	// recallPatience is how long the first decisions wait for usage that the store does not give.
	recallPatience = 5 * time.Second
	// lastCheckpoint is how long the one at the end of a loop may take.
	lastCheckpoint = 3 * time.Second
	// withheldEvery is the least time between two looks at what reservations withhold.
	withheldEvery = explainDelay / 2
)

// accounting connects the meter with the store. It belongs to the loop.
type accounting struct {
	// awaited is set while decisions wait for the store.
	awaited bool
	// recalled has been read, and is opened after the next step, which gives each loaded pod its queue.
	recalled   *recalledUsage
	withheldAt time.Time
	keeper     *usageKeeper
}

// recalledUsage is what the store has. Its channel is closed once the meter goes on from that.
type recalledUsage struct {
	*store.Checkpoint
	opened chan struct{}
}

// keepUsage has the stored usage read, and from then on checkpoints written, until the context ends or finishUsage is called.
func (l *loop) keepUsage(ctx context.Context) {
	journal := usage.NewJournal(l.logFinished)
	l.engine.Listen(journal)
	l.engine.Observe(journal)
	l.accounting.awaited = true

	reporters := map[string]func(error){}
	k := &usageKeeper{loop: l, zone: l.queues.config.Accounting.Zone(), current: make(chan bool, 1)}
	k.report = func(configMap string, err error) {
		if reporters[configMap] == nil {
			reporters[configMap] = l.reporterOf(configMap)
		}
		if !errors.Is(err, context.Canceled) {
			reporters[configMap](err)
		}
	}
	configMaps := l.client.CoreV1().ConfigMaps(l.options.Namespace)
	k.Keeper = store.NewKeeper(configMaps, k.report)
	l.desk = control.NewDesk(l.shown, configMaps)
	ctx, k.stop = context.WithCancel(ctx)
	l.accounting.keeper = k
	l.background.Go(func() { k.current <- k.run(ctx) })
}

// awaitUsage has decisions go on without the stored usage after recallPatience. It is for the start of
// the turns, since the meter cannot be opened before that, however long the load has taken.
func (l *loop) awaitUsage() *time.Timer {
	giveUp := intervention(func(time.Time, *core.Engine) { l.accounting.awaited = false })
	return time.AfterFunc(recallPatience, func() { l.inbox.put(giveUp) })
}

// finishUsage writes the last checkpoint of a loop that has run.
func (l *loop) finishUsage(term context.Context) {
	k := l.accounting.keeper
	k.stop()
	if current := <-k.current; current && term.Err() == nil {
		ctx, cancel := context.WithTimeout(term, lastCheckpoint)
		defer cancel()
		l.engine.Apply(time.Now())
		_ = k.Save(ctx, l.checkpoint()) // The keeper reports a fault.
	}
}

// usageKeeper is the goroutine that reads and writes usage, and keeps the stored orders in force. It reaches the loop through the inbox alone.
type usageKeeper struct {
	*store.Keeper
	loop    *loop
	report  func(configMap string, err error)
	zone    *time.Location
	stop    context.CancelFunc
	current chan bool // gets the result of run
}

// run returns when the context ends, and reports whether the meter then goes on from what the store has.
func (k *usageKeeper) run(ctx context.Context) bool {
	for k.recall(ctx) {
		pause := firstCheckpoint
		for superseded := false; !superseded; {
			if !sleep(ctx, pause) {
				return true
			}
			pause = checkpointEvery
			_ = k.syncOrders(ctx) // It is reported, and tried again the next time.
			checkpoint, err := Inspect(ctx, k.loop.Scheduler, func(*core.Engine) *store.Checkpoint { return k.loop.checkpoint() })
			if err != nil {
				return true
			}
			superseded = errors.Is(k.Save(ctx, checkpoint), store.ErrSuperseded)
		}
	}
	return false
}

// recall has the meter opened with what the store has. It reports false if the context ends first.
func (k *usageKeeper) recall(ctx context.Context) bool {
	stored, err := k.load(ctx)
	for pause := recallPause; err != nil; pause = min(2*pause, checkpointEvery) {
		if !sleep(ctx, pause) {
			return false
		}
		stored, err = k.load(ctx)
	}
	recalled := &recalledUsage{stored, make(chan struct{})}
	k.loop.inbox.put(recalled)
	select {
	case <-recalled.opened:
		return true
	case <-ctx.Done():
		return false
	}
}

// load puts the orders in force first, so that each pod's past is counted in the queue that it was moved to.
func (k *usageKeeper) load(ctx context.Context) (*store.Checkpoint, error) {
	if err := k.recallOrders(ctx); err != nil {
		return nil, err
	}
	return k.Load(ctx, time.Now(), k.zone)
}

// sleep reports false if the context ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// account follows each step.
func (l *loop) account(now time.Time) {
	a := &l.accounting
	meter := l.shown.recorder.Meter()
	if a.recalled != nil {
		l.openMeter(now, a.recalled.Checkpoint)
		close(a.recalled.opened)
		*a = accounting{keeper: a.keeper}
	}
	if meter.TakeRewritten() {
		l.recallSpending(now)
		meter.TakeRewritten() // A sheet that is too full was folded again just now, as the budgets have been told.
		l.inbox.ring()
	}
	if meter.Opened() && now.Sub(a.withheldAt) >= withheldEvery {
		a.withheldAt = now
		meter.SetWithheld(now, l.engine.Inspect().Withheld())
	}
}

// recallSpending makes the budgets agree with the meter's books. From then on both count the same pods in the same way.
func (l *loop) recallSpending(now time.Time) {
	meter := l.shown.recorder.Meter()
	periods := l.queues.config.BudgetPeriods()
	if len(periods) == 0 || !meter.Opened() {
		return
	}
	l.engine.Apply(now, core.SpendingRecalled{Spending: usage.Spending(meter.Books(now).Sums(periods))})
}

func (l *loop) openMeter(now time.Time, stored *store.Checkpoint) {
	recorder := l.shown.recorder
	recorder.Meter().Open(now, l.queues.config.Accounting.Zone(), stored.Books, l.engine.Inspect().Charges())
	evictions := make([]view.Eviction, len(stored.Evictions))
	for i, e := range stored.Evictions {
		evictions[i] = view.Eviction{
			Time: e.Time, Pod: view.PodName(e.Pod), For: view.PodName(e.For), Queue: e.Queue, Node: e.Node, Request: e.Request,
			Why:      &reason.Reason{Kind: e.Cause.Kind, Queue: e.Cause.Queue, Subject: e.Cause.Subject, Resource: e.Cause.Resource, Detail: e.Cause.Detail},
			Observed: e.Observed, Spared: e.Spared,
		}
	}
	recorder.RecallEvictions(evictions)
	// Through the inbox, this also brings on the turn that has been waited for.
	l.inbox.put(core.DecayRecalled{Decayed: stored.Decayed, Until: time.UnixMilli(stored.Books.Until).UnixMicro()})
}

// checkpoint returns what is to be stored now. It is nil if the meter is not open, as when a later loop is asked.
func (l *loop) checkpoint() *store.Checkpoint {
	recorder := l.shown.recorder
	if !recorder.Meter().Opened() {
		return nil
	}
	c := &store.Checkpoint{Books: recorder.Meter().Books(l.engine.Inspect().Now()), Decayed: l.engine.Inspect().Decayed()}
	for _, e := range recorder.Evictions() {
		c.Evictions = append(c.Evictions, store.Eviction{
			Time: e.Time, Pod: store.PodName(e.Pod), For: store.PodName(e.For), Queue: e.Queue, Node: e.Node, Request: e.Request,
			Cause:    store.Cause{Kind: e.Why.Kind, Queue: e.Why.Queue, Subject: e.Why.Subject, Resource: e.Why.Resource, Detail: e.Why.Detail},
			Observed: e.Observed, Spared: e.Spared,
		})
	}
	return c
}

func (l *loop) logFinished(f *usage.Finished) {
	l.log.Info("An application has finished",
		"namespace", f.Namespace, "application", f.ID, "queue", f.Queue, "user", f.User, "outcome", string(f.Outcome),
		"submitted", f.Submitted, "waitSeconds", f.Wait.Seconds(), "runSeconds", f.Run.Seconds(),
		"pods", f.Pods, "succeeded", f.Succeeded, "evicted", f.Evicted,
		"usedHours", f.Hours.Hours(usage.Used), "lostHours", f.Hours.Hours(usage.Lost))
}
