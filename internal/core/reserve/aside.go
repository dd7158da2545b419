package reserve

import (
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A search for victims knows nothing of reservations. What it must leave to some of them is taken out of its sight while it lasts.

// Kept names the reservations that a search must leave all that they have gathered, and those that it must leave only the devices.
type Kept struct{ All, Devices node.Withholdings }

// SetAside has the room and the quota that are kept count as taken, until undo is called.
func (s *Reservations) SetAside(kept Kept) (undo func()) {
	some := kept.All | kept.Devices
	var met node.Set
	quotas := map[*Reservation]resource.Vector{}
	for _, v := range s.all {
		switch {
		case some&v.bit() == 0:
			continue
		case v.quota == nil:
		case kept.All&v.bit() != 0:
			quotas[v] = v.Idle()
		default:
			quotas[v] = s.devicesOf(v.Idle())
		}
		s.work.Look(len(v.shares))
		for _, share := range v.shares {
			n := share.Node
			if !n.Withholds(some) || met.Has(n) {
				continue
			}
			met.Add(n)
			gathered := s.devicesOf(n.Gathered(some))
			gathered.Raise(n.Gathered(kept.All))
			if !gathered.Equal(nil) {
				s.aside = append(s.aside, node.Share{Node: n, Need: gathered})
			}
		}
	}
	s.work.Add(len(s.aside))
	book := func(sign int64) {
		for _, share := range s.aside {
			s.ledger.Nodes().Book(share.Node, share.Need, nil, node.Stay{}, sign)
		}
		for v, gathered := range quotas {
			v.quota.SetAside(gathered, sign)
		}
	}
	book(1)
	return func() {
		book(-1)
		s.aside = nil
	}
}

func (s *Reservations) devicesOf(room resource.Vector) (devices resource.Vector) {
	for i, amount := range room {
		if id := resource.ID(i); s.ledger.Names().IsDevice(id) {
			devices.Set(id, amount)
		}
	}
	return devices
}

// Aside is how much of a resource is set aside on the nodes of a pool.
func (s *Reservations) Aside(pool int, id resource.ID) (sum int64) {
	for _, share := range s.aside {
		if share.Node.Pool == pool {
			sum += share.Need.At(id)
		}
	}
	return sum
}
