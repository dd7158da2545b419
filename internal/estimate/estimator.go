// Package estimate learns how long jobs run, and works out when waiting ones should start.
package estimate

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// The bounds on what is remembered.
const (
	// MaxKinds is how many kinds of job are. Past it, the half that have ended longest ago are forgotten.
	MaxKinds = 20_000
	// runsPerKind is how many of the latest runs each kind has.
	runsPerKind = 12
)

const (
	// proof is how many of a user's jobs must have ended before room is lent on an estimate for them.
	proof = 3
	// Each run weighs this much of the one after it, and each wider kind this much of the narrower one before it.
	olderRun  = 0.75
	widerKind = 0.4
	quantiles = 10
)

// history is the latest runs of one kind of job.
type history struct {
	Runs []time.Duration // the oldest first; replaced, never changed
	Last int64           // the number of the last job to add one; below 0 if it was recalled
}

// Estimator learns from the ledger's stream how long like jobs run. A job's run is that of its
// longest pod. Pods that were evicted or deleted tell nothing. It is not safe for concurrent use.
type Estimator struct {
	kinds map[ledger.JobKind]*history
	ended int64
	// recalled says that it goes on from an earlier estimator.
	recalled bool
	// longest has the longest run so far of each application that is under way.
	longest map[uint64]time.Duration
	// emptied is the last application to have lost its last pod. The entry of that pod follows its own.
	emptied ledger.ApplicationEntry
	// unlearnt are the jobs that have ended at the latest instant. A cluster reports those in no set order.
	unlearnt []endedJob
}

type endedJob struct {
	ledger.ApplicationEntry
	ran time.Duration
}

// New returns an estimator that knows nothing.
func New() *Estimator {
	return &Estimator{kinds: map[ledger.JobKind]*history{}, longest: map[uint64]time.Duration{}}
}

// kindsOf returns the kinds that a job is of, the narrowest first. The last is its queue's, and all others are its user's.
func kindsOf(first *ledger.PodSpec, queue string) []ledger.JobKind {
	user, declared := first.Submission.User, first.MaxRuntime
	size := first.Request.String()
	if member := first.Member; member != nil && member.Declares != nil {
		size += " x" + strconv.Itoa(member.Declares.Minimum())
	}
	var kinds []ledger.JobKind
	if like := first.Likeness; like != nil {
		kinds = append(kinds,
			ledger.JobKind{User: user, Name: like.Name, Image: like.Image, Size: size, MaxRuntime: declared},
			ledger.JobKind{User: user, Name: like.Name})
	}
	if like := first.Likeness; like != nil && like.Image != "" {
		kinds = append(kinds, ledger.JobKind{User: user, Image: like.Image, Size: size})
	}
	kinds = append(kinds, ledger.JobKind{User: user, Size: size, MaxRuntime: declared})
	if declared > 0 {
		kinds = append(kinds, ledger.JobKind{User: user, MaxRuntime: declared})
	}
	return slices.Compact(append(kinds, ledger.JobKind{User: user}, ledger.JobKind{Queue: queue}))
}

// Pod implements ledger.Listener.
func (e *Estimator) Pod(entry ledger.PodEntry) {
	if entry.Kind == ledger.Released && entry.Cause == nil && entry.Pod.Deleted == 0 && !entry.Pod.Endless {
		ran := time.Duration(entry.Time-entry.Before.Began) * time.Microsecond
		e.longest[entry.Application] = max(e.longest[entry.Application], ran, time.Second)
	}
	if job := e.emptied; job.Serial == entry.Application && job.Queue != nil && e.longest[job.Serial] > 0 {
		if len(e.unlearnt) > 0 && e.unlearnt[0].Time != job.Time {
			e.catchUp()
		}
		e.unlearnt = append(e.unlearnt, endedJob{job, e.longest[job.Serial]})
		delete(e.longest, job.Serial)
		e.emptied = ledger.ApplicationEntry{}
	}
}

// Application implements ledger.Listener.
func (e *Estimator) Application(entry ledger.ApplicationEntry) {
	switch {
	case entry.Closed:
		delete(e.longest, entry.Serial)
	case entry.Phase == ledger.PhaseCompleting:
		e.emptied = entry
	case entry.Serial == e.emptied.Serial:
		e.emptied = ledger.ApplicationEntry{}
	}
}

