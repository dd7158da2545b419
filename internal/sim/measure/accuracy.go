package measure

import "time"

const (
	// noticeable is the wait past which a job counts in an Accuracy.
	noticeable = time.Minute
	// recentStarts is how many jobs the baseline takes the mean wait of.
	recentStarts = 50
)

// Forecast is what a job was told at its submission.
type Forecast struct {
	Place          int // 0 if it started at once, or was not in line
	Likely, Latest time.Duration
	// Unknown says why no times were given, or is empty.
	Unknown string
	// Baseline is the start that Score.RecentWait gave.
	Baseline time.Duration
}

// Accuracy is how good the forecasts were, for the jobs that started after more than a minute. Its JSON is a promise.
type Accuracy struct {
	Waited int `json:"jobsThatWaited"`
	// Given counts those that were given times. The rest is about them.
	Given         int     `json:"given"`
	Held          float64 `json:"latestHeld"`
	MedianError   float64 `json:"medianErrorSeconds"`
	BaselineError float64 `json:"baselineMedianErrorSeconds"`
}

// Score compares forecasts with what came of them. Its zero value is ready.
type Score struct {
	recent           [recentStarts]time.Duration
	starts           int
	waited, held     int
	errors, baseline spread
}

// RecentWait is the mean wait of the last jobs to start: what one would guess without a forecast.
func (s *Score) RecentWait() time.Duration {
	var mean time.Duration
	for _, wait := range s.recent {
		mean += wait / time.Duration(min(max(s.starts, 1), recentStarts))
	}
	return mean
}

// Start counts a job that has just started.
func (s *Score) Start(job *Outcome) {
	wait := job.Start - job.Submit
	s.recent[s.starts%recentStarts] = wait
	s.starts++
	if wait <= noticeable {
		return
	}
	s.waited++
	f := job.Forecast
	if f == nil || f.Unknown != "" {
		return
	}
	if job.Start <= f.Latest {
		s.held++
	}
	s.errors.add((job.Start - f.Likely).Abs())
	s.baseline.add((job.Start - f.Baseline).Abs())
}

// Accuracy sums up the jobs so far.
func (s *Score) Accuracy() *Accuracy {
	a := &Accuracy{Waited: s.waited, Given: s.errors.total}
	if a.Given > 0 {
		a.Held = float64(s.held) / float64(a.Given)
		a.MedianError = s.errors.percentiles()[50]
		a.BaselineError = s.baseline.percentiles()[50]
	}
	return a
}
