package inspect

import (
	"iter"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Charges yields how each pod counts that is bound or held. The charge of a hold has no Node.
func (i Inspector) Charges() iter.Seq[ledger.Charge] { return i.ledger.Charges() }

// Withheld returns the room that stands idle for each gang with a reservation, by pool.
func (i Inspector) Withheld() []ledger.Charge {
	var all []ledger.Charge
	pools := i.ledger.Tree().Pools
	for _, v := range i.reservations.All() {
		app := v.Request().First.App()
		if app == nil {
			continue // Its first member has just gone.
		}
		idle := make([]resource.Vector, len(pools))
		for _, share := range v.Shares() {
			idle[share.Node.Pool].Add(freePart(share.Node.Free(), share.Need), 1)
		}
		for pool, room := range idle {
			if room != nil {
				all = append(all, ledger.Charge{Request: i.ledger.Names().List(room), Namespace: app.Namespace(), Pool: pools[pool], Account: app.Account()})
			}
		}
	}
	return all
}

// freePart returns as much of a need as is free.
func freePart(room node.Room, need resource.Vector) resource.Vector {
	part := room.Lack(need)
	for id, lack := range part {
		part[id] = need[id] - min(max(lack, 0), need[id])
	}
	return part
}
