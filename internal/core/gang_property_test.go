package core

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
)

// drawBounded draws a job whose bound is true.
func drawBounded(t *rapid.T, mostPods int) *job {
	bound := time.Duration(rapid.IntRange(1, 20).Draw(t, "bound")) * time.Minute
	return &job{
		pod:  ledger.PodSpec{Request: amounts(pick[int64](t, "vcore", 1, 2, 4), pick[int64](t, "gpu", 0, 0, 1)), MaxRuntime: bound, Enforced: true},
		pods: rapid.IntRange(1, mostPods).Draw(t, "pods"), runs: bound / pick[time.Duration](t, "early", 1, 1, 2, 5),
	}
}

func drawRacks(t *rapid.T, most int64) *course {
	leaf := &queue.Spec{Name: "q"}
	if most > 0 {
		leaf.Max.ByName = map[string]queue.Share{"vcore": {Amount: most * 1000}}
	}
	c := newCourse(t, &queue.Spec{Children: []*queue.Spec{leaf}})
	for range rapid.IntRange(2, 6).Draw(t, "nodes") {
		c.addNode(amounts(pick[int64](t, "vcore", 4, 8), pick[int64](t, "gpu", 2, 4)), pick(t, "rack", "left", "right"))
	}
	return c
}

func TestBackfillNeverDelaysAPromisedStart(t *testing.T) {
	long(t)
	promises, overtaken := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		c := drawRacks(t, pick[int64](t, "max", 0, 20, 30))
		var jobs []*job
		for range rapid.IntRange(5, 25).Draw(t, "jobs") {
			j := drawBounded(t, 6)
			if rapid.IntRange(0, 7).Draw(t, "unbounded") == 7 {
				j.pod.MaxRuntime = 0
			}
			jobs = append(jobs, c.submit(j, "root.q", pick(t, "topology", "", "", "rack")))
			c.run(pick(t, "gap", time.Second, time.Second, 3*time.Minute))
		}
		c.run(12 * time.Hour)
		for i, j := range jobs {
			// An earlier job that lacked quota, or rested from its reservation, takes it over.
			if j.promised == 0 || slices.ContainsFunc(jobs[:i], func(earlier *job) bool { return !earlier.began.Before(j.promisedAt) }) {
				continue
			}
			promises++
			if j.began.IsZero() || j.began.UnixMicro() > j.promised {
				t.Fatalf("%s was promised %v, and began %v", j.pod.Submission.ID, time.UnixMicro(j.promised), j.began)
			}
			overtaken += oneIf(i+1 < len(jobs) && jobs[i+1].began.Before(j.began))
		}
	})
	if (promises == 0 || overtaken == 0) && !t.Failed() {
		t.Errorf("%d promises were made, and %d jobs were backfilled", promises, overtaken)
	}
}

func TestAStreamOfSmallJobsStarvesNoGang(t *testing.T) {
	long(t)
	rapid.Check(t, func(t *rapid.T) {
		c := drawRacks(t, 0)
		small := func() {
			for range 2 {
				c.submit(drawBounded(t, 1), "root.q", "")
			}
		}
		for range 6 {
			small()
		}
		c.run(time.Second)
		gang := c.submit(&job{pod: ledger.PodSpec{Request: amounts(4, 2)}, pods: rapid.IntRange(2, c.ledger.Nodes().Len()).Draw(t, "members")}, "root.q", "")
		// The twelve before it may run one after another.
		for end := c.now.Add(12 * 20 * time.Minute); gang.began.IsZero(); small() {
			c.run(time.Minute)
			if c.now.After(end) {
				t.Fatal("the gang has not started")
			}
		}
	})
}
