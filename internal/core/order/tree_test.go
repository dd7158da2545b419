package order

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/resource"
)

type item struct {
	key, id int
	room    int64
	entry   Entry[*item]
}

func (i *item) Compare(other *item) int { return cmp.Or(i.key-other.key, i.id-other.id) }

func (i *item) summary() *Summary {
	return &Summary{Mask: 1 << (i.id % 3), Sketch: resource.Vector{i.room}.Sketch()}
}

func TestTreeSearchesLikeASortedList(t *testing.T) {
	for _, size := range []int{2, 5, 60, 700} {
		random := rand.New(rand.NewPCG(1, 1))
		var tree Tree[*item]
		items := make([]*item, size)
		for id := range items {
			items[id] = &item{id: id}
		}
		for step := range 20 * max(size, 500) {
			ebbing := step/(4*size)%2 == 1 // The tree fills and empties by turns.
			switch it := items[random.IntN(size)]; {
			case it.entry.Linked() && (ebbing || random.IntN(8) == 0):
				tree.Remove(&it.entry)
			case it.entry.Linked() && random.IntN(3) == 0:
				it.room = random.Int64N(100)
				tree.Summarize(&it.entry, it.summary())
			case !ebbing || random.IntN(64) == 0:
				it.key, it.room = random.IntN(30), []int64{it.room, random.Int64N(100), random.Int64N(3)}[random.IntN(3)]
				tree.Put(&it.entry, it, Lead{First: OfInt(int64(it.key/3 - 5))}, it.summary())
			}
			if random.IntN(1+size/50) == 0 {
				compareWithList(t, &tree, items, random)
			}
		}
	}
}

// What is left of the pages depends on which item stays, so each does in turn.
func TestTheLastItemOfADeepTreeCanMove(t *testing.T) {
	const size = 300
	random := rand.New(rand.NewPCG(1, 1))
	for last := range size {
		var tree Tree[*item]
		items := make([]*item, size)
		for id := range items {
			items[id] = &item{id: id}
			tree.Put(&items[id].entry, items[id], Lead{}, items[id].summary())
		}
		for _, it := range slices.Concat(items[last+1:], items[:last]) {
			tree.Remove(&it.entry)
		}
		tree.Put(&items[last].entry, items[last], Lead{}, items[last].summary())
		compareWithList(t, &tree, items, random)
	}
}

func compareWithList(t *testing.T, tree *Tree[*item], items []*item, random *rand.Rand) {
	t.Helper()
	need, bit := resource.Vector{random.Int64N(100)}.Sketch(), uint64(1)<<random.IntN(3)
	suits := func(s *Summary) bool { return s.Mask&bit != 0 && s.Sketch.Covers(need) }
	linked := slices.DeleteFunc(slices.SortedFunc(slices.Values(items), (*item).Compare), func(it *item) bool { return !it.entry.Linked() })
	var found, walked []*item
	tree.Search(suits, func(it *item) bool { found = append(found, it); return false })
	if want := slices.DeleteFunc(slices.Clone(linked), func(it *item) bool { return !suits(it.summary()) }); !slices.Equal(found, want) {
		t.Fatalf("the search found %d items, want %d", len(found), len(want))
	}
	tree.Walk(true, func(it *item) bool { walked = append(walked, it); return false })
	slices.Reverse(walked)
	if !slices.Equal(walked, linked) || tree.Empty() != (len(linked) == 0) || !tree.Empty() && tree.First() != linked[0] {
		t.Fatalf("the tree has %d items, want %d, or they are out of order", len(walked), len(linked))
	}
	var all Summary
	for _, it := range linked {
		all.include(it.summary())
	}
	if *tree.Summary() != all {
		t.Fatalf("the summary is %v, want %v", tree.Summary(), all)
	}
}

func TestLeadsAreInTheOrderOfTheirKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	values := []float64{0, 0, 0, 0, math.Copysign(0, -1), -2, -0.5, 0.5, 3, math.Inf(-1)}
	value := func() float64 { return values[random.IntN(len(values))] }
	key := func() *Key { return &Key{Rank{value(), value(), value(), value()}, value(), random.Int64N(3) - 1, ""} }
	for range 100_000 {
		a, b := key(), key()
		x, y := a.Lead(), b.Lead()
		if x != y && (x.before(y) == 1) != (a.Compare(b) < 0) {
			t.Fatalf("the leads of %v and %v are in the wrong order", a, b)
		}
	}
}
