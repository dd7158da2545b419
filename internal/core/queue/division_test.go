package queue_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

func dynamicSeat(t rapid.TB, tree *queue.Tree, path string) *queue.Seat {
	t.Helper()
	q, refusal := tree.Route(&queue.Applicant{Queue: path, User: "ann", Namespace: &queue.Namespace{}})
	if refusal != nil {
		t.Fatalf("%s", refusal.Cause)
	}
	return tree.Seat(q, "ann", nil)
}

// TestManyQueuesComeAndGoAlone holds a tree that queues have joined and left one by one to one that is worked out at once.
func TestManyQueuesComeAndGoAlone(t *testing.T) {
	cluster := []resource.Vector{gibAndCores(4000, 1000), gibAndCores(100, 50)}
	for _, c := range [][2]string{
		{"", "resources: {guaranteed: {vcore: 1}}"},
		{"", "resources: {guaranteed: {vcore: 4, memory: 1Gi}, max: {vcore: 5}}"},
		{"resources: {guaranteed: 50%},", "resources: {guaranteed: 1w}, pools: {gpu: {guaranteed: 3w}}"},
		{"resources: {guaranteed: 50%},", "resources: {guaranteed: 1%}"},
	} {
		t.Run(c[1], func(t *testing.T) {
			queues := fmt.Sprintf("{name: other, resources: {guaranteed: 1w}}, {name: users, parent: true, %s childtemplate: {%s}}", c[0], c[1])
			tree := sizedTree(t, queues, cluster...)
			var seats []*queue.Seat
			check := func() {
				resizeTo(tree, cluster...)
				if len(seats)%37 != 1 && len(seats) != queue.ManyDynamic {
					return
				}
				fresh := sizedTree(t, queues, cluster...)
				for _, s := range seats {
					dynamicSeat(t, fresh, s.Leaf.Path)
				}
				resizeTo(fresh, cluster...)
				for q := range tree.All() {
					want := fresh.Lookup(q.Path)
					if !q.Guarantee.Equal(want.Guarantee) || !q.Max.Equal(want.Max) {
						t.Fatalf("among %d, %s has %v up to %v, want %v up to %v", len(seats), q.Path, q.Guarantee, q.Max, want.Guarantee, want.Max)
					}
				}
			}
			const most = 1500
			for i := range most {
				seats = append(seats, dynamicSeat(t, tree, fmt.Sprint("root.users.u", i)))
				check()
			}
			parent := tree.Lookup("root.users")
			all, whole := most*seats[0].Leaf.Guarantee[resource.VCore], parent.Guarantee[resource.VCore]
			if all > whole || all < whole*96/100 {
				t.Errorf("the queues are guaranteed %d of %d", all, whole)
			}
			for len(seats) > 0 {
				seats[0].Leave()
				seats = seats[1:]
				check()
			}
			if tree.Resizes > most {
				t.Errorf("all capacities were worked out %d times", tree.Resizes)
			}
		})
	}
}
