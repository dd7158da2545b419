package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

func playLog(t *testing.T, log string, estimates bool) (*Result, map[string]measure.Outcome) {
	t.Helper()
	workload, err := trace.Read("log", strings.NewReader(log), trace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	outcomes := map[string]measure.Outcome{}
	result, err := Play(t.Context(), workload, Options{Estimates: estimates, Ended: func(o *measure.Outcome) error {
		outcomes[o.ID] = *o
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	return result, outcomes
}

func TestJobsAreToldAtTheirSubmissionWhenTheyShouldStart(t *testing.T) {
	// The first job ends 400 s before its bound, which nobody can know.
	result, outcomes := playLog(t, swf(2, [4]int{0, 600, 2, 1000}, [4]int{10, 500, 2, 500}, [4]int{20, 50, 2, 50}), true)
	for id, want := range map[string]string{"1": "0 0s 0s", "2": "1 16m40s 16m40s", "3": "2 25m0s 25m0s"} {
		if f := outcomes[id].Forecast; fmt.Sprint(f.Place, f.Likely, f.Latest) != want {
			t.Errorf("job %s was told %+v, want %s", id, f, want)
		}
	}
	want := measure.Accuracy{Waited: 2, Given: 2, Held: 1, MedianError: 400, BaselineError: 590}
	if *result.Accuracy != want {
		t.Errorf("%+v, want %+v", result.Accuracy, want)
	}
}

func TestEstimatesChangeNoStart(t *testing.T) {
	var rows [][4]int
	for i := range 120 {
		rows = append(rows, [4]int{200 * i, 100 + i*37%900, 1 + i*5%8, 1000})
	}
	_, plain := playLog(t, swf(8, rows...), false)
	result, told := playLog(t, swf(8, rows...), true)
	for id, o := range told {
		if o.Start != plain[id].Start {
			t.Errorf("job %s started %v later", id, (o.Start - plain[id].Start).Round(time.Second))
		}
	}
	if a := result.Accuracy; a.Given == 0 || a.Given != a.Waited {
		t.Errorf("%+v", a)
	}
}
