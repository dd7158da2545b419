package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/scenario"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

func options(t *testing.T, cluster *rest.Config) scheduler.Options {
	t.Helper()
	return scheduler.Options{
		Cluster: cluster, Namespace: "yunikorn", SchedulerNames: []string{"yunikorn"},
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
}

func audit(ctx context.Context, s *scheduler.Scheduler) error {
	if drift := s.Views().Drift(); drift > 0 {
		return fmt.Errorf("the self-audit has found %d differences", drift)
	}
	return errors.Join(scheduler.Inspect(ctx, s, (*core.Engine).Audit))
}

func TestScenarios(t *testing.T) {
	scenario.Each(t, "../../scenarios", func(t *testing.T, s *scenario.Scenario) {
		var current atomic.Pointer[scheduler.Scheduler]
		s.TestOnMock(t, func(ctx context.Context, cluster *rest.Config) error {
			running, err := scheduler.New(options(t, cluster))
			if err != nil {
				return err
			}
			current.Store(running)
			defer current.Store(nil)
			return running.Run(ctx)
		}, func() error {
			if running := current.Load(); running != nil {
				return audit(context.Background(), running)
			}
			return nil
		})
	})
}
