package place

import (
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Limits are where a gang may go.
type Limits struct {
	// Pools and Partly are those of its queue.Verdict.
	Pools, Partly uint64
	Withheld
}

// Withheld is what reservations mean for one gang. With the zero value they mean nothing.
// Each set has the reservations by their numbers.
type Withheld struct {
	// Binding are those whose room and quota the gang must leave.
	Binding node.Withholdings
	// OfLeaf are those of them that are for earlier work of its own leaf.
	OfLeaf node.Withholdings
	// Lending are those that would bind it, if it were not to end before they need their room. It takes that room first.
	// OnWord are those of them that lend on its max runtime, and not on an estimate.
	Lending, OnWord node.Withholdings
	// Exclusive are those whose gangs other pods can keep off a node, as by a port.
	Exclusive node.Withholdings
	// AllBind says that it may have no withheld room at all.
	AllBind  bool
	Promises []queue.Promise

	// Own is the room that is promised to this very gang, if any, and Start when the max runtimes of others let it start.
	Own   []node.Share
	Start int64
	// Queue is that of the first reservation that binds it, and Until when that needs its room. Times are 0 if they are not known.
	Queue string
	Until int64
}

func (w *Withheld) room(n *node.Node) node.Room { return n.Beside(w.Binding) }

// Admit checks a gang against its quotas, less what is withheld of them. If no
// pool is left open, and why is not nil, it fills why in.
func (w *Withheld) Admit(r *Request, why *reason.Reason) queue.Verdict {
	return r.Seat.Admit(&r.Ask, &queue.Promises{All: w.Promises, Binding: uint32(w.Binding)}, why)
}

// borrowsQuota reports whether a gang fits its quotas only with what is lent on its word.
func (w *Withheld) borrowsQuota(r *Request) bool {
	return w.OnWord != 0 && r.Seat.Admit(&r.Ask, &queue.Promises{All: w.Promises, Binding: uint32(w.Binding | w.OnWord)}, nil).Promised
}

// Limits returns the limits of a gang that Admit has given a verdict.
func (w *Withheld) Limits(verdict queue.Verdict) Limits {
	return Limits{Pools: verdict.Pools, Partly: verdict.Partly, Withheld: *w}
}
