package explain

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// An autoscaler knows nothing of pools. It buys no node for a marked pod that would fit in a pool
// which is closed to it. So each such pod gets demand of its own, which excludes those pools.

// closedTo returns the pools that a seat may not use, as a bit for each. The seat may be nil.
func (e *Explainer) closedTo(seat *queue.Seat) uint64 {
	if seat == nil {
		return 0
	}
	return (1<<len(e.ledger.Tree().Pools) - 1) &^ seat.Usable
}

// findHidden adds demand for those of a want's marked pods that a closed pool hides.
func (p *pass) findHidden(w *want) {
	r := w.request
	closed := p.closedTo(r.Seat) &^ r.Seat.Pools(&r.Ask)
	if closed == 0 || w.marked == 0 || p.ledger.Config().NoDemandPods {
		return
	}
	for i := range r.Cohorts {
		pods := r.Cohorts[i].Pods
		if r.Roster == nil {
			pods = w.batch.Pods()[:w.marked]
		}
		// A stand-in has its demand already, and no new node would help a pod that names one.
		if len(pods) == 0 || pods[0].Spec().StandIn || pods[0].Spec().Class.Pinned != "" {
			continue
		}
		count := p.takeClosedRoom(r, &r.Cohorts[i], closed, len(pods))
		if count == 0 {
			continue
		}
		spec := pods[0].Spec()
		// The demand is the application's, so that it keeps its pods while the oldest of those that it stands for start.
		owner := &ledger.GangSpec{UID: spec.Namespace + "/" + w.batch.App().Name(), Namespace: spec.Namespace, Name: spec.Name, Ref: spec.Ref}
		p.hidden = append(p.hidden, Demand{
			Gang: owner, Template: spec, Missing: count, Why: w.why, Hidden: true, Pools: p.ledger.Config().Pools, Closed: closed,
		})
	}
}

// takeClosedRoom counts how many members of a cohort, up to some most, fit in what this pass has left of some pools.
// An autoscaler sees the rest by their own marks, and would buy for them twice.
func (p *pass) takeClosedRoom(r *place.Request, c *place.Cohort, pools uint64, most int) (count int) {
	request := c.Size.Request
	p.placer.WithRoom(r, c, pools, func(n *node.Node) bool {
		room, known := p.closedRoom[n]
		if !known {
			room = n.Free().Clone()
		}
		fitting := room.Times(request, most-count)
		room.Take(request, fitting)
		p.closedRoom[n] = room
		count += fitting
		return count == most
	})
	return count
}
