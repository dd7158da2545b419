package resource

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSumSaturates(t *testing.T) {
	for _, c := range [][3]int64{
		{1, 2, 3}, {-5, 2, -3}, {math.MaxInt64, 1, math.MaxInt64}, {math.MaxInt64 - 1, math.MaxInt64, math.MaxInt64},
		{math.MinInt64, -1, math.MinInt64}, {math.MaxInt64, math.MinInt64, -1},
	} {
		if got := Sum(c[0], c[1]); got != c[2] {
			t.Errorf("Sum(%d, %d) = %d, want %d", c[0], c[1], got, c[2])
		}
	}
}

func TestOnlyWhatIsAskedForMustFit(t *testing.T) {
	overdrawn := Vector{4, -1}
	if !(Vector{4, 0, 0, 0}).FitsIn(overdrawn) || (Vector{1, 1}).FitsIn(overdrawn) || (Vector{0, 0, 1}).FitsIn(overdrawn) {
		t.Error("FitsIn compares the wrong resources")
	}
	limit := Cap{{Memory, 0}}
	if _, over := limit.Exceeded(Vector{9, 9}, Vector{1}); over {
		t.Error("a cap on memory stops a request for none")
	}
	if bound, over := limit.Exceeded(nil, Vector{1, 1}); !over || bound.ID != Memory {
		t.Error("a cap of 0 admits a request")
	}
}

func TestSketchNeverHidesAFit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	amount := func() int64 { return random.Int64() >> random.IntN(64) }
	for range 20_000 {
		var need, room, other Vector
		for range random.IntN(14) {
			value := amount()
			need, room, other = append(need, value), append(room, Sum(value, amount()>>random.IntN(64))), append(other, amount())
		}
		n, r, o := need.Sketch(), room.Sketch(), other.Sketch()
		flippedNeed, flippedRoom := n.Flip(), r.Flip()
		both := r.Max(o)
		if !r.Covers(n) || !flippedNeed.Covers(flippedRoom) || !both.Covers(n) || !both.Covers(o) {
			t.Fatalf("%v fits in %v, and the sketches deny it", need, room)
		}
	}
}

func TestSketchRulesOut(t *testing.T) {
	const gi = 1 << 30
	stranded, other := Vector{8000, gi}.Sketch(), Vector{100, 64 * gi}.Sketch()
	stranded = stranded.Max(other)
	for name, need := range map[string]Sketch{
		"one percent too much":           Vector{8080}.Sketch(),
		"a resource that is not there":   Vector{0, 0, 0, 0, 1}.Sketch(),
		"a start":                        Sketch{}.WithStart(),
		"cores and memory of two places": Vector{2000, 8 * gi}.Sketch(),
	} {
		if stranded.Covers(need) {
			t.Errorf("the sketch admits %s", name)
		}
	}
}
