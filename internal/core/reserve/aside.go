package reserve

import (
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// A search for victims knows nothing of reservations. What it must leave to some of them is taken out of its sight while it lasts.

// SetAside has the room and the quota that some reservations have gathered count as taken, until undo is called.
func (s *Reservations) SetAside(some node.Withholdings) (undo func()) {
	var met node.Set
	quotas := map[*Reservation]resource.Vector{}
	for _, v := range s.all {
		if some&v.bit() == 0 {
			continue
		}
		if v.quota != nil {
			quotas[v] = v.Idle()
		}
		s.work.Look(len(v.shares))
		for _, share := range v.shares {
			n := share.Node
			if !n.Withholds(some) || met.Has(n) {
				continue
			}
			met.Add(n)
			if gathered := n.Gathered(some); !gathered.Equal(nil) {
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

// Aside is how much of a resource is set aside on the nodes of a pool.
func (s *Reservations) Aside(pool int, id resource.ID) (sum int64) {
	for _, share := range s.aside {
		if share.Node.Pool == pool {
			sum += share.Need.At(id)
		}
	}
	return sum
}
