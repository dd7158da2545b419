package view

import (
	"slices"
	"time"
)

// DurationBuckets are the upper limits of Durations.Counts, in seconds.
var DurationBuckets = [...]float64{0.0001, 0.001, 0.01, 0.1, 1, 10, 100, 1000}

// Durations is a histogram.
type Durations struct {
	// Counts has each duration in the first bucket that is not shorter. The last has the rest.
	Counts  [len(DurationBuckets) + 1]uint64
	Seconds float64 // their sum
}

// addShare adds an equal share of a duration, unless there is nothing to share it among.
func (d *Durations) addShare(whole time.Duration, among int) {
	if among == 0 {
		return
	}
	seconds := whole.Seconds() / float64(among)
	bucket, _ := slices.BinarySearch(DurationBuckets[:], seconds)
	d.Counts[bucket]++
	d.Seconds += seconds
}

// Timings are how long the turns of the engine's loop have taken. The engine has
// no clock to time each decision, so a turn's time is shared equally among them.
type Timings struct{ Turn, PerPod, PerPreemption Durations }

// Timed records how long the last turn took.
func (r *Recorder) Timed(took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.timings.Turn.addShare(took, 1)
	r.timings.PerPod.addShare(took, r.started)
	r.timings.PerPreemption.addShare(took, r.preemptions)
	r.started = 0
	r.preemptions = 0
}

// Timings returns the timings since the recorder was made.
func (r *Reader) Timings() Timings {
	r.recorder.mu.Lock()
	defer r.recorder.mu.Unlock()
	return r.recorder.timings
}
