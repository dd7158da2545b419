package order

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
)

// Key is the cached position of an application or a queue among its siblings.
// The order of keys is total as long as names differ.
type Key struct {
	Rank   Rank
	Recent float64 // decayed usage, from Decay.Key; zero where it is off
	Since  int64   // when the oldest waiting pod was created
	Name   string
}

// Compare is negative if k goes before other.
func (k *Key) Compare(other *Key) int {
	switch a, b := &k.Rank, &other.Rank; {
	case a.First != b.First:
		return cmp.Compare(a.First, b.First)
	case a.Second != b.Second:
		return cmp.Compare(a.Second, b.Second)
	case a.Third != b.Third:
		return cmp.Compare(a.Third, b.Third)
	case a.Fourth != b.Fourth:
		return cmp.Compare(a.Fourth, b.Fourth)
	case k.Recent != other.Recent:
		return cmp.Compare(k.Recent, other.Recent)
	case k.Since != other.Since:
		return cmp.Compare(k.Since, other.Since)
	}
	return strings.Compare(k.Name, other.Name)
}

// Lead abbreviates the key.
func (k *Key) Lead() Lead {
	last := OfInt(k.Since)
	// Most policies leave these at zero. Where one does not, only its sign can be told.
	if between := cmp.Or(k.Rank.Third, k.Rank.Fourth, k.Recent); between < 0 {
		last = 0
	} else if between > 0 {
		last = math.MaxUint64
	}
	return Lead{OfFloat(k.Rank.First), OfFloat(k.Rank.Second), last}
}

// Lead is the start of a key, which a Tree keeps so that it reads few items.
// Items whose leads differ must be in the order of their leads, word by word.
type Lead struct{ First, Second, Third uint64 }

// before returns 1 if l goes before other, and else 0.
func (l Lead) before(other Lead) int {
	_, borrow := bits.Sub64(l.Third, other.Third, 0)
	_, borrow = bits.Sub64(l.Second, other.Second, borrow)
	_, borrow = bits.Sub64(l.First, other.First, borrow)
	return int(borrow) //nolint:gosec // It is 0 or 1.
}

// Named returns the lead of a key that is a word and then a name.
func Named(first uint64, name string) Lead {
	var start [16]byte
	copy(start[:], name)
	return Lead{first, binary.BigEndian.Uint64(start[:]), binary.BigEndian.Uint64(start[8:])}
}

// OfInt returns a word of a Lead that is in the order of some numbers.
func OfInt(n int64) uint64 { return uint64(n) ^ 1<<63 } //nolint:gosec // The bits are what is wanted.

// OfFloat is OfInt for fractions.
func OfFloat(f float64) uint64 {
	word := math.Float64bits(f + 0) // The two zeros are one.
	return word ^ (-(word >> 63) | 1<<63)
}
