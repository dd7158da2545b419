package explain

import (
	"github.com/allot-scheduler/allot/internal/core/backlog"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/core/reclaim"
)

// A slice of a pass takes so many steps. A step is about one line, one turn of marks, or a few pods.
const (
	stepsInSlice = 2048
	podsInStep   = 8
)

// pass is one look at all that waited when it began. The engine may go on between its
// steps. What has changed meanwhile is left for the next pass.
type pass struct {
	*Explainer
	tree    *queue.Tree
	waits   []Wait
	reports map[*backlog.Batch]report

	// What is left to do, in this order.
	untold []telling
	aside  []*ledger.Pod
	leaves []*wanting // whose lines are yet to be diagnosed
	root   *wanting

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

// telling is some pods, and what they are to be told.
type telling struct {
	pods []*ledger.Pod
	why  *reason.Reason
}

func (e *Explainer) newPass() *pass {
	p := &pass{
		Explainer: e, tree: e.ledger.Tree(), aside: e.backlog.AsidePods(),
		reports: map[*backlog.Batch]report{}, counted: map[*ledger.Application]bool{}, closedRoom: map[*node.Node]node.Room{},
	}
	p.root = p.gather(e.backlog.Root())
	return p
}

// step does a little of the pass, and reports whether there was anything left.
func (p *pass) step() bool {
	switch {
	case len(p.untold) > 0:
		p.tellSome()
	case len(p.aside) > 0:
		p.tellAside(p.aside[0])
		p.aside = p.aside[1:]
	case len(p.leaves) > 0:
		p.diagnoseNext()
	case !p.root.done():
		p.markFirst(p.root)
	default:
		return false
	}
	return true
}

// end makes the pass the last one.
func (p *pass) end() {
	for pod := range p.reclaimer.Awaiting() {
		p.tell(pod, reclaim.Preempting)
	}
	p.batches = p.reports
	p.Explainer.hidden = p.hidden
}

func (p *pass) tellAside(pod *ledger.Pod) {
	hindrance, aside := p.backlog.Hindrance(pod)
	if aside && pod.App() == nil {
		hindrance = &reason.Reason{Kind: reason.InvalidPod, Detail: pod.Spec().Problem}
	}
	p.tell(pod, hindrance)
}

func (p *pass) tellSome() {
	next := &p.untold[0]
	some := next.pods[:min(len(next.pods), podsInStep)]
	next.pods = next.pods[len(some):]
	for _, pod := range some {
		if p.backlog.LineOf(pod) != nil {
			p.tell(pod, next.why)
		}
	}
	if len(next.pods) == 0 {
		p.untold = p.untold[1:]
	}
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

// report has the pods of a batch told, unless they were told the same in the last pass.
func (p *pass) report(t *backlog.Batch, r report) {
	r.version = t.Version()
	last, known := p.batches[t]
	if known && last.version == r.version && last.marked == r.marked && reason.Same(last.oldest, r.oldest) && reason.Same(last.rest, r.rest) {
		p.reports[t] = last
		return
	}
	p.reports[t] = r
	pods := t.Pods()
	if r.marked > 0 {
		p.untold = append(p.untold, telling{pods[:r.marked], r.oldest})
	}
	if r.marked < len(pods) {
		p.untold = append(p.untold, telling{pods[r.marked:], r.rest})
	}
}