// catchUp learns from the jobs that have just ended, the oldest first.
func (e *Estimator) catchUp() {
	slices.SortFunc(e.unlearnt, func(a, b endedJob) int { return a.First.CompareAge(b.First) })
	for _, job := range e.unlearnt {
		e.learn(job.First, job.Queue.Path, job.ran)
	}
	e.unlearnt = nil
}

// learn adds the run of a job that has ended.
func (e *Estimator) learn(first *ledger.PodSpec, queue string, ran time.Duration) {
	e.ended++
	for _, k := range kindsOf(first, queue) {
		h := e.kinds[k]
		if h == nil {
			h = &history{}
			e.kinds[k] = h
		}
		h.Runs = latest(h.Runs, []time.Duration{ran})
		h.Last = e.ended
	}
	e.forget()
}

// latest joins two lists of runs, and drops the oldest of them past the bound.
func latest(older, newer []time.Duration) []time.Duration {
	runs := slices.Concat(older, newer)
	return runs[max(len(runs)-runsPerKind, 0):]
}

// forget keeps the bound on kinds.
func (e *Estimator) forget() {
	if len(e.kinds) <= MaxKinds {
		return
	}
	var lasts []int64
	for _, h := range e.kinds {
		lasts = append(lasts, h.Last)
	}
	slices.Sort(lasts)
	maps.DeleteFunc(e.kinds, func(_ ledger.JobKind, h *history) bool { return h.Last < lasts[len(lasts)/2] })
}

// sample is one earlier run, and how much it says of a job.
type sample struct {
	ran    time.Duration
	weight float64
}

// Estimate implements application.Estimator. It mixes the runs of all the job's kinds: the later and the more alike, the more each weighs.
func (e *Estimator) Estimate(first *ledger.PodSpec, queue string) *ledger.Estimate {
	e.catchUp()
	var samples []sample
	var total float64
	proven := false
	weightOfKind := 1.0
	for _, k := range kindsOf(first, queue) {
		h := e.kinds[k]
		if h == nil || k.User == "" && proven {
			continue
		}
		proven = proven || k.User != "" && len(h.Runs) >= proof
		weight := weightOfKind
		for _, ran := range slices.Backward(h.Runs) {
			samples = append(samples, sample{min(ran, cmp.Or(first.MaxRuntime, ran)), weight})
			total += weight
			weight *= olderRun
		}
		if steady(h.Runs) {
			break
		}
		weightOfKind *= widerKind
	}
	if len(samples) == 0 || e.ended < proof && !e.recalled {
		return nil
	}
	runs := quantilesOf(samples, total)
	return &ledger.Estimate{Runs: runs, Lengths: ledger.Lengths{Typical: round(typical(samples, total)), Wary: round(runs[quantiles-1]), Proven: proven}}
}

// steady reports whether several runs agree so well that wider kinds would only blur them.
func steady(runs []time.Duration) bool {
	return len(runs) >= runsPerKind/2 && slices.Max(runs) <= 2*slices.Min(runs)
}

// typical is the square of the mean square root. One long run among short ones moves that less than it does the mean.
func typical(samples []sample, total float64) time.Duration {
	sum := 0.0
	for _, s := range samples {
		sum += s.weight * math.Sqrt(float64(s.ran))
	}
	root := sum / total
	return time.Duration(root * root)
}

// quantilesOf returns runs that are equally likely: the middle one of each tenth of the samples, by weight.
func quantilesOf(samples []sample, total float64) []time.Duration {
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.ran, b.ran) })
	runs := make([]time.Duration, 0, quantiles)
	below := 0.0
	for _, s := range samples {
		below += s.weight
		for len(runs) < quantiles && below >= total*(float64(len(runs))+0.5)/quantiles {
			runs = append(runs, s.ran)
		}
	}
	return runs
}

// round brings a length to whole seconds, and to the nearest of four steps in each doubling. Jobs whose lengths are equal can wait in one line.
func round(length time.Duration) time.Duration {
	const digits = 3
	seconds := max(length/time.Second, 1)
	unit := time.Second << max(bits.Len64(uint64(seconds))-digits, 0)
	return max(length.Round(unit), time.Second)
}
