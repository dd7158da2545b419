package constraints

import (
	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

type placement struct {
	pod  *v1.Pod
	node string // empty for a pod that is on none
}

// mirrored is where a pod is. It is kept until a TakeWoken finds the pod on no node.
type mirrored struct {
	uid string
	placement
	terms      []*term // the pod's own
	seen       bool    // it is in the NodeInfo that the plugins read
	moved      bool    // since the last TakeWoken
	hadDevices bool    // the ledger has given it some
	bagIndex   int32   // in snapshot.placed
}

// move is a pod that has moved, and where it was at first.
type move struct {
	*mirrored
	was placement
}

// Moved implements ledger.Mirror.
func (c *Constraints) Moved(pod *ledger.PodSpec, node string) {
	c.devices.Moved(pod, node)
	if pod.LoneClaim {
		return
	}
	m := c.mirrored[pod.UID]
	if m == nil {
		m = &mirrored{uid: pod.UID}
		c.mirrored[pod.UID] = m
	}
	if !m.moved {
		m.moved = true
		c.moves = append(c.moves, move{m, m.placement})
	}
	c.census.count(m, -1)
	var now placement
	if node != "" {
		now = placement{objectOf(pod), node}
		if m.terms == nil {
			m.terms = c.terms.acquire(now.pod)
		}
	}
	c.snapshot.move(m, now)
	c.census.count(m, 1)
}

// TakeWoken implements place.Constraints. It compares only where each pod was at
// the last call with where it is now, so a trial that was undone wakes nobody. No
// trial is under way, so this is also when unused terms and counts are dropped.
func (c *Constraints) TakeWoken() []ledger.Class {
	for _, m := range c.moves {
		c.waiters.judge(m.was, m.placement, m.terms)
		if m.hadDevices && m.was.node != "" && m.was.node != m.node {
			c.waiters.wake(devicesChanged)
		}
		m.moved = false
		if m.node == "" {
			c.terms.release(m.terms)
			delete(c.mirrored, m.uid)
		}
	}
	clear(c.moves)
	c.moves = c.moves[:0]
	c.census.retire()
	woken := c.waiters.woken
	c.waiters.woken = nil
	return woken
}
