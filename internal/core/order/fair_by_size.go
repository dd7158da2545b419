package order

import "math"

func init() { ApplicationPolicies["fair-by-size"] = fairBySize{} }

// fairBySize is fair with YARN's size-based weight: a share counts for less
// the more the application wants, so that many small ones do not starve it.
type fairBySize struct{}

func (fairBySize) Steady() bool { return false }

func (fairBySize) Rank(f Facts) Rank {
	return withPriority(f, f.Share/math.Log2(1+max(f.Demand, 1)))
}
