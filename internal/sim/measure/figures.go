// Package measure turns the course of a simulation into figures, in memory that
// does not grow with its length. Times are in seconds.
package measure

// Figures describe one queue with its subtree, or the whole cluster. Their
// names in JSON are a promise.
type Figures struct {
	Jobs int `json:"jobs"`
	// Completed counts the jobs that ran to their end, or to their max runtime. Killed counts the latter.
	Completed int `json:"completed"`
	Killed    int `json:"killed"`
	// Failed jobs were ended by the scheduler. Stuck ones could never start, or never go on.
	Failed int `json:"failed"`
	Stuck  int `json:"stuck"`
	Pods   int `json:"pods"`
	// Wait is from a job's submission to its first start.
	Wait Waits `json:"waitSeconds"`
	// Slowdown is the mean bounded slowdown of the completed jobs.
	Slowdown float64 `json:"meanBoundedSlowdown"`
	// Utilization is the mean share of the cluster that was in use, by resource.
	Utilization map[string]float64 `json:"utilization"`
	// UnderGuarantee is how long the queue was below its guarantee with pods
	// waiting. For the cluster it is how long any queue was.
	UnderGuarantee float64 `json:"underGuaranteeSeconds"`
	// Evictions counts pods, and Lost is how long they had run.
	Evictions int     `json:"evictions"`
	Lost      float64 `json:"lostPodSeconds"`
}

// Waits sums up a spread of waits. Percentiles are by nearest rank.
type Waits struct {
	Mean    float64 `json:"mean"`
	P50     float64 `json:"p50"`
	P99     float64 `json:"p99"`
	Longest float64 `json:"max"`
}

// QueueFigures are the figures of one queue.
type QueueFigures struct {
	Queue string `json:"queue"`
	Figures
	// Chart is nil unless charts were asked for.
	Chart *Chart `json:"-"`
}

// Chart is a queue's course, as means over equal steps from the first submission.
type Chart struct {
	Step       float64              `json:"step"`
	Used       map[string][]float64 `json:"used"`
	Guaranteed map[string][]float64 `json:"guaranteed"`
	Waiting    []float64            `json:"waiting"`
	// Waits has the wait at each percentile from 0 to 100, if any job started.
	Waits []float64 `json:"waits"`
}
