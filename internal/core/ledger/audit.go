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
	u.expect(l.byUID.count == len(l.Pods), "%d pods by UID, %d listed", l.byUID.count, len(l.Pods))
	u.expect(len(l.apps) == len(l.Applications), "%d applications by name, %d listed", len(l.apps), len(l.Applications))
	sizes := map[*Size]int{}
	var placed, held, leaving, standIns, ends int
	l.Ends.Each(func(*Pod) { ends-- })
	for _, p := range l.Pods {
		name := p.Spec.Name
		sizes[p.Size]++
		placed, held, leaving = placed+count(p.State.Placed()), held+count(p.State == Held), leaving+count(p.State == Leaving)
		standIns, ends = standIns+count(p.Spec.StandIn), ends+count(p.End != 0)
		u.expect(l.Pod(p.Spec.UID) == p && p.State >= Waiting, "pod %s is listed but gone", name)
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
	u.expect(placed == l.Placed && held == l.Held && leaving == len(l.Leaving) && standIns == l.StandIns && ends == 0, "the pods are miscounted by state")
	u.expect(len(sizes) == len(l.sizes.byKey), "%d sizes in use, %d kept", len(sizes), len(l.sizes.byKey))
}

// application audits one, and counts it in a tally unless that is nil.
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
		book := func(kind queue.Kind) {
			if usage.Book(kind, p.Pool, p.Size.Request, 1); a.Seat != nil && tally != nil {
				tally.Pod(a.Seat, kind, p.Pool, p.Size.Request, p.Spec.Priority, p.Spec.Driver)
			}
		}
		book(kind)
		if kind, noted := p.State.note(); noted {
			book(kind)
		}
		u.expect(!p.Spec.StandIn || p.Part != nil && p.Part.Gang.Phase.Holds(), "stand-in %s outlives its gang's start", p.Spec.Name)
	}
	started := placed > 0 || a.Ran && len(a.Pods) > 0
	u.expect(usage.Equal(&a.Usage), "application %s has usage %v, and its pods %v", a.Name, a.Usage, usage)
	u.expect(slices.Equal(priorities, a.Priorities), "application %s has priorities %v, and its pods %v", a.Name, a.Priorities, priorities)
	u.expect(placed == a.Placed && started == a.Started, "application %s miscounts its placed pods", a.Name)
	if a.Seat != nil && tally != nil {
		tally.Application(a.Seat, started, placed < len(a.Pods) && a.Hindrance == nil)
	}
}

func (u *audit) nodes(l *Ledger) {
	type sums struct {
		used, fixed, leaving resource.Vector
		pods                 int
	}
	on := map[*node.Node]sums{}
	for _, p := range l.Pods {
		if p.Node != nil {
			sum := on[p.Node]
			sum.used.Add(p.Size.Request, 1)
			sum.fixed.AddTimes(p.Size.Request, count(p.stay().Fixed))
			sum.leaving.AddTimes(p.Size.Request, count(p.stay().Leaving))
			sum.pods++
			on[p.Node] = sum
		}
	}
	capacity, free := make([]resource.Vector, len(l.Nodes.Pools)), make([]resource.Vector, len(l.Nodes.Pools))
	for n := range l.Nodes.All() {
		sum := on[n]
		capacity[n.Pool].Add(n.Capacity, 1)
		for i, amount := range n.Capacity {
			id := resource.ID(i)
			free[n.Pool].Set(id, free[n.Pool].At(id)+max(0, amount-sum.used.At(id)))
		}
		u.expect(sum.used.Equal(n.Used), "node %s has %v in use, and its pods %v", n.Name, n.Used, sum.used)
		u.expect(sum.fixed.Equal(n.Fixed) && sum.leaving.Equal(n.Leaving), "node %s miscounts what stays or leaves", n.Name)
		u.expect(sum.pods == len(l.On(n)), "node %s lists %d pods, and has %d", n.Name, len(l.On(n)), sum.pods)
		u.expect(n.Spec != nil || sum.pods > 0, "node %s is kept for nothing", n.Name)
	}
	for i := range capacity {
		pool := &l.Nodes.Pools[i]
		u.expect(capacity[i].Equal(pool.Capacity), "pool %d has capacity %v, and its nodes %v", i, pool.Capacity, capacity[i])
		for id, amount := range free[i] {
			has := pool.Free(resource.ID(id))
			u.expect(has == amount || has == resource.Unlimited, "pool %d has %d free, and its nodes %d", i, has, amount)
		}
	}
}
