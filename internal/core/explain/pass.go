package explain

import (
	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// pass is one call of Explain.
type pass struct {
	*Explainer
	waits   []Wait
	reports map[*backlog.Batch]report

	// The pods that have been marked for autoscalers so far, and the applications that those would start.
	projection queue.Projection
	counted    map[*ledger.Application]bool

	// The marked pods that closed pools hide, and the room that they leave on those nodes.
	hidden     []Demand
	closedRoom map[*node.Node]node.Room
}

// report is what the pods of a batch are told: the oldest few one thing, and the rest another.
type report struct {
	version      uint64
	marked       int
	oldest, rest *reason.Reason
}

func (p *pass) tell(pod *ledger.Pod, why *reason.Reason) {
	if why == nil || reason.Same(p.told[pod], why) {
		return
	}
	p.told[pod] = why
	if g := p.gangs.LedBy(pod); g != nil {
		p.waits = append(p.waits, Wait{Pod: pod.Spec(), Reason: why, Gang: g.Spec()})
	} else if !pod.Spec().StandIn {
		p.waits = append(p.waits, Wait{Pod: pod.Spec(), Reason: why})
	}
}

// report tells the pods of a batch, unless they were told the same in the last pass.
func (p *pass) report(t *backlog.Batch, r report) {
	r.version = t.Version()
	last, known := p.batches[t]
	if known && last.version == r.version && last.marked == r.marked && reason.Same(last.oldest, r.oldest) && reason.Same(last.rest, r.rest) {
		p.reports[t] = last
		return
	}
	p.reports[t] = r
	for i, pod := range t.Pods() {
		if i < r.marked {
			p.tell(pod, r.oldest)
		} else {
			p.tell(pod, r.rest)
		}
	}
}
