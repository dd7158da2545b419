package ledger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Audit recomputes every total from the records, and returns each difference.
func (l *Ledger) Audit() error {
	var audit audit
	tally := queue.NewTally()
	for _, a := range l.Applications {
		audit.application(a, tally)
	}
	audit.records(l)
	audit.nodes(l)
	return errors.Join(append(audit.faults, tally.Compare(l.Tree)...)...)
}

type audit struct{ faults []error }

func (u *audit) expect(holds bool, format string, args ...any) {
	if !holds {
		u.faults = append(u.faults, fmt.Errorf(format, args...))
	}
}

func (u *audit) records(l *Ledger) {
	u.expect(l.byUID.len() == len(l.Pods), "%d pods by UID, %d listed", l.byUID.len(), len(l.Pods))
	u.expect(len(l.apps) == len(l.Applications), "%d applications by name, %d listed", len(l.apps), len(l.Applications))
	sizes := map[*Size]int{}
	for _, p := range l.Pods {
		name := p.Spec.Name
		sizes[p.Size]++
		u.expect(l.Pod(p.Spec.UID) == p && p.State != Gone, "pod %s is listed but gone", name)
		u.expect(p.State.Placed() == (p.Node != nil), "pod %s is in state %d on node %v", name, p.State, p.Node)
		u.expect(p.Spec.Node == "" || p.Node != nil && p.Node.Name == p.Spec.Node, "pod %s is not booked where it is bound", name)
		u.expect(p.Node == nil || p.Pool == p.Node.Pool && l.Nodes.Lookup(p.Node.Name) == p.Node, "pod %s is booked on a stale node or pool", name)
		u.expect(slices.Equal(p.Size.List, p.Spec.Request), "pod %s is booked with %v, and asks for %v", name, p.Size.List, p.Spec.Request)
		u.expect(p.App == nil || l.Application(p.App.Namespace, p.App.ID) == p.App && p.App.Pods[p.inApp] == p, "pod %s is not in its application", name)
		for _, amount := range p.Spec.Request {
			id, known := l.Names.Lookup(amount.Name)
			u.expect(!known || p.Size.Request.At(id) == max(0, min(amount.Value, resource.Largest)), "pod %s is not counted in %s", name, amount.Name)
		}
	}
	u.expect(len(sizes) == len(l.sizes.byKey), "%d sizes in use, %d kept", len(sizes), len(l.sizes.byKey))
}

func (u *audit) application(a *Application, tally *queue.Tally) {
	var usage queue.Usage
	var priorities order.Priorities
	placed := 0
	for _, p := range a.Pods {
		u.expect(p.App == a && p.Seat == a.Seat, "pod %s is not seated with application %s", p.Spec.Name, a.Name)
		kind := queue.Pending
		if p.State.Placed() {
			kind = queue.Used
			placed++
		} else {
			priorities.Add(p.Spec.Priority, 1)
		}
		usage.Book(kind, p.Pool, p.Size.Request, 1)
		if a.Seat != nil {
			tally.Pod(a.Seat, kind, p.Pool, p.Size.Request, p.Spec.Priority, p.Spec.Driver)
		}
	}
	started := placed > 0 || a.Ran && len(a.Pods) > 0
	u.expect(usage.Equal(&a.Usage), "application %s has usage %v, and its pods %v", a.Name, a.Usage, usage)
	u.expect(slices.Equal(priorities, a.Priorities), "application %s has priorities %v, and its pods %v", a.Name, a.Priorities, priorities)
	u.expect(placed == a.Placed && started == a.Started, "application %s miscounts its placed pods", a.Name)
	if a.Seat != nil {
		tally.Application(a.Seat, started, placed < len(a.Pods) && a.Hindrance == nil)
	}
}

func (u *audit) nodes(l *Ledger) {
	used, pods := map[*node.Node]resource.Vector{}, map[*node.Node]int{}
	for _, p := range l.Pods {
		if p.Node != nil {
			sum := used[p.Node]
			sum.Add(p.Size.Request, 1)
			used[p.Node] = sum
			pods[p.Node]++
		}
	}
	pools := make([]resource.Vector, len(l.Nodes.Pools))
	for n := range l.Nodes.All() {
		pools[n.Pool].Add(n.Capacity, 1)
		u.expect(used[n].Equal(n.Used), "node %s has %v in use, and its pods %v", n.Name, n.Used, used[n])
		u.expect(pods[n] == len(l.On(n)), "node %s lists %d pods, and has %d", n.Name, len(l.On(n)), pods[n])
		u.expect(n.Spec != nil || pods[n] > 0, "node %s is kept for nothing", n.Name)
	}
	for i, capacity := range pools {
		u.expect(capacity.Equal(l.Nodes.Pools[i].Capacity), "pool %d has capacity %v, and its nodes %v", i, l.Nodes.Pools[i].Capacity, capacity)
	}
}
