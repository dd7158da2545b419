package order

import (
	"math"
	"time"
)

// Decay is usage over time in which the past counts half as much with every
// half-life. Times are in microseconds.
type Decay struct {
	value, share float64
	at           int64
}

// Set records that the share in use is now the given one.
func (d *Decay) Set(now int64, halfLife time.Duration, share float64) {
	d.value = d.Value(now, halfLife)
	d.share = share
	d.at = now
}

// Value is the decayed usage. A steady share tends to that share.
func (d *Decay) Value(now int64, halfLife time.Duration) float64 {
	kept := math.Exp2(-halfLives(max(now-d.at, 0), halfLife))
	return d.value*kept + d.share*(1-kept)
}

// Key orders decayed usages. It does not change while nothing is in use, so
// that keys taken at different times can be compared.
func (d *Decay) Key(now int64, halfLife time.Duration) float64 {
	return math.Log2(d.Value(now, halfLife)) + halfLives(now, halfLife)
}

func halfLives(micros int64, halfLife time.Duration) float64 {
	return float64(micros) * float64(time.Microsecond) / float64(halfLife)
}

// Idle reports whether nothing is in use.
func (d *Decay) Idle() bool { return d.share == 0 }

// State returns the value and the share as they were last set, and when that was.
func (d *Decay) State() (value, share float64, at int64) { return d.value, d.share, d.at }

// Restore is the inverse of State.
func (d *Decay) Restore(value, share float64, at int64) { *d = Decay{value, share, at} }
