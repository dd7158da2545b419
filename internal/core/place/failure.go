package place

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Failure is why a gang found no nodes. It is not changed once returned.
// A nil Failure is that of a gang which has not been tried, and has the methods too.
type Failure struct {
	// Cohort is the index of the one that the plan failed on, and Fitted how many of its members there was room for.
	Cohort, Fitted int
	// Stop is set if no node will do, whatever room there is.
	Stop *reason.Reason

	memories []memory // by cohort; nil if all take the fast path
}

// memory is what the constraints have said of one shape, so that they are not asked again.
type memory struct {
	cleared bool     // they have begun a trial, and given no Stop
	refused node.Set // by Trial.Filter
	causes  []reason.Refusal
}

func (f *Failure) clone() Failure {
	copied := *f
	copied.memories = slices.Clone(f.memories)
	for i := range copied.memories {
		m := &copied.memories[i]
		m.refused = slices.Clone(m.refused)
		m.causes = slices.Clone(m.causes)
	}
	return copied
}

// forgetNodes drops what holds only while no pod is placed.
func (f *Failure) forgetNodes(cohort int) {
	if f.memories != nil {
		f.memories[cohort].refused = nil
		f.memories[cohort].causes = nil
	}
}

// CohortOf returns the cohort of a request that the plan failed on. Without a failure that is the one which is hardest to place.
func (f *Failure) CohortOf(r *Request) *Cohort {
	if f == nil {
		return &r.Cohorts[0]
	}
	return &r.Cohorts[f.Cohort]
}

// Stopped reports whether there is a Stop.
func (f *Failure) Stopped() bool { return f != nil && f.Stop != nil }

// Constrained reports whether the constraints had a part in the failure. Then the gang
// is worth another try when they wake the class of the cohort that failed.
func (f *Failure) Constrained() bool {
	return f != nil && (f.Stop != nil || f.memories != nil && f.memories[f.Cohort].cleared)
}

// Refused reports whether the constraints have refused a node to the cohort that failed.
func (f *Failure) Refused(n *node.Node) bool {
	return f != nil && f.memories != nil && f.memories[f.Cohort].refused.Has(n)
}
