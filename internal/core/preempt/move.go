package preempt

import (
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Move returns a plan that starts a gang in place of pods that will be replaced elsewhere, or nil.
// It takes no quota from anyone. Room for the replacements is for the caller to find.
func (p *Preempter) Move(r *place.Request) *Plan {
	rule := &moving{leaf: r.Seat.Leaf, priority: r.Priority(), gpus: r.Cohorts[0].Size.GPUs, nodes: p.ledger.Nodes()}
	for _, e := range p.inEachPool(r) {
		e.rule = rule
		e.fewest = true
		if plan := p.inBestDomain(r, e); plan != nil {
			return plan
		}
	}
	return nil
}

// moving takes lone pods that have fewer GPUs than a member of the gang, and no higher priority. So no two can move each other.
type moving struct {
	uncounted
	leaf     *queue.Queue
	priority int32
	gpus     int64
	nodes    *node.Index
}

func (r *moving) opens(a *account) bool {
	a.ceiling = int64(r.priority)
	return !a.queue.Settings().Protected && !fenced(r.leaf, a.queue)
}

func (r *moving) yields(u *unit, _ resource.Vector) bool {
	spec := u.pod.Spec()
	// A like pod that waits would take the room that is kept for the replacement.
	waits := len(u.pod.App().Priorities()) > 0
	switch {
	case !spec.Replaced || spec.Member != nil || u.shares || spec.Driver || spec.OptedOut || u.breaks > 0 || u.wear >= worn,
		!spec.Class.Fast() || spec.Class.Pinned != "" || u.pod.Size().GPUs == 0 || u.pod.Size().GPUs >= r.gpus:
		return false
	}
	return !waits && u.pod.App().Hindrance() == nil && r.nodes.MayHold(u.pod.Size().Sketch)
}

func (*moving) cause() string {
	return "which needs these GPUs together. Room is kept elsewhere for this pod's replacement"
}
