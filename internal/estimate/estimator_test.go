package estimate

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

func jobOf(user, name string) *ledger.PodSpec {
	return &ledger.PodSpec{Submission: ledger.Submission{User: user}, Likeness: &ledger.Likeness{Name: name}}
}

// run tells an estimator of a job of one pod that has gone after some time, with the cause of its eviction if any.
func run(e *Estimator, job *ledger.PodSpec, ran time.Duration, cause *reason.Reason) {
	e.Application(ledger.ApplicationEntry{Serial: 1, Phase: ledger.PhaseCompleting, First: job, Account: ledger.Account{Queue: &queue.Identity{Path: "root.a"}}})
	e.Pod(ledger.PodEntry{Kind: ledger.Released, Application: 1, Pod: job, Time: ran.Microseconds(), Cause: cause})
	e.Application(ledger.ApplicationEntry{Serial: 1, Closed: true})
	e.catchUp()
}

func runOften(e *Estimator, job *ledger.PodSpec, ran time.Duration) {
	for range runsPerKind {
		run(e, job, ran, nil)
	}
}

func TestRoomIsLentOnlyOnSeveralRunsOfTheSameUser(t *testing.T) {
	e := New()
	runOften(e, jobOf("other", "train"), time.Minute)
	job := jobOf("u", "train")
	for ended := range proof + 1 {
		if got := e.Estimate(job, "root.a").Proven; got != (ended == proof) {
			t.Errorf("after %d runs, Proven is %t", ended, got)
		}
		run(e, job, time.Minute, nil)
	}
	if got := e.Estimate(jobOf("stranger", "train"), "root.b"); got != nil {
		t.Errorf("a stranger in another queue has the estimate %+v", got)
	}
}

func TestOnlyJobsThatEndByThemselvesTeach(t *testing.T) {
	e := New()
	deleted, service := jobOf("u", "a"), jobOf("u", "b")
	deleted.Deleted = 1
	service.Endless = true
	run(e, jobOf("u", "c"), time.Minute, &reason.Reason{})
	run(e, deleted, time.Minute, nil)
	run(e, service, time.Minute, nil)
	if got := e.Memory().Histories(); len(got) > 0 {
		t.Errorf("it has learnt %v", got)
	}
}

func TestAWorkloadsOwnRunsWeighMost(t *testing.T) {
	e := New()
	short, long := jobOf("u", "test"), jobOf("u", "train")
	runOften(e, short, time.Minute)
	runOften(e, long, 10*time.Hour)
	ofShort, ofLong := e.Estimate(short, "root.a"), e.Estimate(long, "root.a")
	if ofShort.Wary > 2*time.Minute || ofLong.Typical < 9*time.Hour {
		t.Errorf("the short job has %+v, and the long one %+v", ofShort, ofLong)
	}
	run(e, jobOf("u", "new"), time.Minute, nil)
	if got := e.Estimate(jobOf("u", "new"), "root.a").Total(9 * time.Hour); got != 10*time.Hour {
		t.Errorf("after 9h a job with one short run is to run for %s, unlike its user's long ones", got)
	}
	if got := ofLong.Total(12 * time.Hour); got <= 12*time.Hour {
		t.Errorf("after 12h the long job is to run for %s", got)
	}
	long.MaxRuntime = time.Hour
	if got := e.Estimate(long, "root.a").Runs[quantiles-1]; got != time.Hour {
		t.Errorf("with a max runtime of 1h it may run for %s", got)
	}
}

func TestTheKindsThatEndedLongestAgoAreForgotten(t *testing.T) {
	e := New()
	for i := range MaxKinds {
		run(e, jobOf(fmt.Sprint("u", i), "job"), time.Minute, nil)
	}
	first, last := e.Estimate(jobOf("u0", "job"), "root.b"), e.Estimate(jobOf(fmt.Sprint("u", MaxKinds-1), "job"), "root.b")
	if len(e.kinds) > MaxKinds || first != nil || last == nil {
		t.Errorf("there are %d kinds, and the estimates %v and %v", len(e.kinds), first, last)
	}
}

func TestWhatIsRecalledComesBeforeWhatIsSeen(t *testing.T) {
	job := jobOf("u", "train")
	whole, earlier, later := New(), New(), New()
	for i := range 20 {
		ran := time.Duration(i+1) * time.Minute
		run(whole, job, ran, nil)
		if i < 18 {
			run(earlier, job, ran, nil)
		} else {
			run(later, job, ran, nil)
		}
	}
	later.Recall(earlier.Memory().Histories())
	if got, want := later.Estimate(job, "root.a"), whole.Estimate(job, "root.a"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
