package scenario

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// Keep only the handler that logs. The other limits the rate of errors by the real time at which the program
// started, so under virtual time it sleeps for decades.
func init() { utilruntime.ErrorHandlers = utilruntime.ErrorHandlers[:1] }

// Each runs a subtest for every scenario in a folder, named after its file.
func Each(t *testing.T, dir string, test func(*testing.T, *Scenario)) {
	t.Helper()
	all, err := LoadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range all {
		t.Run(s.Name, func(t *testing.T) { test(t, s) })
	}
}

// Test plays the scenario, and fails the test if it fails. It skips one that needs what the cluster does not serve.
func (s *Scenario) Test(t *testing.T, stage Stage) {
	t.Helper()
	if err := s.Play(t.Context(), stage); errors.Is(err, ErrNotServed) {
		t.Skip(err)
	} else if err != nil {
		t.Fatalf("%s%v", s.About, err)
	}
}

// TestOnMock plays the scenario on a fresh mock cluster, in a synctest bubble of its own.
//
// Run is called for each start of the scheduler, and must stop all its goroutines once the context ends. Audit may be
// nil. It is called as [Stage.AfterExpect] is, at a moment when every other goroutine is blocked.
func (s *Scenario) TestOnMock(t *testing.T, run func(context.Context, *rest.Config) error, audit func() error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		stage := MockStage(mockcluster.New(s.MockOptions()), run)
		if audit != nil {
			stage.AfterExpect = func() error {
				synctest.Wait()
				return audit()
			}
		}
		defer time.Sleep(2 * time.Minute) // An informer that is backing off stops only when its pause is over.
		s.Test(t, stage)
	})
}

// MockOptions describe the mock cluster that stands for the scenario's API server.
func (s *Scenario) MockOptions() mockcluster.Options {
	return mockcluster.Options{TolerateExtendedResources: slices.ContainsFunc(s.ServerFlags, func(flag string) bool {
		return strings.HasPrefix(flag, "--enable-admission-plugins=") && strings.Contains(flag, "ExtendedResourceToleration")
	})}
}

// MockStage runs a scheduler in this process, on a connection of its own. A kill cuts the connection before it ends
// the context, so the scheduler has no last word, as after a crash.
func MockStage(cluster *mockcluster.Cluster, run func(context.Context, *rest.Config) error) Stage {
	controllers := func(ctx context.Context) error { return RunControllers(ctx, cluster.Config()) }
	return Stage{Config: cluster.Config(), Controllers: controllers, Scheduler: SchedulerFunc(func(ctx context.Context) error {
		connection := cluster.Connect()
		life, end := context.WithCancel(context.WithoutCancel(ctx))
		kill := func() {
			connection.Cut()
			end()
		}
		defer kill()
		defer context.AfterFunc(ctx, kill)()
		return run(life, connection.Config())
	})}
}
