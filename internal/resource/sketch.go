package resource

import "math"

// Sketch is a vector in three machine words, for indexes to prune by. It errs
// one way only: if v fits in w, then the sketch of w covers that of v.
//
// It has twelve lanes of 15 bits, each a tiny floating-point number. Resources
// beyond the ninth share lanes.
type Sketch [3]uint64

const (
	// The lesser and the greater of vcore and memory. The greatest vcore and the
	// greatest memory of a set of nodes may be on different nodes; these two
	// lanes tell.
	lesserLane = iota + Pods + 1
	greaterLane
	startLane
	firstSharedLane
	lanes = 12

	laneTops = 0x8000_8000_8000_8000
	laneBits = 0x7fff_7fff_7fff_7fff

	// A thousandth of a vcore is weighed against 4Mi, as in common machines.
	memoryShift = 22
)

// Sketch returns the sketch of a vector. Negative amounts count as zero.
func (v Vector) Sketch() Sketch {
	var lane [lanes]uint64
	for i, value := range v {
		id := ID(i)
		if id > Pods {
			id = firstSharedLane + (id-Pods-1)%(lanes-firstSharedLane)
		}
		lane[id] = max(lane[id], squeeze(value))
	}
	memory := squeeze(v.At(Memory) >> memoryShift)
	lane[lesserLane], lane[greaterLane] = min(lane[VCore], memory), max(lane[VCore], memory)
	return Sketch{
		lane[0] | lane[1]<<16 | lane[2]<<32 | lane[3]<<48,
		lane[4] | lane[5]<<16 | lane[6]<<32 | lane[7]<<48,
		lane[8] | lane[9]<<16 | lane[10]<<32 | lane[11]<<48,
	}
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
	s[startLane/4] |= 1 << (startLane % 4 * 16)
	return s
}

// Covers reports whether no lane of s is below that of t.
func (s *Sketch) Covers(t *Sketch) bool {
	return ((s[0]|laneTops)-t[0])&((s[1]|laneTops)-t[1])&((s[2]|laneTops)-t[2])&laneTops == laneTops
}

// Raise lifts each lane of s to that of t.
func (s *Sketch) Raise(t *Sketch) {
	s[0], s[1], s[2] = maxLanes(s[0], t[0]), maxLanes(s[1], t[1]), maxLanes(s[2], t[2])
}

// Flip reverses the order of every lane, so that Raise finds the least and
// Covers asks for no more than.
func (s Sketch) Flip() Sketch {
	return Sketch{s[0] ^ laneBits, s[1] ^ laneBits, s[2] ^ laneBits}
}

func maxLanes(a, b uint64) uint64 {
	tops := ((a | laneTops) - b) & laneTops
	keep := tops - tops>>15
	return a&keep | b&^keep
}
