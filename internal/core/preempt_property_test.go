package core

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reserve"
	"github.com/allot-scheduler/allot/internal/resource"
)

// drawTree returns some queues with guarantees of every form, and the paths of the leaves.
func drawTree(t *rapid.T, path string, depth int, odd bool) (specs []*queue.Spec, leaves []string) {
	for i := range rapid.IntRange(2, 3).Draw(t, "children") {
		spec := &queue.Spec{Name: fmt.Sprint("q", i)}
		switch rapid.IntRange(0, 4).Draw(t, "guarantee") {
		case 1:
			spec.Guaranteed.ByName = map[string]queue.Share{"vcore": {Amount: pick[int64](t, "vcore", 2, 5, 12) * 1000}}
		case 2:
			spec.Guaranteed.Every = &queue.Share{Form: queue.Percent, Ratio: pick(t, "percent", 20.0, 33)}
		case 3:
			spec.Guaranteed.Every = &queue.Share{Form: queue.Weight, Ratio: pick(t, "weight", 1.0, 3)}
		case 4:
			if odd {
				spec.Guaranteed.ByName = map[string]queue.Share{pick(t, "resource", "gpu", "memory"): {Amount: 3}}
			}
			if odd && rapid.Bool().Draw(t, "cores too") {
				spec.Guaranteed.ByName["vcore"] = queue.Share{Amount: 2000}
			}
		}
		if odd {
			oddity := rapid.IntRange(0, 11).Draw(t, "oddity")
			spec.Settings.PreemptionFence, spec.Settings.Protected = oddity == 11, oddity == 10
			spec.Settings.Intraqueue = map[int]queue.Intraqueue{9: queue.ByPriority}[oddity]
			spec.Settings.PriorityOffset = int32(oneIf(oddity == 8))
		}
		below := []string{path + "." + spec.Name}
		spec.Parent = depth < 2 && rapid.Bool().Draw(t, "parent")
		if spec.Parent {
			spec.Children, below = drawTree(t, below[0], depth+1, odd)
			if odd && rapid.Bool().Draw(t, "max") {
				spec.Max.ByName = map[string]queue.Share{"vcore": {Amount: 12_000}}
			}
		}
		specs, leaves = append(specs, spec), append(leaves, below...)
	}
	return specs, leaves
}

func withMemory(list resource.List, memory int64) resource.List {
	return slices.Insert(list, 1, resource.Amount{Name: "memory", Value: memory})
}

func TestEvictionsStopAndNoneIsInVain(t *testing.T) {
	long(t)
	plans, several := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		specs, leaves := drawTree(t, "root", 1, true)
		c := newCourse(t, &queue.Spec{Children: specs})
		for range rapid.IntRange(1, 4).Draw(t, "nodes") {
			c.addNode(withMemory(amounts(pick[int64](t, "vcore", 4, 8), pick[int64](t, "gpu", 0, 4)), 4), pick(t, "rack", "left", "right"))
		}
		var preemptors []string
		c.onPlan = func(evict *decision.Evict) {
			plans, several, preemptors = plans+1, several+oneIf(len(evict.Victims) > 1), append(preemptors, evict.For.UID)
			c.checkNeeded(evict)
		}
		for range rapid.IntRange(3, 25).Draw(t, "jobs") {
			pod := ledger.PodSpec{Request: amounts(pick[int64](t, "vcore", 1, 1, 2, 3), pick[int64](t, "gpu", 0, 0, 1, 2)), Priority: pick[int32](t, "priority", 0, 0, 1)}
			pod.Request = withMemory(pod.Request, pick[int64](t, "memory", 0, 0, 3))
			c.submit(&job{pod: pod, pods: pick(t, "pods", 1, 1, 2, 3)}, pick(t, "leaf", leaves...), pick(t, "topology", "", "", "rack"))
			c.run(pick(t, "gap", time.Second, time.Minute))
		}
		c.run(time.Hour)
		before := c.evictions
		c.run(time.Hour)
		if c.evictions > before {
			t.Fatal("the evictions do not stop")
		}
		for _, uid := range preemptors {
			if p := c.ledger.Pod(uid); p != nil && p.State() != ledger.Running {
				t.Fatalf("others were evicted for %s, and it does not run", p.Spec().Name)
			}
		}
	})
	if (plans == 0 || several == 0) && !t.Failed() {
		t.Errorf("there were %d plans, and %d with several victims", plans, several)
	}
}

