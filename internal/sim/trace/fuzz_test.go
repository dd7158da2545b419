package trace

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

func FuzzCSV(f *testing.F)   { fuzzTrace(f, CSV, "jobs.csv") }
func FuzzSLS(f *testing.F)   { fuzzTrace(f, SLS, "sls.json") }
func FuzzSynth(f *testing.F) { fuzzTrace(f, Synth, "synth.json") }
func FuzzRumen(f *testing.F) { fuzzTrace(f, Rumen, "rumen.json") }
func FuzzSWF(f *testing.F)   { fuzzTrace(f, SWF, "log.swf") }
func FuzzOpenB(f *testing.F) { fuzzTrace(f, OpenB, "openb.csv") }

func FuzzDetection(f *testing.F) { fuzzTrace(f, "", "jobs.csv", "rumen.json", "log.swf", "openb.csv") }

// fuzzTrace holds a reader to this: it names the file in any refusal, and gives the player only what it can play.
func fuzzTrace(f *testing.F, format Format, seeds ...string) {
	for _, seed := range seeds {
		f.Add(fixture(f, seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		trace, err := Read("f", strings.NewReader(text), Options{Format: format})
		if err != nil {
			checkRefusal(t, err)
			return
		}
		defer func() { _ = trace.Close() }()
		var last time.Duration
		pods := 0
		for job, err := range trace.All() {
			if err != nil || job.Submit < last || job.Submit > MaxTime || job.ID == "" || len(job.Tasks) == 0 || job.MaxRuntime < 0 {
				t.Fatalf("after %v: %+v, %v", last, job, err)
			}
			last, pods = job.Submit, pods+job.Pods()
			for _, task := range job.Tasks {
				if task.Count < 1 || task.Run < 0 || task.Run > MaxTime || task.Delay < 0 {
					t.Fatalf("%+v", task)
				}
				checkAmounts(t, job.Shapes[task.Shape].Request)
			}
		}
		if pods != trace.Pods {
			t.Fatalf("%d pods, of %d", pods, trace.Pods)
		}
	})
}

func FuzzNodes(f *testing.F) {
	for _, seed := range []string{"nodes.csv", "sls-nodes.json", "openb-nodes.csv"} {
		f.Add(fixture(f, seed))
	}
	f.Add("20xcpu=32,memory=1.5Gi,gpu=8:a=b")
	f.Fuzz(func(t *testing.T, text string) {
		cluster, err := ReadCluster("f", strings.NewReader(text))
		if err != nil {
			checkRefusal(t, err)
			cluster = nil
		}
		if group, err := ParseNodes(text); err == nil {
			cluster = append(cluster, group)
		}
		for _, group := range cluster {
			checkAmounts(t, group.Capacity)
			if group.Count < 1 || group.Count > MaxNodes {
				t.Fatalf("%+v", group)
			}
		}
	})
}

func checkRefusal(t *testing.T, err error) {
	t.Helper()
	if _, placed := errors.AsType[*Error](err); !placed || strings.ContainsAny(err.Error(), "\x1b\r\n") {
		t.Fatalf("%q names no file, or is not one line of text", err)
	}
}

func checkAmounts(t *testing.T, list resource.List) {
	t.Helper()
	for i, amount := range list {
		if amount.Value < 0 || amount.Value > resource.Largest || i > 0 && amount.Name <= list[i-1].Name {
			t.Fatalf("%#v", list)
		}
	}
}
