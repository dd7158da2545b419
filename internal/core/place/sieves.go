package place

import (
	"slices"
	"unique"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
)

// idleSieves is how many sieves are kept with no pod waiting for them, so that
// pods that come one at a time do not each rate every node.
const idleSieves = 64

type sieve struct {
	*node.Sieve
	key   sieveKey
	users int
}

// sieveKey has a Class.Nodes, and the region if the sieve keeps to one.
type sieveKey struct{ class, region unique.Handle[string] }

// sieveOf returns the sieve for a pod that is not pinned.
func (p *Placer) sieveOf(c *Cohort) *sieve {
	if pod := c.Spec; c.sieve == nil {
		c.sieve = p.useSieve(sieveKey{class: pod.Class.Nodes}, func(n *node.Node) node.Rating { return p.rate(pod, n) })
	}
	return c.sieve
}

// useSieve returns a sieve that lasts until it is released.
func (p *Placer) useSieve(key sieveKey, rate func(*node.Node) node.Rating) *sieve {
	s := p.sieves[key]
	switch {
	case s == nil:
		s = &sieve{Sieve: p.ledger.Nodes.NewSieve(rate), key: key}
		p.sieves[key] = s
		p.work += p.ledger.Nodes.Len() / nodesPerUnit
	case s.users == 0:
		at := slices.Index(p.idle, s)
		p.idle = slices.Delete(p.idle, at, at+1)
	}
	s.users++
	return s
}

func (p *Placer) rate(pod *ledger.PodSpec, n *node.Node) node.Rating {
	if pod.Class == ledger.AnyNode && n.Spec.Cordoned {
		return node.Rating{Refusal: causeCordoned}
	}
	if pod.Class == ledger.AnyNode {
		return node.Rating{}
	}
	return p.constraints.Rate(pod, n.Spec)
}

// Release ends a request.
func (p *Placer) Release(r *Request) {
	for i := range r.Cohorts {
		p.release(&r.Cohorts[i].Memory)
	}
}

func (p *Placer) release(m *Memory) {
	s := m.sieve
	*m = Memory{}
	if s == nil {
		return
	}
	if s.users--; s.users > 0 {
		return
	}
	if p.idle = append(p.idle, s); len(p.idle) > idleSieves {
		delete(p.sieves, p.idle[0].key)
		p.ledger.Nodes.Drop(p.idle[0].Sieve)
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}
