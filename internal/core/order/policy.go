// Package order decides who goes next. It knows keys, not queues: a Policy
// turns a few Facts into a Rank, and a Tree or a Heap keeps ranked things in
// order as their keys change.
package order

import (
	"maps"
	"slices"
)

// Facts are what a policy may know of an application or a queue. Shares are
// dominant shares, summed over all pools.
type Facts struct {
	Priority      int32 // the highest among its waiting pods, with a queue's offset
	PriorityFirst bool  // false where priority may only break ties
	Submitted     int64 // applications: the oldest pod's creation, in microseconds

	// Share is usage over the guarantee, or over the max in a resource
	// without a guarantee.
	Share float64
	// Utilization is usage over the guarantee, in guaranteed resources alone.
	Utilization float64
	// Guarantee is a queue's guarantee as a share of the cluster; 0 for none.
	Guarantee float64
	// Demand is an application's usage and waiting pods together, in MiB or
	// thousandths of a vcore, whichever is more.
	Demand float64
}

// Rank is a position in an order. Lower goes first, field by field.
type Rank struct{ First, Second, Third, Fourth float64 }

// Policy ranks the applications of a leaf or the children of a parent. The
// rank is cached until the facts change, so it must depend on nothing else.
type Policy interface {
	Rank(Facts) Rank
	// Steady reports that the rank ignores usage and demand.
	Steady() bool
}

// Policies are policies by their name in the configuration. The empty name is
// the default. Each policy adds itself from its own file.
type Policies map[string]Policy

// The policies for leaves and for parents.
var (
	ApplicationPolicies = Policies{}
	QueuePolicies       = Policies{}
)

// Names lists the policies, for messages.
func (p Policies) Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p)), func(name string) bool { return name == "" })
}

// withPriority ranks by priority and by a measure, in the order that the facts ask for.
func withPriority(f Facts, measure float64) Rank {
	if f.PriorityFirst {
		return Rank{First: -float64(f.Priority), Second: measure}
	}
	return Rank{First: measure, Second: -float64(f.Priority)}
}
