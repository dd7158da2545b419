package estimate

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

const (
	// keptOutcomes bounds the forecasts that are remembered, and apart from them those whose jobs still wait.
	keptOutcomes = 1000
	// A correction goes by the latest outcomes of like forecasts, and needs some least number.
	mostAlike, fewestAlike = 100, 20
	// Forecasts are alike if their waits are within a factor, which is doubled while too few are.
	narrowest, widest = 2, 16
	// grain is the wait that nobody notices. Shorter ones teach nothing, and it keeps ratios finite.
	grain = time.Minute
	// confidence is how often a latest start is to hold.
	confidence = 0.9
)

// outcome is how a forecast for one application has turned out.
type outcome struct {
	queue          string
	played, waited time.Duration
}

// outcomes have the oldest first.
type outcomes []outcome

// pending is the first forecast for an application that still waits.
type pending struct {
	queue  string
	made   time.Time
	played time.Duration
	noted  bool // else it is being worked out
}

// Record remembers how forecasts have turned out. It listens to the ledger of one engine,
// and is used on that engine's goroutine.
type Record struct {
	outcomes outcomes
	pending  map[uint64]*pending // by the application's serial
}

// NewRecord returns one that knows of no forecast.
func NewRecord() *Record { return &Record{pending: map[uint64]*pending{}} }

// begin watches some applications from the moment of a forecast, and returns the outcomes so far.
// Those that have outwaited their forecast count with their wait until now. Without them, the worst misses would be learnt last.
func (r *Record) begin(now time.Time, waiters []inspect.Waiter) outcomes {
	known := slices.Clone(r.outcomes)
	for _, serial := range slices.Sorted(maps.Keys(r.pending)) {
		p := r.pending[serial]
		if waited := now.Sub(p.made); p.noted && waited > max(p.played, grain) {
			known = append(known, outcome{p.queue, p.played, waited})
		}
	}
	for _, w := range waiters {
		if r.pending[w.Serial] == nil && len(r.pending) < keptOutcomes {
			r.pending[w.Serial] = &pending{}
		}
	}
	return known
}

// Note takes in the forecast of a scene that was captured with this record.
func (r *Record) Note(f *Forecast) {
	for _, start := range f.Starts {
		switch p := r.pending[start.serial]; {
		case p == nil:
		case start.Unknown != "":
			delete(r.pending, start.serial)
		case !p.noted:
			*p = pending{queue: start.Queue, made: f.Time, played: start.played, noted: true}
		}
	}
}

// Pod implements ledger.Listener.
func (r *Record) Pod(entry ledger.PodEntry) {
	if entry.Kind != ledger.Allocated {
		return
	}
	p := r.pending[entry.Application]
	if p == nil {
		return
	}
	delete(r.pending, entry.Application)
	if waited := time.UnixMicro(entry.Time).Sub(p.made); p.noted && waited > grain {
		r.outcomes = append(r.outcomes[max(len(r.outcomes)+1-keptOutcomes, 0):], outcome{p.queue, p.played, waited})
	}
}

// Application implements ledger.Listener.
func (r *Record) Application(entry ledger.ApplicationEntry) {
	if entry.Closed || entry.Hindrance != nil {
		delete(r.pending, entry.Serial)
	}
}

// correct turns the wait in a play into the likely and the latest one, by how far off like forecasts have been.
func (all outcomes) correct(queue string, played time.Duration) (likely, latest time.Duration, enough bool) {
	ratios := all.alike(queue, played)
	if ratios == nil {
		return 0, 0, false
	}
	slices.Sort(ratios)
	scaled := func(ratio float64) time.Duration {
		return time.Duration(min(ratio*float64(played+grain), float64(MaxAhead))).Round(time.Second) - grain
	}
	// A further ratio is below the k-th of n with a chance of k/(n+1).
	rank := int(math.Ceil(confidence * float64(len(ratios)+1)))
	return max(scaled(ratios[len(ratios)/2]), 0), max(scaled(ratios[rank-1]), 0), true
}

// alike returns the ratios of the forecasts that were most like one: those of its queue if there are enough, and else those of all.
func (all outcomes) alike(queue string, played time.Duration) []float64 {
	for factor := time.Duration(narrowest); factor <= widest; factor *= 2 {
		near := func(o *outcome) bool { return max(o.played, played)+grain <= factor*(min(o.played, played)+grain) }
		if own := all.ratios(func(o *outcome) bool { return near(o) && o.queue == queue }); len(own) >= fewestAlike {
			return own
		}
		if others := all.ratios(near); len(others) >= fewestAlike {
			return others
		}
	}
	return nil
}

// ratios returns the true wait over the played one, for the latest outcomes that count.
func (all outcomes) ratios(counts func(*outcome) bool) []float64 {
	var ratios []float64
	for i := len(all) - 1; i >= 0 && len(ratios) < mostAlike; i-- {
		if o := &all[i]; counts(o) {
			ratios = append(ratios, float64(o.waited+grain)/float64(o.played+grain))
		}
	}
	return ratios
}
