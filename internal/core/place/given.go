package place

import (
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/work"
)

// Spot is a member and the node that is meant for it.
type Spot struct {
	Pod  *ledger.Pod
	Node *node.Node
	// Devices is nil if the node is to choose.
	Devices node.Assignment
}

// PlaceAt books waiting pods on given nodes, all or none, if the constraints
// let them. The caller answers for room and quota, and for the devices that it names.
func (p *Placer) PlaceAt(spots ...Spot) Plan {
	mark := p.ledger.Mark()
	p.beginPlan()
	for _, spot := range spots {
		trial, ok := p.accepts(spot)
		ok = ok && (spot.Devices != nil || spot.Node.Free().HasDevices(spot.Pod.Size().Request))
		if !ok || trial != nil && trial.Reserve(spot.Node.Spec) != nil {
			p.Abandon(mark)
			return nil
		}
		p.put(Placement{Pod: spot.Pod, Trial: trial}, spot.Node, spot.Devices...)
	}
	return p.keep()
}

// Accepts reports whether the constraints let a pod that is on no node use one.
func (p *Placer) Accepts(spot Spot) bool {
	_, ok := p.accepts(spot)
	return ok
}

func (p *Placer) accepts(spot Spot) (Trial, bool) {
	spec := spot.Pod.Spec()
	if spot.Node.Spec == nil || p.Refusal(spec, spot.Node) != "" {
		return nil, false
	}
	if spec.Class.Fast() {
		return nil, true
	}
	p.work.Add(work.Trial)
	trial, stop := p.beginTrial(spec)
	if stop != nil || trial == nil {
		return nil, stop == nil
	}
	cause, err := trial.Filter(spot.Node.Spec)
	return trial, cause == "" && err == nil
}

// Find returns the node that a member of a cohort would get as things stand, or nil. It books and reserves nothing.
func (p *Placer) Find(r *Request, limits Limits, cohort int, pod *ledger.Pod) *node.Node {
	t := p.newTry(r, limits, nil)
	if t.memories != nil {
		t.memories[cohort].cleared = true // With no node to ask about, it makes no difference why there is none.
	}
	n, trial := t.find(cohort, pod, &rota{})
	if n != nil && trial != nil {
		trial.Undo()
	}
	return n
}
