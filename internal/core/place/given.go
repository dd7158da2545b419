package place

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// Spot is a member and the node that is meant for it.
type Spot struct {
	Pod  *ledger.Pod
	Node *node.Node
}

// PlaceAt books waiting pods on given nodes, all or none, if the constraints
// let them. The caller answers for room and quota.
func (p *Placer) PlaceAt(spots []Spot) []Placement {
	mark := p.ledger.Mark()
	clear(p.plan)
	p.plan = p.plan[:0]
	for _, spot := range spots {
		trial, ok := p.accepts(spot)
		if !ok || trial != nil && trial.Reserve(spot.Node.Spec) != nil {
			p.undo(mark)
			return nil
		}
		p.put(Placement{Pod: spot.Pod, Trial: trial}, spot.Node)
	}
	return p.keep()
}

// Abandon undoes the last plan, and all else since a mark.
func (p *Placer) Abandon(mark int) { p.undo(mark) }

// Accepts reports whether the constraints let a pod that is on no node use one.
func (p *Placer) Accepts(spot Spot) bool {
	_, ok := p.accepts(spot)
	return ok
}

// Allows reports whether a pod may use a node, whatever runs there.
func (p *Placer) Allows(spec *ledger.PodSpec, n *node.Node) bool {
	pinned := spec.Class.Pinned
	return n.Spec != nil && (pinned == "" || pinned == n.Name) && p.rate(spec, n).Refusal == ""
}

func (p *Placer) accepts(spot Spot) (Trial, bool) {
	spec, n := spot.Pod.Spec, spot.Node
	if !p.Allows(spec, n) {
		return nil, false
	}
	if spec.Class.Fast() {
		return nil, true
	}
	p.work += trialWork
	trial, stop := p.constraints.Begin(spec)
	if stop != nil || trial == nil {
		return nil, stop == nil
	}
	cause, err := trial.Filter(n.Spec)
	return trial, cause == "" && err == nil
}

// Find returns the node that a member would get as things stand, or nil. It books and reserves nothing.
func (p *Placer) Find(r *Request, verdict *queue.Verdict, c *Cohort, pod *ledger.Pod) *node.Node {
	t := try{Placer: p, Request: r, pools: verdict.Pools, partly: verdict.Partly, reach: spareFirst}
	memory := c.Memory
	c.forgetNodes()
	n, trial := t.find(c, pod, &rota{})
	if n != nil && trial != nil {
		trial.Undo()
	}
	memory.sieve = c.sieve
	c.Memory = memory
	return n
}
