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

// Access is the room that a gang may use, while some is withheld for reservations.
type Access uint8

// The kinds of access.
const (
	// SpareFirst is for a gang that comes no later in order than those with reservations.
	SpareFirst Access = iota
	// SpareOnly is for one that comes later.
	SpareOnly
	// WithheldFirst is for one that comes later, and will have ended by the time that the room is needed.
	WithheldFirst
)

func (a Access) room(n *node.Node) node.Room {
	if a == SpareOnly {
		return n.Spare()
	}
	return n.Free()
}

// Withheld is what reservations mean for one gang. With the zero value they mean nothing.
type Withheld struct {
	Access Access
	// Promises are the quota that is set aside. They bind a gang with SpareOnly.
	Promises []queue.Promise
	// Exclusive is set if other pods can rule a node out for a gang with a reservation, as by a port.
	Exclusive bool
	// Own is the room that is promised to this very gang, if any.
	Own []node.Share
	// Queue and Start are those of the first reservation, for reasons. Start is 0 if it is not known.
	Queue string
	Start int64
}

// Admit checks a gang against its quotas, less what is withheld of them. If no
// pool is left open, and why is not nil, it fills why in.
func (w *Withheld) Admit(r *Request, why *reason.Reason) queue.Verdict {
	if w.Access == SpareOnly {
		return r.Seat.Admit(&r.Ask, w.Promises, why)
	}
	return r.Seat.Admit(&r.Ask, nil, why)
}

// Limits returns the limits of a gang that Admit has given a verdict.
func (w *Withheld) Limits(verdict queue.Verdict) Limits {
	return Limits{Pools: verdict.Pools, Partly: verdict.Partly, Withheld: *w}
}
