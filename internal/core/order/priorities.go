package order

import (
	"math"
	"slices"
)

// NoPriority is the highest priority where nothing waits.
const NoPriority = math.MinInt32

// Priorities is a histogram of priorities, lowest first.
type Priorities []PriorityCount

// PriorityCount is one bar of a histogram.
type PriorityCount struct {
	Priority int32
	Count    int64
}

// Add changes the count of one priority.
func (p *Priorities) Add(priority int32, delta int64) {
	bars := *p
	i := len(bars)
	for i > 0 && bars[i-1].Priority >= priority {
		i--
	}
	if i == len(bars) || bars[i].Priority != priority {
		*p = slices.Insert(bars, i, PriorityCount{priority, delta})
	} else {
		bars[i].Count += delta
		if bars[i].Count == 0 {
			*p = slices.Delete(bars, i, i+1)
		}
	}
}

// Highest returns the highest priority, or NoPriority.
func (p Priorities) Highest() int32 {
	if len(p) == 0 {
		return NoPriority
	}
	return p[len(p)-1].Priority
}
