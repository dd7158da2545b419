package place

import (
	"slices"
	"unique"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/core/work"
)

// idleRatings is how many classes keep their ratings with no pod waiting, so that
// pods that come one at a time do not each rate every node.
const idleRatings = 64

// ratingsCache shares the ratings of nodes among the requests of one class.
type ratingsCache struct {
	byKey map[ratingsKey]*rated
	idle  []*rated // the longest idle first
}

// ratingsKey has a Class.Nodes, the region if the ratings keep to one, and the bars that they heed.
type ratingsKey struct {
	class, region unique.Handle[string]
	bars          window.Bars
}

// rated is one class in the cache.
type rated struct {
	key     ratingsKey
	ratings *node.Ratings // nil until they are first needed
	users   int
}

func (c *ratingsCache) acquire(key ratingsKey) *rated {
	r := c.byKey[key]
	switch {
	case r == nil:
		r = &rated{key: key}
		c.byKey[key] = r
	case r.users == 0:
		at := slices.Index(c.idle, r)
		c.idle = slices.Delete(c.idle, at, at+1)
	}
	r.users++
	return r
}

// release undoes acquire. It does nothing with nil.
func (c *ratingsCache) release(r *rated, nodes *node.Index) {
	if r == nil {
		return
	}
	r.users--
	switch {
	case r.users > 0:
	case r.ratings == nil:
		delete(c.byKey, r.key)
	default:
		c.idle = append(c.idle, r)
	}
	if len(c.idle) > idleRatings {
		delete(c.byKey, c.idle[0].key)
		nodes.Drop(c.idle[0].ratings)
		c.idle = slices.Delete(c.idle, 0, 1)
	}
}

// ratingsOf is for a cohort that is not pinned.
func (p *Placer) ratingsOf(c *Cohort) *node.Ratings {
	if c.rated.ratings == nil {
		pod, bars := c.Spec, c.bars
		p.rateAll(c.rated, func(n *node.Node) node.Rating { return p.rateUnder(bars, pod, n) })
	}
	return c.rated.ratings
}

func (p *Placer) rateAll(r *rated, rate func(*node.Node) node.Rating) {
	r.ratings = p.ledger.Nodes().Rate(rate)
	p.work.Add(p.ledger.Nodes().Len() / work.NodesPerUnit)
}

func (p *Placer) rate(pod *ledger.PodSpec, n *node.Node) node.Rating {
	switch {
	case pod.Class != ledger.AnyNode:
		return p.constraints.Rate(pod, n.Spec)
	case n.Spec.Cordoned:
		return node.Rating{Refusal: causeCordoned}
	}
	return node.Rating{}
}

// Rating is what the class of a pod makes of a node that the cluster has. It asks the constraints only if the class is not cached.
func (p *Placer) Rating(pod *ledger.PodSpec, n *node.Node) node.Rating {
	if r := p.ratings.byKey[ratingsKey{class: pod.Class.Nodes}]; r != nil && r.ratings != nil {
		return r.ratings.Of(n)
	}
	return p.rate(pod, n)
}

// Refusal says why a pod may not use a node that the cluster has, whatever runs there, or nothing.
func (p *Placer) Refusal(pod *ledger.PodSpec, n *node.Node) string {
	if pinned := pod.Class.Pinned; pinned != "" && pinned != n.Name {
		return causeOtherNode
	}
	return p.rate(pod, n).Refusal
}

// Admits reports whether a cohort may use a node that the cluster has, apart from room, pools and other pods.
func (p *Placer) Admits(r *Request, c *Cohort, n *node.Node) bool {
	switch {
	case c.Size.Unknown || !r.Domain.Has(n):
		return false
	case c.Spec.Class.Pinned != "":
		return p.Refusal(c.Spec, n) == "" && p.windows.timetable.Barring(c.bars, n.Spec) == nil
	}
	return p.ratingsOf(c).Admits(n)
}
