package doctor

import (
	"context"

	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/text"
)

// orders examines the record of operators' orders, and recalls the queues that are paused.
func (e *exam) orders(ctx context.Context) error {
	const risk = "No order is taken, and after a restart none stands."
	name := control.Format.ConfigMap
	configMap, err := e.ownConfigMap(ctx, name)
	if err != nil {
		return err
	}
	if configMap == nil && e.deployment != nil {
		e.report(Warning, "Apply this version's chart or manifests, which make it.", "ConfigMap %s is missing. %s", name, risk)
	}
	orders, err := control.Format.Read(configMap)
	e.reportUnreadable(name, err, risk)
	if orders == nil {
		orders = &control.Orders{}
	}
	for _, o := range *orders {
		if o.Application == "" {
			e.report(Warning, "To start its pods again: allot resume "+text.Safe(o.Queue), "%s", text.Safe(o.String()))
		}
	}
	e.otherwiseOK("No queue is paused. Orders that stand: %d.", len(*orders))
	return nil
}
