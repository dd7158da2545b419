package config

import (
	"time"
	_ "time/tzdata" // The image has no files of time zones.

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

var usageKeys = []string{"timezone", "currency", "prices"}

// Limits on prices.
const (
	maxPrice    = 1e12
	maxCurrency = 16 // bytes
)

// accounting reads a partition's usage.
func (r reader) accounting(f field) queue.Accounting {
	keys := r.object(f, usageKeys)
	a := queue.Accounting{TimeZone: r.timeZone(keys.get("timezone")), Currency: r.text(keys.get("currency"))}
	if len(a.Currency) > maxCurrency || !text.IsSafe(a.Currency) {
		r.errorf(keys.get("currency").line, "the currency %s is not a short name such as EUR", text.Quote(a.Currency))
	}
	for _, entry := range r.resourceEntries(keys.get("prices")) {
		price, _ := r.number(field{"the price of " + entry.key, entry.line, entry.node}, "a number, 0 or more")
		if price > maxPrice {
			r.errorf(entry.line, "the price of %s is above the limit of %g", entry.key, maxPrice)
		}
		if a.Prices == nil {
			a.Prices = map[string]float64{}
		}
		a.Prices[entry.key] = price
	}
	return a
}

// timeZone returns nil if none is named. Local is refused, since replicas might differ in it.
func (r reader) timeZone(f field) *time.Location {
	name := r.text(f)
	if name == "" {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		r.errorf(f.line, "the time zone %s is not known; write one such as Europe/Berlin or UTC", text.Quote(name))
	}
	return zone
}
