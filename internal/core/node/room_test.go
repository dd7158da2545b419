package node

import (
	"testing"

	"github.com/allot-scheduler/allot/internal/resource"
)

func TestARoomAgainstARequest(t *testing.T) {
	type v = resource.Vector
	for _, c := range []struct {
		name          string
		room, request v
		times         int
		lack          v
		distance      float64
	}{
		{"the shortest resource decides", v{9, 4}, v{2, 2}, 2, v{-7, -2}, 0},
		{"an exact fit", v{2, 2}, v{2, 2}, 1, v{0, 0}, 0},
		{"one resource is short", v{9, 1}, v{2, 4}, 0, v{-7, 3}, 0.75},
		{"a resource that the node does not have", v{9}, v{1, 1}, 0, v{-8, 1}, 1},
		{"what is not asked for may be overdrawn", v{3, -5}, v{1, 0}, 3, v{-2, 0}, 0},
		{"an overdraft adds to the lack", v{-2}, v{2}, 0, v{4}, 2},
		{"no more often than the most", v{99}, v{1}, 10, v{-98}, 0},
	} {
		room := Room{amounts: c.room}
		if got := room.Times(c.request, 10); got != c.times || room.Fits(c.request) != (c.times > 0) {
			t.Errorf("%s: it fits %d times, and Fits is %t", c.name, got, room.Fits(c.request))
		}
		if got := room.Lack(c.request); !got.Equal(c.lack) {
			t.Errorf("%s: the lack is %v", c.name, got)
		}
		if got := room.Distance(c.request, 1); got != c.distance {
			t.Errorf("%s: the distance is %v", c.name, got)
		}
	}
}

func TestADerivedRoomLeavesItsOriginAlone(t *testing.T) {
	type v = resource.Vector
	origin := Room{amounts: v{4, 1}}
	taken := origin.Clone()
	taken.Take(v{1, 1}, 3)
	widened := origin.Clone()
	widened.Widen(v{1, 1}, 3)
	for name, c := range map[string]struct{ got, want v }{
		"With":      {origin.With(v{1, 1}).amounts, v{5, 2}},
		"Within":    {origin.Within(v{2, 2}).amounts, v{2, 1}},
		"Take":      {taken.amounts, v{1, -2}},
		"Overdraft": {taken.Overdraft(v{1, 1}, nil), v{0, 2}},
		"Widen":     {widened.amounts, v{4, 3}},
		"origin":    {origin.amounts, v{4, 1}},
	} {
		if !c.got.Equal(c.want) {
			t.Errorf("%s is %v, want %v", name, c.got, c.want)
		}
	}
}
