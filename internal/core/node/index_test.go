package node_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// newIndex returns an index whose pool 1 has the nodes with the label pool.
func newIndex(binpacking bool) *node.Index {
	var policy node.Policy
	if binpacking {
		policy.Order = node.Binpacking
	}
	return node.NewIndex(resource.NewNames(), node.Layout{Policies: []node.Policy{policy, policy}, PoolOf: func(labels map[string]string) int {
		if labels["pool"] != "" {
			return 1
		}
		return 0
	}})
}

// set adds or changes a node. Its labels are given as KEY:VALUE.
func set(x *node.Index, name string, vcore int64, labels ...string) *node.Node {
	spec := &node.Spec{Name: name, Capacity: resource.List{{Name: resource.VCoreName, Value: vcore}}, Labels: map[string]string{}}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, ":")
		spec.Labels[key] = value
	}
	return x.Set(spec)
}

func vcores(count int64) resource.Vector {
	var v resource.Vector
	v.Set(resource.VCore, count)
	return v
}

func vcoresIn(room node.Room) int { return room.Times(vcores(1), 99) }

func alike(*node.Node) node.Rating { return node.Rating{} }

// withheld is Index.SearchWithheld for work that nothing binds.
func withheld(x *node.Index) search {
	return func(t *node.Tier, pool int, request resource.Vector, sketch resource.Sketch, visit func(*node.Node) bool) bool {
		return x.SearchWithheld(t, pool, request, sketch, 0, visit)
	}
}

// search is Index.Search or the like.
type search func(*node.Tier, int, resource.Vector, resource.Sketch, func(*node.Node) bool) bool

// expectFound checks which nodes of the default pool a search visits, in order.
func expectFound(t *testing.T, search search, tier *node.Tier, vcore int64, want string) {
	t.Helper()
	var names []string
	search(tier, 0, vcores(vcore), vcores(vcore).Sketch(), func(n *node.Node) bool {
		names = append(names, n.Name)
		return false
	})
	if got := strings.Join(names, " "); got != want {
		t.Errorf("a search for %d finds %q, want %q", vcore, got, want)
	}
}

func TestASearchVisitsTheNodesWithRoomInTheOrderOfThePolicy(t *testing.T) {
	for binpacking, want := range map[bool]string{false: "idle-1 idle-2 half", true: "half idle-1 idle-2"} {
		x := newIndex(binpacking)
		set(x, "idle-2", 4)
		set(x, "idle-1", 4)
		set(x, "other", 4, "pool:other")
		x.Book(set(x, "half", 4), vcores(2), nil, node.Stay{}, 1)
		x.Book(set(x, "busy", 4), vcores(3), nil, node.Stay{}, 1)
		expectFound(t, x.Search, x.Rate(alike).Tiers[0], 2, want)
	}
}

func TestASearchDoesNotVisitFullNodes(t *testing.T) {
	for _, binpacking := range []bool{false, true} {
		x := newIndex(binpacking)
		for i := range 500 {
			set(x, fmt.Sprint("n", i), 2)
		}
		tier := x.Rate(alike).Tiers[0]
		var found *node.Node
		first := func(n *node.Node) bool {
			found = n
			return true
		}
		placed := 0
		for x.Search(tier, 0, vcores(1), vcores(1).Sketch(), first) {
			x.Book(found, vcores(1), nil, node.Stay{}, 1)
			placed++
		}
		if placed != 1000 || x.Visited > 1100 {
			t.Errorf("with binpacking %t, %d pods were placed after %d visits", binpacking, placed, x.Visited)
		}
	}
}

func TestANodeCanBePutLast(t *testing.T) {
	x := newIndex(false)
	a := set(x, "a", 4)
	x.Book(set(x, "b", 4), vcores(3), nil, node.Stay{}, 1)
	tier := x.Rate(alike).Tiers[0]
	x.PutLast(a, true)
	expectFound(t, x.Search, tier, 1, "b a")
	x.PutLast(a, false)
	expectFound(t, x.Search, tier, 1, "a b")
}

func TestRatingsFollowTheNodes(t *testing.T) {
	x := newIndex(false)
	set(x, "a", 1)
	b := set(x, "b", 1, "disk:ssd")
	ratings := x.Rate(func(n *node.Node) node.Rating {
		switch n.Spec.Labels["disk"] {
		case "ssd":
			return node.Rating{Score: 1}
		case "broken":
			return node.Rating{Refusal: "broken"}
		}
		return node.Rating{}
	})
	preferred := ratings.Tiers[0]
	expectFound(t, x.Search, preferred, 1, "b")

	set(x, "b", 1, "disk:broken")
	set(x, "a", 1, "disk:ssd")
	set(x, "c", 1, "disk:ssd")
	expectFound(t, x.Search, preferred, 1, "a c")
	if ratings.Admits(b) || preferred.Nodes(0) != 2 {
		t.Errorf("b is admitted: %t, and %d nodes are preferred", ratings.Admits(b), preferred.Nodes(0))
	}
}

