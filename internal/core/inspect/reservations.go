package inspect

import (
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Reservation is future room that is promised to a waiting gang.
type Reservation struct {
	First   *ledger.PodSpec // its oldest member
	Queue   string
	Pools   []string // of its nodes, or else those in which its quota may be used
	Members int
	Nodes   []string
	Start   time.Time // zero if it is not known
	Room    resource.List
	// Likely is when the gang is expected to have its room, or zero. Idle is what it has gathered.
	Likely time.Time
	Idle   resource.List
	// Quota names the queue whose max or limit the gang lacks. It then has no nodes.
	Quota   string
	Overdue bool
}

// Reservations returns those in force, the senior first.
func (i Inspector) Reservations() []Reservation {
	var all []Reservation
	for _, v := range i.reservations.All() {
		r := v.Request()
		copied := Reservation{First: r.First.Spec(), Queue: r.Seat.Leaf.Path, Members: r.Pods(), Overdue: v.Overdue()}
		var room resource.Vector
		var pools uint64
		for _, share := range v.Shares() {
			copied.Nodes = append(copied.Nodes, share.Node.Name)
			room.Add(share.Need, 1)
			pools |= 1 << share.Node.Pool
		}
		if quota := v.Quota(); quota != nil {
			copied.Quota = quota.Queue().Path
			room = r.Ask.Request
			pools = r.Seat.Usable
		}
		for pool, name := range i.ledger.Tree().Pools {
			if pools&(1<<pool) != 0 {
				copied.Pools = append(copied.Pools, name)
			}
		}
		if v.Until() != 0 {
			copied.Likely = time.UnixMicro(v.Until())
		}
		copied.Idle = i.ledger.Names().List(v.Idle())
		copied.Room = i.ledger.Names().List(room)
		if v.Start() != 0 {
			copied.Start = time.UnixMicro(v.Start())
		}
		all = append(all, copied)
	}
	return all
}

// ReservationsVersion changes whenever Reservations does. It is 0 at first.
func (i Inspector) ReservationsVersion() uint64 { return i.reservations.Version() }
