package enginetest

import (
	"maps"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/application"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

const operator = "otto"

// control replaces what was ordered for an application of ann's.
func (c *Cluster) control(a *arguments) {
	name := application.Name{Namespace: namespace, ID: a.name(), User: "ann"}
	var control application.Control
	if a.flag("paused") {
		control.PausedBy = operator
	}
	if priority := a.text("priority", ""); priority != "" {
		control.Precedence = &ledger.Precedence{Priority: int32(a.toNumber(priority))} //nolint:gosec // Scripts have small ones.
	}
	if leaf := a.text("queue", ""); leaf != "" {
		control.Queue = "root." + leaf
		control.Moved = c.now.UnixMicro()
		c.settle()
		if err := c.engine.CheckMove(namespace, name.ID, control.Queue, application.ByRules); err != nil {
			c.printf("%s stays: %v", name.ID, err)
			return
		}
	}
	c.controls.Applications = with(c.controls.Applications, name, control)
	c.apply(core.Controlled{Controls: c.controls})
}

func (c *Cluster) controlQueue(a *arguments) {
	path := "root." + a.name()
	by := ""
	if a.flag("paused") {
		by = operator
	}
	c.controls.PausedQueues = with(c.controls.PausedQueues, path, by)
	c.apply(core.Controlled{Controls: c.controls})
}

func (c *Cluster) requeue(a *arguments) {
	c.apply(core.Requeued{Namespace: namespace, ID: a.name(), By: operator})
	c.settle()
}

// with returns a copy of a map, with one entry set.
func with[K comparable, V any](entries map[K]V, key K, value V) map[K]V {
	copied := map[K]V{}
	maps.Copy(copied, entries)
	copied[key] = value
	return copied
}
