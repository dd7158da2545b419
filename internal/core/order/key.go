package order

import (
	"cmp"
	"math"
	"math/bits"
	"strings"
)

// Key is the cached place of an application or a queue among its siblings.
// The order of keys is total as long as names differ.
type Key struct {
	Rank   Rank
	Recent float64 // decayed usage, from Decay.Key; zero where it is off
	Since  int64   // when the oldest waiting pod was created
	Name   string
}

// Compare is negative if k goes before other.
func (k *Key) Compare(other *Key) int {
	for i := range k.Rank {
		if a, b := k.Rank[i], other.Rank[i]; a != b {
			return cmp.Compare(a, b)
		}
	}
	switch {
	case k.Recent != other.Recent:
		return cmp.Compare(k.Recent, other.Recent)
	case k.Since != other.Since:
		return cmp.Compare(k.Since, other.Since)
	}
	return strings.Compare(k.Name, other.Name)
}

// Lead abbreviates the key.
func (k *Key) Lead() Lead {
	lead := Lead{OfFloat(k.Rank[0]), OfFloat(k.Rank[1]), OfInt(k.Since)}
	// Most policies leave these at zero. Where one does not, only its sign can be told.
	for _, between := range [...]float64{k.Rank[2], k.Rank[3], k.Recent} {
		if between < 0 {
			lead[2] = 0
			break
		} else if between > 0 {
			lead[2] = math.MaxUint64
			break
		}
	}
	return lead
}

// Lead is the start of a key, which a Tree keeps so that it reads few items.
// Items whose leads differ must be in the order of their leads, word by word.
type Lead [3]uint64

func (l *Lead) before(other *Lead) (before, tied bool) {
	third, borrow := bits.Sub64(l[2], other[2], 0)
	second, borrow := bits.Sub64(l[1], other[1], borrow)
	first, borrow := bits.Sub64(l[0], other[0], borrow)
	return borrow != 0, first|second|third == 0
}

// OfInt returns a word of a Lead that is in the order of some numbers.
func OfInt(n int64) uint64 { return uint64(n) ^ 1<<63 } //nolint:gosec // The bits are what is wanted.

// OfFloat is OfInt for fractions.
func OfFloat(f float64) uint64 {
	word := math.Float64bits(f + 0) // The two zeros are one.
	return word ^ (-(word >> 63) | 1<<63)
}
