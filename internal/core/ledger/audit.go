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
	var u audit
	recount := queue.NewRecount()
	for _, a := range l.applications {
		u.application(a, recount)
	}
	u.records(l)
	u.nodes(l)
	return errors.Join(append(u.faults, recount.Compare(l.tree)...)...)
}

type audit struct{ faults []error }

func (u *audit) expect(holds bool, format string, args ...any) {
	if !holds {
		u.faults = append(u.faults, fmt.Errorf(format, args...))
	}
}

func (u *audit) records(l *Ledger) {
	u.expect(len(l.byUID) == len(l.pods), "%d pods by UID, %d listed", len(l.byUID), len(l.pods))
	u.expect(len(l.byName) == len(l.applications), "%d applications by name, %d listed", len(l.byName), len(l.applications))
	sizes := map[*Size]bool{}
	var counts Counts
	var leaving, ends int
	for _, p := range l.pods {
		u.record(l, p)
		sizes[p.Size()] = true
		counts.Placed += oneIf(p.State().Placed())
		counts.Held += oneIf(p.State() == Held)
		counts.StandIns += oneIf(p.Spec().StandIn)
		leaving += oneIf(p.State() == Leaving)
		ends += oneIf(p.Likely() != 0)
	}
	l.ends.Each(func(*Pod) { ends-- })
	u.expect(counts == l.counts && leaving == len(l.leaving) && ends == 0, "the pods are miscounted by state")
	u.expect(len(sizes) == len(l.sizes.byKey), "%d sizes in use, %d kept", len(sizes), len(l.sizes.byKey))
}

func (u *audit) record(l *Ledger, p *Pod) {
	s := &p.standing
	name := s.Spec.Name
	u.expect(l.Pod(s.Spec.UID) == p && s.State >= Waiting, "pod %s is listed but gone", name)
	u.expect(s.State.Placed() == (s.Node != nil), "pod %s is in state %d on node %q", name, s.State, s.nodeName())
	u.expect(s.Spec.Node == "" || s.Spec.Node == s.nodeName(), "pod %s is not booked where it is bound", name)
	u.expect(s.Node == nil || s.Pool == s.Node.Pool && l.nodes.Lookup(s.Node.Name) == s.Node, "pod %s is booked on a stale node or pool", name)
	u.expect(slices.Equal(s.Size.List, s.Spec.Request), "pod %s is booked with %v, and asks for %v", name, s.Size.List, s.Spec.Request)
	u.expect(s.App == nil || l.byName[s.App.key] == s.App && s.App.pods[p.inApplication] == p, "pod %s is not in its application", name)
	for _, amount := range s.Spec.Request {
		id, known := l.names.Lookup(amount.Name)
		u.expect(!known || s.Size.Request.At(id) == max(0, min(amount.Value, resource.Largest)), "pod %s is not counted in %s", name, amount.Name)
	}
}

// kinds returns the kinds of usage that a pod counts in.
func (s *Standing) kinds() []queue.Kind {
	if !s.State.Placed() {
		return []queue.Kind{queue.Pending}
	}
	return slices.AppendSeq([]queue.Kind{queue.Used}, s.parts)
}

// application audits one, and adds it to a recount unless that is nil.
func (u *audit) application(a *Application, recount *queue.Recount) {
	recounts := a.seat != nil && recount != nil
	var usage queue.Usage
	var priorities order.Priorities
	placed := 0
	for _, p := range a.pods {
		s := &p.standing
		u.expect(s.App == a && s.Seat == a.seat, "pod %s is not seated with application %s", s.Spec.Name, a.name)
		if s.State.Placed() {
			placed++
		} else {
			priorities.Add(s.Spec.Priority, 1)
		}
		for _, kind := range s.kinds() {
			usage.Book(kind, s.Pool, s.Size.Request, 1)
			if recounts {
				recount.Pod(a.seat, kind, s.Pool, s.Size.Request, s.Spec.Priority, s.Spec.Driver)
			}
		}
	}
	started := placed > 0 || a.ran && len(a.pods) > 0
	u.expect(usage.Equal(&a.usage), "application %s has usage %v, and its pods %v", a.name, a.usage, usage)
	u.expect(slices.Equal(priorities, a.priorities), "application %s has priorities %v, and its pods %v", a.name, a.priorities, priorities)
	u.expect(placed == a.placed && started == a.started, "application %s miscounts its placed pods", a.name)
	if recounts {
		recount.Application(a.seat, started, placed < len(a.pods) && a.Hindrance() == nil)
	}
}

func (u *audit) nodes(l *Ledger) {
	type sums struct {
		used, fixed, leaving resource.Vector
		pods                 int
	}
	on := map[*node.Node]sums{}
	for _, p := range l.pods {
		if s := &p.standing; s.Node != nil {
			sum := on[s.Node]
			sum.used.Add(s.Size.Request, 1)
			sum.fixed.AddTimes(s.Size.Request, oneIf(s.stay().Fixed))
			sum.leaving.AddTimes(s.Size.Request, oneIf(s.stay().Leaving))
			sum.pods++
			on[s.Node] = sum
		}
	}
	capacity := make([]resource.Vector, len(l.nodes.Pools))
	free := make([]resource.Vector, len(l.nodes.Pools))
	for n := range l.nodes.All() {
		sum := on[n]
		capacity[n.Pool].Add(n.Capacity, 1)
		for i, amount := range n.Capacity {
			id := resource.ID(i)
			free[n.Pool].Set(id, free[n.Pool].At(id)+max(0, amount-sum.used.At(id)))
		}
		u.expect(sum.used.Equal(n.Used), "node %s has %v in use, and its pods %v", n.Name, n.Used, sum.used)
		u.expect(sum.fixed.Equal(n.Fixed) && sum.leaving.Equal(n.Leaving), "node %s miscounts what stays or leaves", n.Name)
		u.expect(sum.pods == len(l.On(n)), "node %s lists %d pods, and has %d", n.Name, len(l.On(n)), sum.pods)
		u.devices(n, l.On(n))
		u.expect(n.Spec != nil || sum.pods > 0, "node %s is kept for nothing", n.Name)
	}
	for i := range capacity {
		pool := &l.nodes.Pools[i]
		u.expect(capacity[i].Equal(pool.Capacity), "pool %d has capacity %v, and its nodes %v", i, pool.Capacity, capacity[i])
		for id, amount := range free[i] {
			has := pool.Free(resource.ID(id))
			u.expect(has == amount || has == resource.Unlimited, "pool %d has %d free, and its nodes %d", i, has, amount)
		}
	}
}
