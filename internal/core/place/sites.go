package place

import (
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Site is a node with the room that one plan may count on.
type Site struct {
	node  *node.Node
	room  node.Room       // what is left
	taken resource.Vector // by the plan
}

// NewSite returns a site. It does not change the room that it is given.
func NewSite(n *node.Node, room node.Room) *Site { return &Site{node: n, room: room.Clone()} }

// rota offers sites to the members of one cohort, beginning where the last went.
type rota struct {
	sites []*Site // nil for all nodes
	at    int
}

func (r *rota) each(request resource.Vector, visit func(*node.Node) bool) {
	for i := range r.sites {
		s := r.sites[(r.at+i)%len(r.sites)]
		if s.room.Fits(request) && visit(s.node) {
			return
		}
	}
}

func (r *rota) take(n *node.Node, request resource.Vector) {
	if r.sites == nil {
		return
	}
	for r.sites[r.at].node != n {
		r.at = (r.at + 1) % len(r.sites)
	}
	s := r.sites[r.at]
	s.room.Take(request, 1)
	s.taken.Add(request, 1)
}

// Prove books a gang among some sites and undoes that. It returns what the gang
// has taken of each site, or nil if the constraints or the room do not let it.
func (p *Placer) Prove(r *Request, pools uint64, sites []*Site) []resource.Vector {
	mark := p.ledger.Mark()
	t := p.newTry(r, Limits{Pools: pools}, nil)
	var tried []*Site
	proved := t.inAnyOrder(func() []*Site {
		tried = make([]*Site, len(sites))
		for i, s := range sites {
			tried[i] = NewSite(s.node, s.room)
		}
		return tried
	})
	p.Abandon(mark)
	if !proved {
		return nil
	}
	taken := make([]resource.Vector, len(tried))
	for i, s := range tried {
		taken[i] = s.taken
	}
	return taken
}
