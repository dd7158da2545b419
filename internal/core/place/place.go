// Package place puts a gang onto nodes, or finds out why it cannot be.
//
// A plan is a trial: each member is booked in the ledger and reserved in the
// constraints before the next is tried, and if one finds no node, all is undone.
package place

import (
	"unique"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Placer makes plans. It lasts as long as one configuration does.
type Placer struct {
	ledger      *ledger.Ledger
	constraints Constraints
	sieves      map[unique.Handle[string]]*sieve
	idle        []*sieve
	plan        []Placement
	search      search
	work        int
}

// The work of plans, in units of one plain decision.
const (
	trialWork    = 128
	nodesPerUnit = 4       // rated or filtered
	errorWork    = 1 << 20 // it may have been a time-out
)

// TakeWork returns the work that plans have done since the last call, beyond that of plain decisions.
func (p *Placer) TakeWork() int {
	work := p.work
	p.work = 0
	return work
}

// New returns a placer.
func New(l *ledger.Ledger, constraints Constraints) *Placer {
	return &Placer{ledger: l, constraints: constraints, sieves: map[unique.Handle[string]]*sieve{}}
}

// Placement is one member's part in a plan.
type Placement struct {
	Pod   *ledger.Pod
	Trial Trial // nil on the fast path
}

// Memory is what failed plans have learnt about one shape, so that the next
// does not ask again.
type Memory struct {
	// Stop is set if no node will do whatever room there is.
	Stop *reason.Reason

	sieve   *sieve
	cleared bool     // the constraints have given no Stop since they last woke the class
	refused node.Set // by Trial.Filter
	causes  []reason.Refusal
}

// Constrained reports whether the class must be woken for the memory to change.
func (m *Memory) Constrained() bool { return m.Stop != nil || m.cleared }

// Forget drops what the constraints have said.
func (m *Memory) Forget() { *m = Memory{sieve: m.sieve} }

// Place books every member of a gang on a node of the given pools and returns
// the plan, which is valid until the next call. If any member finds no node it
// books none and returns nil. The members have one shape, whose memory is m.
func (p *Placer) Place(members []*ledger.Pod, pools uint64, m *Memory) []Placement {
	members[0].Seat.User.Usage.Prefetch()
	mark := p.ledger.Mark()
	clear(p.plan)
	p.plan = p.plan[:0]
	for _, pod := range members {
		n, trial := p.find(pod, pools, m)
		if n == nil {
			p.undo(mark)
			return nil
		}
		m.Forget()
		p.ledger.Bind(pod, n)
		p.plan = append(p.plan, Placement{pod, trial})
	}
	return p.plan
}

func (p *Placer) undo(mark int) {
	p.ledger.Rollback(mark)
	for i := len(p.plan) - 1; i >= 0; i-- {
		if trial := p.plan[i].Trial; trial != nil {
			trial.Undo()
		}
	}
}

// Suits reports whether a node is worth a plan for a pod: it has room, and
// nothing known of the shape rules it out.
func (p *Placer) Suits(pod *ledger.Pod, pools uint64, m *Memory, n *node.Node) bool {
	if pod.Size.Unknown || pools&(1<<n.Pool) == 0 || !n.Fits(pod.Size.Request) || m.refused.Has(n) {
		return false
	}
	if pinned := pod.Spec.Class.Pinned; pinned != "" {
		return n.Name == pinned && p.constraints.Rate(pod.Spec, n.Spec).Refusal == ""
	}
	return p.sieveOf(pod.Spec, m).Admits(n)
}
