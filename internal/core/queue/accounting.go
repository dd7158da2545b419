package queue

import (
	"cmp"
	"time"
)

// Accounting says how usage is dated and priced. The zero value is UTC, and no prices.
type Accounting struct {
	TimeZone *time.Location
	Currency string
	// Prices are for an hour of each resource, as resource.Hours.In counts them.
	Prices map[string]float64
}

// Zone is the time zone in which days begin.
func (a *Accounting) Zone() *time.Location { return cmp.Or(a.TimeZone, time.UTC) }