func TestTheRoomsOfANode(t *testing.T) {
	x := newIndex(false)
	n := set(x, "n", 15)
	x.Book(n, vcores(1), nil, node.Stay{Fixed: true}, 1)
	x.Book(n, vcores(2), nil, node.Stay{Leaving: true}, 1)
	x.Book(n, vcores(4), nil, node.Stay{}, 1)
	got := fmt.Sprintf("free %d, soon %d, potential %d", vcoresIn(n.Free()), vcoresIn(n.Soon()), vcoresIn(n.Potential()))
	if got != "free 8, soon 10, potential 14" {
		t.Error(got)
	}
}

func TestAnUncountedResourceNeverLacksRoom(t *testing.T) {
	x := newIndex(false)
	n := x.Set(&node.Spec{Name: "n", Uncounted: []string{resource.VCoreName}})
	x.Book(n, vcores(9), nil, node.Stay{}, 1)
	expectFound(t, x.Search, x.Rate(alike).Tiers[0], 1000, "n")
}

func TestAnOverdrawnNodeTakesNothingFromItsPoolsFreeRoom(t *testing.T) {
	x := newIndex(false)
	set(x, "idle", 4)
	x.Book(set(x, "overdrawn", 4), vcores(6), nil, node.Stay{}, 1)
	if free := x.Pools[0].Free(resource.VCore); free != 4 {
		t.Errorf("the pool has %d free", free)
	}
}

func TestARemovedNodeIsKeptUntilItsLastPodGoes(t *testing.T) {
	x := newIndex(false)
	n := set(x, "n", 4, "pool:other")
	x.Book(n, vcores(1), nil, node.Stay{}, 1)
	x.Remove(n)
	if x.Lookup("n") != n || x.Len() != 0 || n.Pool != 0 || x.Pools[1].Capacity.At(resource.VCore) != 0 {
		t.Fatalf("the node is %+v, and the pools are %+v", n, x.Pools)
	}
	x.Book(n, vcores(1), nil, node.Stay{}, -1)
	if next := set(x, "next", 1); x.Lookup("n") != nil || next.Slot != n.Slot {
		t.Error("the node, or its slot, is still kept")
	}
}

func TestDomainsGroupNodesByALabel(t *testing.T) {
	x := newIndex(false)
	set(x, "a", 1, "rack:1", "zone:east")
	set(x, "b", 1, "rack:1", "zone:west")
	set(x, "c", 1, "rack:2")
	set(x, "d", 1)
	expect := func(within, want string) {
		t.Helper()
		got := ""
		for _, group := range x.Domains("rack", within) {
			got += " " + group.Value + ":"
			for _, n := range group.Nodes {
				got += n.Name
			}
		}
		if got != " "+want {
			t.Errorf("within %q the domains are%s, want %s", within, got, want)
		}
	}
	expect("", "1:ab 2:c")
	expect("zone", "1:a 1:b")
	set(x, "d", 1, "rack:2")
	expect("", "1:ab 2:cd")
}

// withholding returns a node of 8 vcores, of which a pod that ends at the time 100 has 4. A gang needs 6 of them by then.
func withholding() (*node.Index, *node.Node, *node.Withholding) {
	x := newIndex(false)
	n := set(x, "n", 8)
	x.Book(n, vcores(4), nil, node.Stay{End: 100}, 1)
	return x, n, x.Withhold(0, []node.Share{{Node: n, Need: vcores(6), Ending: vcores(4)}}, 100)
}

func TestANodeWithholdsOnlyWhatItsPodsWillNotFreeInTime(t *testing.T) {
	x, n, w := withholding()
	tier := x.Rate(alike).Tiers[0]
	expectFound(t, x.Search, tier, 2, "n")
	expectFound(t, withheld(x), tier, 2, "")
	expectFound(t, x.Search, tier, 3, "")
	expectFound(t, withheld(x), tier, 3, "n")

	// What the pod frees is kept too.
	x.Book(n, vcores(4), nil, node.Stay{End: 100}, -1)
	expectFound(t, x.Search, tier, 3, "")

	x.Release(w)
	expectFound(t, x.Search, tier, 8, "n")
}

func TestWhatBreachesAWithholding(t *testing.T) {
	book := func(vcore, end int64) func(*node.Index, *node.Node) {
		return func(x *node.Index, n *node.Node) { x.Book(n, vcores(vcore), nil, node.Stay{End: end}, 1) }
	}
	for name, c := range map[string]struct {
		change   func(*node.Index, *node.Node)
		breached bool
	}{
		"a pod on the spare room":  {book(2, 0), false},
		"a pod that ends in time":  {book(4, 100), false},
		"a pod that ends too late": {book(3, 101), true},
		"a pod with no end":        {book(3, 0), true},
		"the node is removed":      {(*node.Index).Remove, true},
		"the node shrinks":         {func(x *node.Index, n *node.Node) { set(x, n.Name, 5) }, true},
	} {
		x, n, w := withholding()
		c.change(x, n)
		if w.Breached() != c.breached {
			t.Errorf("%s: Breached is %t", name, w.Breached())
		}
	}
}
