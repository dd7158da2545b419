package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/store"
)

const (
	// lapse is how long orders outlast their application. A Job backs off for up to six minutes before it makes a pod again.
	lapse = 10 * time.Minute
	// patience limits one order, from its first write to its effect.
	patience = 20 * time.Second
)

// Engine reaches an engine on its own goroutine, between two steps.
type Engine interface {
	Inspect(ctx context.Context, look func(*core.Engine)) error
	// Intervene is for a function that may apply events.
	Intervene(ctx context.Context, act func(time.Time, *core.Engine)) error
}

// Desk takes the orders for one engine. It is safe for concurrent use.
type Desk struct {
	engine  Engine
	inForce atomic.Pointer[Orders]

	turn   chan struct{} // guards what follows
	record *store.Record[Orders]
	absent map[Target]time.Time // since when applications that have orders are known not to exist
}

// NewDesk returns a desk that has read nothing.
func NewDesk(engine Engine, configMaps corev1.ConfigMapInterface) *Desk {
	d := &Desk{engine: engine, turn: make(chan struct{}, 1), record: Format.In(configMaps)}
	d.inForce.Store(&Orders{})
	return d
}

// Orders returns those that the engine obeys.
func (d *Desk) Orders() Orders { return *d.inForce.Load() }

// Receipt is an order that was taken, or in a dry run would have been.
type Receipt struct {
	Order
	// Pod is the oldest of the application's, if it has any, and Running counts those that ran.
	Pod     *ledger.PodSpec
	Running int
}

// Give checks a command and, unless it is a dry run, carries it out. An error may be a *Refusal.
func (d *Desk) Give(ctx context.Context, caller Caller, command Command, dryRun bool) (*Receipt, error) {
	var f facts
	if err := d.engine.Inspect(ctx, func(e *core.Engine) { f = factsOf(e.Inspect(), &command) }); err != nil {
		return nil, err
	}
	order, err := authorize(caller, &command, f)
	if err != nil {
		return nil, err
	}
	err = d.withOrders(ctx, func(orders Orders) error {
		if err := d.check(ctx, order, orders); err != nil || dryRun {
			return err
		}
		// From here on, a caller who hangs up does not leave it half done.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		return d.carryOut(ctx, order, orders)
	})
	receipt := &Receipt{Order: order.Order}
	if f.app != nil {
		receipt.Pod = f.app.Oldest
		receipt.Running = f.app.Running
	}
	return receipt, err
}

// withOrders calls do with the stored orders, while nobody else here reads or writes them.
func (d *Desk) withOrders(ctx context.Context, do func(Orders) error) error {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	stored, err := d.record.Load(ctx)
	switch {
	case err != nil:
		return err
	case stored == nil:
		return do(nil)
	}
	return do(*stored)
}

func (d *Desk) check(ctx context.Context, order *draft, orders Orders) error {
	refusal := order.checkOrders(orders)
	if refusal != nil {
		return refusal
	}
	if err := d.engine.Inspect(ctx, func(e *core.Engine) { refusal = order.checkEngine(e) }); err != nil {
		return err
	}
	return refusal
}

func (d *Desk) carryOut(ctx context.Context, order *draft, orders Orders) error {
	next := orders.with(&order.Order)
	if err := d.save(ctx, next); err != nil {
		return fmt.Errorf("the order could not be stored, and takes effect only if it was after all: %w", err)
	}
	var refusal error
	err := d.engine.Intervene(ctx, func(now time.Time, e *core.Engine) {
		refusal = order.checkEngine(e) // Pods may have started during the write.
		if refusal != nil {
			return
		}
		d.enforce(now, e, next)
		if order.Verb == Requeue {
			e.Apply(now, core.Requeued{Namespace: order.Namespace, ID: order.Application, By: order.By})
		}
	})
	switch {
	case err != nil:
		return fmt.Errorf("the order is stored, but the scheduler has not confirmed it: %w", err)
	case refusal != nil:
		return errors.Join(refusal, d.save(ctx, orders))
	}
	return nil
}

func (d *Desk) save(ctx context.Context, orders Orders) error {
	if len(orders) == 0 {
		return d.record.Save(ctx, nil)
	}
	return d.record.Save(ctx, &orders)
}

func (d *Desk) enforce(now time.Time, e *core.Engine, orders Orders) {
	e.Apply(now, core.Controlled{Controls: orders.Controls()})
	d.inForce.Store(&orders)
}

// Recall puts the stored orders in force. It is for a start, and calls only Engine.Intervene.
func (d *Desk) Recall(ctx context.Context) error {
	return d.withOrders(ctx, func(stored Orders) error { return d.putInForce(ctx, stored) })
}

func (d *Desk) putInForce(ctx context.Context, orders Orders) error {
	if orders.equal(d.Orders()) {
		return nil
	}
	return d.engine.Intervene(ctx, func(now time.Time, e *core.Engine) { d.enforce(now, e, orders) })
}

// Sync is Recall for now and then after a start. It also drops the orders that have lapsed.
func (d *Desk) Sync(ctx context.Context) error {
	return d.withOrders(ctx, func(stored Orders) error {
		orders, err := d.withoutLapsed(ctx, stored)
		if err == nil {
			err = d.putInForce(ctx, orders)
		}
		if err != nil || len(orders) == len(stored) {
			return err
		}
		return d.save(ctx, orders)
	})
}

func (d *Desk) withoutLapsed(ctx context.Context, orders Orders) (Orders, error) {
	if len(orders) == 0 {
		return nil, nil
	}
	known := d.absent
	absent := map[Target]time.Time{}
	err := d.engine.Inspect(ctx, func(e *core.Engine) {
		for _, o := range orders {
			if o.Application != "" && !e.Inspect().Exists(o.Namespace, o.Application) {
				absent[o.Target] = cmp.Or(known[o.Target], time.Now())
			}
		}
	})
	if err != nil {
		return nil, err
	}
	d.absent = absent
	return slices.DeleteFunc(slices.Clone(orders), func(o Order) bool {
		since, gone := absent[o.Target]
		return gone && time.Since(since) >= lapse
	}), nil
}
