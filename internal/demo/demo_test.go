package demo

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

func play(t *testing.T, text []byte, terminal bool) string {
	t.Helper()
	var out strings.Builder
	synctest.Test(t, func(t *testing.T) {
		loaded, err := config.Load(text)
		if err != nil {
			t.Fatal(err)
		}
		d, err := New(text, loaded.Config)
		s, newErr := scheduler.New(scheduler.Options{
			Cluster: d.Cluster(), Namespace: Namespace, SchedulerNames: []string{SchedulerName}, Log: slog.New(slog.DiscardHandler),
		})
		if err := errors.Join(err, newErr); err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
		defer stop()
		queues := func(ctx context.Context) (*inspect.Queue, error) {
			return scheduler.Inspect(ctx, s, func(e *core.Engine) *inspect.Queue { return e.Inspect().Tree().Root() })
		}
		var group errgroup.Group
		group.Go(func() error { return s.Run(ctx) })
		group.Go(func() error { return d.Submit(ctx) })
		group.Go(func() error { return d.Show(ctx, Display{Out: &out, Terminal: terminal, Queues: queues}) })
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
	})
	return out.String()
}

func TestEveryTeamRunsUnderAnyConfiguration(t *testing.T) {
	guarded := `partitions: [{queues: [{name: a, submitacl: ann}, {name: b, adminacl: " staff", queues: [{name: c}, {name: d}]}]}]`
	for text, queues := range map[string][]string{
		string(Queues()): {"analytics", "research", "reports"}, "": {"analytics", "research", "reports"}, guarded: {"a", "b.c", "b.d"},
	} {
		out := play(t, []byte(text), false)
		for _, queue := range queues {
			if !regexp.MustCompile(`queue=root\.`+queue+` cores=[1-9]`).MatchString(out) || strings.Contains(out, "\x1b") {
				t.Errorf("root.%s never ran, or the lines are not plain:\n%.600s", queue, out)
			}
		}
	}
}

func TestTheTerminalShowsBorrowingAndReasons(t *testing.T) {
	out := play(t, Queues(), true)
	for _, want := range []string{"█▒", "█░", "wait as Unschedulable"} {
		if !strings.Contains(out, want) {
			t.Errorf("no picture has %q", want)
		}
	}
}
