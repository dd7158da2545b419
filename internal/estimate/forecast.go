package estimate

import (
	"context"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// The bounds on the cost of a forecast, which is at most two plays.
const (
	// MaxCopied is the most pods and nodes, together, of an engine that is copied.
	MaxCopied = 50_000
	// MaxSteps is the most steps of the engine in one play. Each does a bounded amount of work.
	MaxSteps = 20_000
	// MaxAhead is how far a play looks. It is longer than any budget's period.
	MaxAhead = 100 * 24 * time.Hour
)

// Unknown says why a job is given no start times. Its values are a promise.
type Unknown string

// The reasons.
const (
	Paused      Unknown = "Paused"
	OverBudget  Unknown = "OverBudget"
	Blocked     Unknown = "Blocked"
	Constrained Unknown = "Constrained"
	NeverFits   Unknown = "NeverFits"
	NoRunTimes  Unknown = "NoRunTimes"
	NeverFreed  Unknown = "NeverFreed"
	TooFar      Unknown = "TooFar"
	TooLarge    Unknown = "TooLarge"
	Rival       Unknown = "RivalScheduler"
)

var explanations = map[Unknown]string{
	Paused:      "it is paused, or its queue is",
	OverBudget:  "it is over a budget",
	Blocked:     "it waits for something other than room or quota",
	Constrained: "it waits on affinity, spread, ports, volumes or devices, which a forecast does not follow",
	NeverFits:   "it would not start even if all other work ended",
	NoRunTimes:  "no run times are known for the work in its way",
	NeverFreed:  "the pods in its way do not end by themselves",
	TooFar:      "its turn is further off than a forecast looks",
	TooLarge:    "the cluster has more pods and nodes than a forecast copies",
	Rival:       "allot binds no pod while YuniKorn's scheduler runs",
}

// Explanation is a clause that can follow "because".
func (u Unknown) Explanation() string { return explanations[u] }

// Start is when an application should next be given room.
type Start struct {
	Queue string
	// Place counts from 1, among the Of applications that are in line in its queue. Both are 0 if it is not in line.
	Place, Of int
	// Likely is as often too early as too late, and Latest holds nine times in ten. Both are zero if Unknown is set.
	// Latest alone is zero if it is past the bounds of a forecast.
	Likely, Latest time.Time
	Unknown        Unknown

	serial uint64
	played time.Duration // the wait in the likely play
}

// Forecast is the starts of waiting applications. It is not changed once made.
type Forecast struct {
	Time   time.Time
	Starts map[inspect.Name]Start
}

// Without returns a forecast that gives all waiting applications their place in line, and one reason in place of times.
func Without(waiters []inspect.Waiter, now time.Time, why Unknown) *Forecast {
	f := &Forecast{Time: now, Starts: make(map[inspect.Name]Start, len(waiters))}
	for _, w := range waiters {
		f.Starts[w.Name] = Start{Queue: w.Queue, Place: w.Place, Of: w.Of, Unknown: why}
	}
	return f
}

// Scene is all that a forecast needs of an engine. It may be used on any goroutine.
type Scene struct {
	time      time.Time
	waiters   []inspect.Waiter
	state     *core.State // nil if the engine is too large, or nobody waits
	estimates map[inspect.Name]*ledger.Estimate
	outcomes  outcomes
}

// Capture copies an engine that has settled, on its goroutine. The forecast will be for the waiting applications
// that are wanted, or with nil for all. The record may be nil too; otherwise it is to be given the forecast.
func Capture(engine *core.Engine, now time.Time, record *Record, wanted func(inspect.Name) bool) *Scene {
	i := engine.Inspect()
	s := &Scene{time: now.Truncate(time.Microsecond)}
	s.waiters = slices.DeleteFunc(i.Waiters(), func(w inspect.Waiter) bool { return wanted != nil && !wanted(w.Name) })
	counts := i.Counts()
	if len(s.waiters) == 0 || counts.Nodes+counts.Waiting+counts.Placed > MaxCopied {
		return s
	}
	s.state = engine.Export()
	s.estimates = i.Estimates()
	if record != nil {
		s.outcomes = record.begin(s.time, s.waiters)
	}
	return s
}

// Forecast plays the scene forward, with no further arrivals. It asks the constraints only for ratings.
// If the context ends, the applications that have not been reached are TooFar.
//
// How earlier forecasts turned out corrects the play for what it cannot know. Where too few
// like ones have, the latest start is that of a second play, in which every job runs long.
func (s *Scene) Forecast(ctx context.Context, constraints place.Constraints) *Forecast {
	f := &Forecast{Time: s.time, Starts: make(map[inspect.Name]Start, len(s.waiters))}
	var awaited []inspect.Name
	for _, w := range s.waiters {
		start := Start{Queue: w.Queue, Place: w.Place, Of: w.Of, serial: w.Serial, Unknown: hindranceOf(w.Reason)}
		switch {
		case start.Unknown != "":
		case s.state == nil:
			start.Unknown = TooLarge
		default:
			awaited = append(awaited, w.Name)
		}
		f.Starts[w.Name] = start
	}
	var uncorrected []inspect.Name
	for name, turn := range s.play(ctx, constraints, likelyRun, awaited) {
		start := f.Starts[name]
		start.Unknown = turn.unknown
		start.played = turn.wait
		if turn.unknown == "" && !s.correct(&start) {
			uncorrected = append(uncorrected, name)
		}
		f.Starts[name] = start
	}
	for name, turn := range s.play(ctx, constraints, longRun, uncorrected) {
		start := f.Starts[name]
		start.Likely = s.time.Add(start.played)
		if turn.unknown == "" {
			start.Latest = s.time.Add(max(start.played, turn.wait))
		}
		f.Starts[name] = start
	}
	return f
}

// correct gives a start its times from how like forecasts have turned out, and reports whether there were enough of those.
func (s *Scene) correct(start *Start) bool {
	likely, latest, enough := s.outcomes.correct(start.Queue, start.played)
	if enough {
		start.Likely = s.time.Add(likely)
		start.Latest = s.time.Add(latest)
	}
	return enough
}

// hindranceOf returns why no play can tell the end of a wait, or nothing if one may.
func hindranceOf(why *reason.Reason) Unknown {
	if why == nil {
		return ""
	}
	switch why.Kind {
	case reason.Paused, reason.QueueStopped:
		return Paused
	case reason.PodTooLarge, reason.RuntimeTooLong:
		return NeverFits
	case reason.ApplicationRefused, reason.GroupLookup, reason.InvalidPod, reason.InvalidGang, reason.GangIncomplete,
		reason.ClaimNotReady, reason.ConstraintError, reason.BindFailed, reason.LifetimeExceeded, reason.ResourceQuota:
		return Blocked
	}
	return ""
}
