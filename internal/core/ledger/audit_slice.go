package ledger

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Auditor audits the books a slice at a time, while they change. Each total is
// compared with those just below it, which is exact at any moment.
type Auditor struct {
	nodes        []*node.Node
	applications []*Application
	queues       []*queue.Queue
	tree         *queue.Tree
}

// Audit does about some units of work, and reports whether a round has ended.
func (a *Auditor) Audit(l *Ledger, work int) (faults []error, ended bool) {
	var u audit
	if a.tree != l.tree {
		*a = Auditor{slices.Collect(l.nodes.All()), slices.Clone(l.applications), slices.Collect(l.tree.All()), l.tree}
	}
	for ; work > 0 && len(a.nodes) > 0; a.nodes = a.nodes[1:] {
		if n := a.nodes[0]; l.nodes.Lookup(n.Name) == n {
			work -= 1 + u.node(n, l.On(n))
		}
	}
	for ; work > 0 && len(a.applications) > 0; a.applications = a.applications[1:] {
		u.application(a.applications[0], nil)
		work -= 1 + len(a.applications[0].pods)
	}
	for ; work > 0 && len(a.queues) > 0; a.queues = a.queues[1:] {
		work -= 1 + u.queue(a.queues[0], l.In(a.queues[0]))
	}
	ended = work > 0
	if ended {
		u.subjects(l)
		*a = Auditor{}
	}
	return u.faults, ended
}

func (u *audit) node(n *node.Node, pods []*Pod) int {
	var used resource.Vector
	for _, p := range pods {
		u.expect(p.Node() == n, "node %s lists pod %s, which is not on it", n.Name, p.Spec().Name)
		used.Add(p.Size().Request, 1)
	}
	u.expect(used.Equal(n.Used), "node %s has %v in use, and its pods %v", n.Name, n.Used, used)
	u.devices(n, pods)
	return len(pods)
}

func (u *audit) queue(q *queue.Queue, applications []*Application) int {
	var usage queue.Usage
	var started int64
	for _, child := range q.Children {
		usage.Add(&child.Usage)
		started += child.Started
	}
	for _, a := range applications {
		usage.Add(&a.usage)
		started += int64(oneIf(a.started))
	}
	u.expect(usage.Equal(&q.Usage) && started == q.Started, "queue %s has usage %v, and what is in it %v", q.Path, q.Usage, usage)
	return len(q.Children) + len(applications)
}

// subjects audits what the limits of users and groups count.
func (u *audit) subjects(l *Ledger) {
	sums := map[*resource.Vector]resource.Vector{}
	for _, a := range l.applications {
		if a.seat == nil {
			continue
		}
		used := a.usage.Total(queue.Used)
		for _, allowance := range a.seat.Allowances {
			sum := sums[&allowance.Used]
			sum.Add(used, 1)
			sums[&allowance.Used] = sum
		}
	}
	for has, sum := range sums {
		u.expect(sum.Equal(*has), "a limit counts %v, and its applications %v", *has, sum)
	}
}
