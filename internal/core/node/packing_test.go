package node_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

const gpu = resource.Pods + 1

func gpuNode(name string, vcore, gpus int64) *node.Spec {
	spec := &node.Spec{Name: name, Capacity: resource.ListOf(map[string]int64{resource.VCoreName: vcore, "a/gpu": gpus * resource.Whole})}
	spec.Devices.Resource = "a/gpu"
	for i := range gpus {
		spec.Devices.Names = append(spec.Devices.Names, strconv.FormatInt(i, 10))
	}
	return spec
}

func packingIndex() *node.Index {
	names := resource.NewNames()
	names.Add("a/gpu")
	return node.NewIndex(names, node.Layout{Policies: []node.Policy{{}}, PoolOf: func(map[string]string) int { return 0 }})
}

func mixOf(requests ...resource.Vector) node.Mix {
	mix := node.Mix{Classes: []*node.Ratings{nil}}
	for _, request := range requests {
		if request[gpu] > 0 {
			mix.Work = append(mix.Work, node.Work{Kind: node.Kind{GPU: gpu, GPUs: request[gpu], VCore: request[resource.VCore]}, Weight: 1})
		}
	}
	return mix
}

// A ranking that has followed changes lists the nodes that fit, in the order of one that is made anew.
func TestRankingsFollowChanges(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	requests := []resource.Vector{{1, 0, 0, 250}, {2, 0, 0, 470}, {4, 0, 0, 810}, {3, 0, 0, 1000}, {9, 0, 0, 2500}, {5, 0, 0, 0}}
	x := packingIndex()
	ratings := x.Rate(func(*node.Node) node.Rating { return node.Rating{} })
	x.SetMix(mixOf(requests...))
	order := func(request resource.Vector) (nodes []*node.Node) {
		x.Pack(ratings.Tiers[0], 0, request, request.Sketch(), func(n *node.Node) bool {
			nodes = append(nodes, n)
			return false
		})
		return nodes
	}
	var undo []func()
	for step := range 5000 {
		name := strconv.Itoa(dice.IntN(12))
		request := requests[dice.IntN(len(requests))]
		switch roll := dice.IntN(20); {
		case roll == 0 || step == 0:
			x.Set(gpuNode(name, 8+dice.Int64N(32), dice.Int64N(5)))
		case roll == 1 && x.Lookup(name) != nil:
			x.Remove(x.Lookup(name))
		case roll < 8 && len(undo) > 0:
			at := dice.IntN(len(undo))
			undo[at]()
			undo = slices.Delete(undo, at, at+1)
		default:
			if nodes := order(request); len(nodes) > 0 {
				n := nodes[0]
				devices := x.Assign(n, request)
				x.Book(n, request, devices, node.Stay{}, 1)
				undo = append(undo, func() { x.Book(n, request, devices, node.Stay{}, -1) })
				if lack := n.Free().Overdraft(request, devices); lack != nil {
					t.Fatalf("step %d overdraws node %s by %v", step, n.Name, lack)
				}
			}
		}
		if step%50 != 0 {
			continue
		}
		followed := order(request)
		for n := range x.All() {
			if fits := n.Spec != nil && n.Free().Fits(request); fits != slices.Contains(followed, n) {
				t.Fatalf("at step %d node %s fits %v: %v, and the ranking says otherwise", step, n.Name, request, fits)
			}
		}
		x.SetMix(mixOf(requests...))
		if !slices.Equal(followed, order(request)) {
			t.Fatalf("at step %d the order for %v differs from a new one", step, request)
		}
	}
}

func TestUnusableGPUs(t *testing.T) {
	x := packingIndex()
	n := x.Set(gpuNode("n", 8, 2))
	x.SetMix(mixOf(resource.Vector{1, 0, 0, 250}, resource.Vector{4, 0, 0, 1000}))
	expect := func(when string, want int64) {
		t.Helper()
		if got := x.Unusable(n); got != want {
			t.Errorf("%s %d are unusable, want %d", when, got, want)
		}
	}
	expect("when it is empty", 0)
	x.Book(n, resource.Vector{1, 0, 0, 600}, node.Assignment{{Device: "0", Amount: 600}}, node.Stay{}, 1)
	expect("when half the pods cannot use 400", 200)
	x.Book(n, resource.Vector{7}, nil, node.Stay{}, 1)
	expect("with no cores left", 1400)
}
