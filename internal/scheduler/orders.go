package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/view"
)

// intervention is like an inspection, and may apply events.
type intervention func(time.Time, *core.Engine)

// Intervene implements control.Engine.
func (s *shown) Intervene(ctx context.Context, act func(time.Time, *core.Engine)) error {
	done := make(chan struct{})
	s.scheduler.inbox.put(intervention(func(now time.Time, engine *core.Engine) {
		act(now, engine)
		close(done)
	}))
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// newOrdersCounter has every series from the start, so that the first order is seen as an increase.
func newOrdersCounter(with promauto.Factory) *prometheus.CounterVec {
	orders := with.NewCounterVec(prometheus.CounterOpts{Name: "allot_orders_total", Help: "Operators' orders, by how they ended."}, []string{"verb", "result"})
	for _, verb := range []control.Verb{control.Pause, control.Resume, control.Move, control.Prioritize, control.Requeue} {
		for _, result := range []string{"done", "refused", "failed"} {
			orders.WithLabelValues(string(verb), result)
		}
	}
	return orders
}

// Orders returns the operators' orders that stand.
func (s *Scheduler) Orders() control.Orders {
	if l := s.leading.Load(); l != nil {
		return l.desk.Orders()
	}
	return nil
}

// Order checks an operator's command and, unless it is a dry run, carries it out. An error may be a *control.Refusal.
func (s *Scheduler) Order(ctx context.Context, caller control.Caller, command control.Command, dryRun bool) (*control.Receipt, error) {
	l := s.leading.Load()
	if l == nil {
		return nil, view.ErrLoading
	}
	receipt, err := l.desk.Give(ctx, caller, command, dryRun)
	if dryRun {
		return receipt, err
	}
	result := "failed"
	if _, refused := errors.AsType[*control.Refusal](err); refused {
		result = "refused"
	} else if err == nil {
		result = "done"
		l.tellOf(receipt)
	}
	s.metrics.orders.WithLabelValues(string(command.Verb), result).Inc()
	return receipt, err
}

// tellOf leaves an event on the application's oldest pod, or else on the record of the orders. It is safe on any goroutine.
func (l *loop) tellOf(r *control.Receipt) {
	l.log.Info("An order was given", "verb", string(r.Verb), "by", r.By, "administrator", r.Administrator, "order", r.String())
	var regarding runtime.Object = &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: l.options.Namespace, Name: control.Format.ConfigMap}}
	if r.Pod != nil {
		regarding = translate.Object(r.Pod)
	}
	l.events.Eventf(regarding, nil, v1.EventTypeNormal, "Ordered", string(r.Verb), "%s", r.String())
}

// ordersPatience is how long a load waits for the stored orders. It is enough for several attempts, each of which may time out.
const ordersPatience = 20 * time.Second

// awaitOrders ends a load. No application may be given a queue before the orders are in force: one
// that was moved would be held to the lifetime of its old queue, and one that is paused would start.
func (l *loop) awaitOrders(ctx context.Context) error {
	return l.takeInUntil(ctx, ordersPatience, func() bool { return l.ordersKnown })
}

// recallOrders puts the stored orders in force, during a load too. It fails only for a fault that may pass.
func (k *usageKeeper) recallOrders(ctx context.Context) error {
	err := k.loop.desk.Recall(ctx)
	k.report(control.Format.ConfigMap, err)
	if err != nil && !store.Lasting(err) {
		return err
	}
	k.loop.inbox.put(intervention(func(time.Time, *core.Engine) { k.loop.ordersKnown = true }))
	return nil
}

func (k *usageKeeper) syncOrders(ctx context.Context) error {
	err := k.loop.desk.Sync(ctx)
	k.report(control.Format.ConfigMap, err)
	return err
}
