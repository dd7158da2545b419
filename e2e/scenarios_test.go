//go:build e2e

package e2e

import (
	"os"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/allot-scheduler/allot/internal/scenario"
)

// TestScenarios does not use t.Parallel, whose limit is the number of cores: a scenario mostly waits.
func TestScenarios(t *testing.T) {
	all, err := scenario.LoadDir("../scenarios")
	if err != nil {
		t.Fatal(err)
	}
	allot := BuildAllot(t)
	var playing errgroup.Group
	playing.SetLimit(scenariosAtOnce(t))
	for _, s := range all {
		playing.Go(func() error {
			t.Run(s.Name, func(t *testing.T) {
				s.Test(t, StartCluster(t).Stage(allot,
					"run", "--scheduler-name", scenario.SchedulerName, "--listen", "127.0.0.1:0", "--leader-elect=false"))
			})
			return nil
		})
	}
	_ = playing.Wait()
}

func scenariosAtOnce(t *testing.T) int {
	text := os.Getenv("E2E_PARALLEL")
	if text == "" {
		return min(3*runtime.GOMAXPROCS(0), 12)
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		t.Fatalf("E2E_PARALLEL is %q, want a positive number", text)
	}
	return n
}
