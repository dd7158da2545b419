package preempt

import (
	"slices"
	"testing"

	"github.com/allot-scheduler/allot/internal/resource"
)

func leaf(least, used, pending int64) share {
	return share{min: least, max: resource.Unlimited, used: used, pending: pending}
}

func disabled(s share) share {
	s.disabled = true
	return s
}

func parent(least int64, children ...share) share {
	s := leaf(least, 0, 0)
	for _, child := range children {
		s.used, s.pending, s.children = s.used+child.used, s.pending+child.pending, children
	}
	return s
}

func (s *share) leafIdeals() []int64 {
	if len(s.children) == 0 {
		return []int64{s.ideal}
	}
	var ideals []int64
	for _, child := range s.children {
		ideals = append(ideals, child.leafIdeals()...)
	}
	return ideals
}

func TestIdeals(t *testing.T) {
	const gi = 1 << 30
	capped := leaf(50, 60, 0)
	capped.max = 55
	for name, c := range map[string]struct {
		root      share
		balancing bool
		want      []int64
	}{
		"P1 no demand":             {root: parent(100, leaf(40, 0, 0), leaf(40, 60, 0), leaf(20, 40, 0)), want: []int64{0, 60, 40}},
		"P2 by guarantee":          {root: parent(100, leaf(40, 0, 10), leaf(40, 60, 0), leaf(20, 40, 0)), want: []int64{10, 60, 30}},
		"P3 an idle guarantee":     {root: parent(100, leaf(10, 30, 20), leaf(40, 60, 5), leaf(20, 10, 20), leaf(30, 0, 0)), want: []int64{20, 60, 20, 0}},
		"P4 nearly even":           {root: parent(100, leaf(40, 39, 10), leaf(40, 43, 0), leaf(20, 21, 0)), want: []int64{40, 40, 20}},
		"P5 two borrowers":         {root: parent(100, leaf(55, 0, 10), leaf(25, 54, 0), leaf(20, 46, 0)), want: []int64{10, 50, 40}},
		"P6 one is disabled":       {root: parent(100, leaf(55, 0, 10), disabled(leaf(25, 54, 0)), leaf(20, 46, 0)), want: []int64{10, 54, 36}},
		"P7 both are satisfied":    {root: parent(100, leaf(40, 55, 10), leaf(40, 45, 10), leaf(20, 0, 0)), want: []int64{55, 45, 0}},
		"P8 balancing":             {root: parent(100, leaf(40, 55, 10), leaf(40, 45, 10), leaf(20, 0, 0)), balancing: true, want: []int64{50, 50, 0}},
		"P9 a parent shields":      {root: parent(200, parent(100, leaf(50, 60, 0), leaf(50, 50, 0)), parent(100, leaf(10, 90, 0), leaf(90, 0, 10))), want: []int64{50, 50, 90, 10}},
		"P10 a sibling gives":      {root: parent(200, parent(100, disabled(leaf(50, 60, 0)), leaf(50, 50, 0)), parent(100, leaf(10, 90, 0), leaf(90, 0, 10))), want: []int64{60, 50, 80, 10}},
		"P11 no guarantee":         {root: parent(100, leaf(100, 40, 30), leaf(0, 60, 0)), want: []int64{70, 30}},
		"a max bounds an ideal":    {root: parent(100, capped, leaf(0, 40, 30)), want: []int64{55, 40}},
		"absolute, in vcore":       {root: parent(64_000, leaf(16_000, 0, 8000), leaf(8000, 40_000, 0), leaf(24_000, 24_000, 0)), want: []int64{8000, 32_000, 24_000}},
		"the same pods, in memory": {root: parent(256*gi, leaf(64*gi, 0, 64*gi), leaf(32*gi, 40*gi, 0), leaf(96*gi, 216*gi, 0)), want: []int64{64 * gi, 40 * gi, 152 * gi}},
	} {
		c.root.protect()
		c.root.ideal = c.root.min
		c.root.divide(c.balancing)
		if !slices.Equal(c.root.leafIdeals(), c.want) {
			t.Errorf("%s: the ideals are %v, want %v", name, c.root.leafIdeals(), c.want)
		}
	}
}
