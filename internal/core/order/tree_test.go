package order

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

type item struct {
	key, id int
	room    int64
	entry   Entry[*item]
}

func (i *item) Compare(other *item) int { return cmp.Or(i.key-other.key, i.id-other.id) }

func (i *item) summary() Summary {
	return Summary{Mask: 1 << (i.id % 3), Sketch: resource.Vector{i.room}.Sketch()}
}

func TestTreeSearchesLikeASortedList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var tree Tree[*item]
	items := make([]*item, 60)
	for id := range items {
		items[id] = &item{id: id}
	}
	for range 20_000 {
		switch it := items[random.IntN(len(items))]; {
		case it.entry.Linked() && random.IntN(4) == 0:
			tree.Remove(&it.entry)
		case it.entry.Linked() && random.IntN(3) == 0:
			it.room = random.Int64N(100)
			tree.Summarize(&it.entry, it.summary())
		default:
			it.key, it.room = random.IntN(30), random.Int64N(100)
			tree.Put(&it.entry, it, it.summary())
		}
		need, bit := resource.Vector{random.Int64N(100)}.Sketch(), uint64(1)<<random.IntN(3)
		suits := func(s *Summary) bool { return s.Mask&bit != 0 && s.Sketch.Covers(&need) }
		var got, want []*item
		var all Summary
		tree.Search(suits, func(it *item) bool { got = append(got, it); return false })
		for _, it := range slices.SortedFunc(slices.Values(items), (*item).Compare) {
			if own := it.summary(); it.entry.Linked() {
				if all.include(&own); suits(&own) {
					want = append(want, it)
				}
			}
		}
		if !slices.Equal(got, want) || tree.Summary() != all {
			t.Fatalf("the search found %d items, want %d; the summary is %v, want %v", len(got), len(want), tree.Summary(), all)
		}
	}
}

func TestTimersRunInOrderUnlessCancelled(t *testing.T) {
	var timers Timers
	var ran []string
	at := func(second int64, name string) *Timer {
		return timers.At(time.Unix(second, 0), func() { ran = append(ran, name) })
	}
	late, cancelled := at(9, "late"), at(1, "cancelled")
	at(5, "second")
	at(5, "third")
	at(2, "first")
	timers.Cancel(cancelled)
	timers.Run(time.Unix(5, 0))
	if !slices.Equal(ran, []string{"first", "second", "third"}) || !late.Pending() || timers.Next().Unix() != 9 {
		t.Errorf("ran %v, and the next is at %v", ran, timers.Next())
	}
}
