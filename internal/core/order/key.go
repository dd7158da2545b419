package order

import (
	"cmp"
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