// checkNeeded says that with any one victim left in place, or any one gang of
// them, the preemptor would pass a node's capacity or a queue's max. That need not hold where it has had to
// leave what is gathered: for its own leaf, or on a reserved node.
func (c *course) checkNeeded(evict *decision.Evict) {
	members := slices.DeleteFunc(slices.Clone(c.ledger.Pod(evict.For.UID).App().Pods()), func(p *ledger.Pod) bool { return p.State() != ledger.Held })
	ofLeaf := func(v *reserve.Reservation) bool { return v.Request().Seat.Leaf == members[0].Seat().Leaf }
	if slices.ContainsFunc(c.reservations.All(), ofLeaf) || slices.Contains(c.gathering, members[0].Seat().Leaf) {
		return
	}
	asked := evict.For.Request
	for _, stays := range evict.Victims {
		// over reports whether the pods that would remain in a place pass a bound in something that is asked for.
		over := func(counts func(*ledger.Pod) bool, bound resource.List) bool {
			return slices.ContainsFunc(bound, func(most resource.Amount) bool {
				for _, p := range c.ledger.Pods() {
					if p.Node() != nil && counts(p) && (p.State() != ledger.Leaving || p.Spec().Submission.ID == stays.Pod.Submission.ID) {
						amount, _ := p.Spec().Request.Get(most.Name)
						most.Value -= amount
					}
				}
				need, _ := asked.Get(most.Name)
				return need > 0 && most.Value < 0
			})
		}
		full := func(n *node.Node) bool {
			return over(func(p *ledger.Pod) bool { return p.Node() == n }, n.Spec.Capacity)
		}
		needed := slices.ContainsFunc(members, func(p *ledger.Pod) bool { return full(p.Node()) || p.Node().Reserved() })
		for q := members[0].Seat().Leaf; q != nil; q = q.Parent {
			if most, ok := q.Spec.Max.ByName["vcore"]; ok {
				needed = needed || over(func(p *ledger.Pod) bool { return q.Contains(p.Seat().Leaf) }, resource.List{{Name: "vcore", Value: most.Amount}})
			}
		}
		if !needed {
			c.t.Fatalf("%s could have been spared for %s", stays.Pod.Name, evict.For.Name)
		}
	}
}

func TestEveryQueueGetsItsGuaranteeOrItsDemand(t *testing.T) {
	long(t)
	evictions := 0
	rapid.Check(t, func(t *rapid.T) {
		specs, leaves := drawTree(t, "root", 1, false)
		c := newCourse(t, &queue.Spec{Children: specs})
		size := pick[int64](t, "size", 1, 2)
		for range rapid.IntRange(1, 4).Draw(t, "nodes") {
			c.addNode(amounts(pick[int64](t, "vcore", 4, 8), 0), "")
		}
		for range rapid.IntRange(2, 6).Draw(t, "bursts") {
			leaf := pick(t, "leaf", leaves...)
			for range rapid.IntRange(1, 20).Draw(t, "pods") {
				c.submit(&job{pod: ledger.PodSpec{Request: amounts(size, 0)}, pods: 1}, leaf, "")
			}
			c.run(time.Minute)
		}
		c.run(time.Hour)
		evictions += c.evictions
		for q := range c.ledger.Tree().All() {
			// A leaf with a guarantee of its own claims no more than that, whatever its parent has left.
			var demand int64
			for leaf := range c.ledger.Tree().All() {
				if len(leaf.Children) == 0 && q.Contains(leaf) {
					wants := leaf.Usage.Total(queue.Used).At(resource.VCore) + leaf.Usage.Total(queue.Pending).At(resource.VCore)
					if guarantor := leaf.Written(0, resource.VCore).Holder; guarantor != q && guarantor != nil {
						wants = min(wants, guarantor.Guarantee.At(resource.VCore)/(size*1000)*size*1000)
					}
					demand += wants
				}
			}
			used, guarantee := q.Usage.Total(queue.Used).At(resource.VCore), q.Guarantee.At(resource.VCore)
			if q.Guarantees(0, resource.VCore) && used < min(guarantee, demand)-size*1000 {
				t.Fatalf("%s has %d, with a guarantee of %d and a demand of %d", q.Path, used, guarantee, demand)
			}
		}
	})
	if evictions == 0 && !t.Failed() {
		t.Error("nothing was ever evicted")
	}
}
