package resource

import "math"

// Sketch is a vector in three machine words, for indexes to prune by. It errs
// one way only: if v fits in w, then the sketch of w covers that of v.
//
// It has twelve lanes of 15 bits, each a tiny floating-point number. Resources
// beyond the ninth share lanes.
type Sketch struct{ low, middle, high uint64 }

const (
	// The first lanes have vcore, memory, pods, and the lesser and the greater of
	// vcore and memory. The greatest vcore and the greatest memory of a set of
	// nodes may be on different nodes; the last two of these lanes show whether any one node has much of both.
	startLane       = 5
	firstSharedLane = 6
	lanes           = 12

	laneTops = 0x8000_8000_8000_8000
	laneBits = 0x7fff_7fff_7fff_7fff

	// A thousandth of a vcore is weighed against 4Mi, as in common machines.
	memoryShift = 22
)

// Sketch returns the sketch of a vector. Negative amounts count as zero.
func (v Vector) Sketch() Sketch {
	vcore := squeeze(v.At(VCore))
	memory := squeeze(v.At(Memory) >> memoryShift)
	s := Sketch{
		low:    vcore | squeeze(v.At(Memory))<<16 | squeeze(v.At(Pods))<<32 | min(vcore, memory)<<48,
		middle: max(vcore, memory),
	}
	for id := int(Pods) + 1; id < len(v); id++ {
		lane := firstSharedLane + uint(id-int(Pods)-1)%(lanes-firstSharedLane)
		if amount := squeeze(v[id]) << (lane % 4 * 16); lane < 8 {
			s.middle = maxLanes(s.middle, amount)
		} else {
			s.high = maxLanes(s.high, amount)
		}
	}
	return s
}

// squeeze keeps six bits of an amount's exponent and nine of its mantissa.
func squeeze(value int64) uint64 {
	if value <= 0 {
		return 0
	}
	const one = 1023 << 9
	return min(math.Float64bits(float64(value))>>43-one+1, 0x7fff)
}

// WithStart adds the need for, or the room for, one more started application.
func (s Sketch) WithStart() Sketch {
	s.middle |= 1 << (startLane % 4 * 16)
	return s
}

// Bulk keeps the greater of vcore and memory, and the resources beyond pods. Sizes that differ only a little in shape then compare.
func (s Sketch) Bulk() Sketch {
	return Sketch{middle: s.middle &^ (1 << (startLane % 4 * 16)), high: s.high}
}

// Covers reports whether no lane of s is below that of t.
func (s Sketch) Covers(t Sketch) bool {
	return ((s.low|laneTops)-t.low)&((s.middle|laneTops)-t.middle)&((s.high|laneTops)-t.high)&laneTops == laneTops
}

// Max has the greater of two sketches in each lane.
func (s Sketch) Max(t Sketch) Sketch {
	return Sketch{maxLanes(s.low, t.low), maxLanes(s.middle, t.middle), maxLanes(s.high, t.high)}
}

// Flip reverses the order of every lane, so that Max finds the least and
// Covers asks for no more than.
func (s Sketch) Flip() Sketch {
	return Sketch{s.low ^ laneBits, s.middle ^ laneBits, s.high ^ laneBits}
}

func maxLanes(a, b uint64) uint64 {
	tops := ((a | laneTops) - b) & laneTops
	keep := tops - tops>>15
	return a&keep | b&^keep
}
