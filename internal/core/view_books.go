package core

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
)

// Books returns the ledger itself, for those who copy from it between two steps. It is to be read only.
func (e *Engine) Books() *ledger.Ledger { return e.ledger }

// Reservation returns the one in force, or nil. It is to be read only.
func (e *Engine) Reservation() *place.Reservation { return e.placer.Reservation }

// Refusal says why a pod may not use a node of the cluster whatever runs there, or nothing.
func (e *Engine) Refusal(p *ledger.Pod, n *node.Node) string {
	return e.constraints.Rate(p.Spec, n.Spec).Refusal
}
