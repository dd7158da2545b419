package config

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// stopsPods reports whether a bound is zero in a resource that nearly every pod asks for.
func (s share) stopsPods() bool {
	return s.zero() && (s.resource == everyResource || slices.Contains(commonResources, s.resource))
}

// stoppedPods says which pods a bound that stopsPods keeps from starting.
func (s share) stoppedPods() string {
	if s.resource == everyResource || s.resource == resource.PodsName {
		return "no pod"
	}
	return "no pod that asks for " + s.resource
}

// warnOfZeroBound warns of a maxpod or a maxresources that stops pods.
func (r reader) warnOfZeroBound(key string, bounds []share) {
	if at := slices.IndexFunc(bounds, share.stopsPods); at >= 0 {
		s := bounds[at]
		r.warnf(s.line, "%s %s is 0, so %s can start under it; leave it out for no limit", key, s.resource, s.stoppedPods())
	}
}

// warnOfStoppedQueues names the highest queues, and the templates, whose max
// stops pods in every pool that they may use. Open are the pools that the
// queues above may use.
func (r reader) warnOfStoppedQueues(q *draft, pools []queue.PoolSpec, open []string) {
	r = r.at(q.path)
	open = withPools(open, q.spec.Pools)
	usable := open
	if q.spec.Parent {
		// Those below may name any pool.
		usable = usablePools(pools, func(queue.PoolSpec) bool { return true })
	}
	if s, stopped := q.stoppedIn(usable); stopped {
		r.warnf(s.line, "a max of 0 stops this queue: %s can start in it; leave it out for no limit, or set queue.state: stopped", s.stoppedPods())
		return
	}
	if q.template != nil {
		if s, stopped := q.template.stoppedIn(withPools(open, q.spec.Template.Pools)); stopped {
			r.warnf(s.line, "in childtemplate, a max of 0 stops each new queue: %s can start in it; leave it out for no limit", s.stoppedPods())
		}
	}
	for _, child := range q.children {
		r.warnOfStoppedQueues(child, pools, open)
	}
}

// usablePools returns the default pool, and those others that pass a test.
func usablePools(pools []queue.PoolSpec, usable func(queue.PoolSpec) bool) []string {
	names := []string{queue.DefaultPool}
	for _, pool := range pools {
		if usable(pool) {
			names = append(names, pool.Name)
		}
	}
	return names
}

// withPools adds the pools that a queue names. The default pool stays first.
func withPools(open []string, named map[string]queue.PoolTerms) []string {
	open = slices.Clip(open)
	for name := range named {
		if !slices.Contains(open, name) {
			open = append(open, name)
		}
	}
	return open
}

// stoppedIn reports whether the max stops pods in all of some pools, and returns what does so in the first.
func (t *terms) stoppedIn(pools []string) (share, bool) {
	for _, pool := range pools[1:] {
		if _, stopped := t.stoppedInPool(pool); !stopped {
			return share{}, false
		}
	}
	return t.stoppedInPool(pools[0])
}

func (t *terms) stoppedInPool(pool string) (share, bool) {
	hasOwn := slices.ContainsFunc(t.max.list, func(s share) bool { return s.pool == pool })
	for _, s := range t.max.list {
		// A percentage in resources.max yields to the pool's own max.
		holds := s.pool == pool || s.pool == allPools && (s.Form == queue.Absolute || !hasOwn)
		if holds && s.stopsPods() {
			return s, true
		}
	}
	return share{}, false
}
