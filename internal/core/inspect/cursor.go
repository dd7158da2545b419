package inspect

import "github.com/allot-scheduler/allot/internal/core/ledger"

// Cursor copies pods a piece at a time, so that the engine can go on in between.
// It has the pods that there were when it was made, and skips those that have gone by their turn.
type Cursor struct {
	inspector Inspector
	rest      []*ledger.Pod
}

// Read visits the copies of the next few pods, and reports whether any are left.
func (c *Cursor) Read(count int, visit func(Pod)) (more bool) {
	count = min(max(count, 0), len(c.rest))
	for _, p := range c.rest[:count] {
		if p.State() != ledger.Gone {
			visit(c.inspector.copyPod(p))
		}
	}
	c.rest = c.rest[count:]
	return len(c.rest) > 0
}

// All copies the rest at once.
func (c *Cursor) All() []Pod {
	var all []Pod
	c.Read(len(c.rest), func(copied Pod) { all = append(all, copied) })
	return all
}
