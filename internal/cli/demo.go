package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"
	"k8s.io/klog/v2"

	"github.com/allot-scheduler/allot/internal/api"
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/demo"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

func newDemo() *cobra.Command {
	var (
		file, listen string
		duration     time.Duration
		serving      api.Options
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the scheduler share a cluster in memory among three teams",
		Long: `Run the real scheduler on a mock cluster, with three teams submitting jobs.
It needs no Kubernetes, and prints the address of its web UI. In the first minute
a team borrows, a gang gets a reservation, short jobs are backfilled, and a team
reclaims its guarantee. The timeline also shows a gang that is mended, shared
GPUs, a window and a budget. Piped, it prints a plain line for each queue every second.`,
		Example: `  allot demo
  allot demo --config queues.yaml --duration 30s`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if duration < 0 {
				return fmt.Errorf("--duration is %v, and cannot be negative", duration)
			}
			play, err := prepareDemo(cmd, file)
			if err != nil {
				return err
			}
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			if toTerminal(cmd) && !cmd.Flags().Changed("duration") {
				duration = 0 // Someone may be reading the pages.
			}
			if duration > 0 {
				defer time.AfterFunc(duration, stop).Stop()
			}
			return runDemo(ctx, cmd, play, serving, listen)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&file, "config", "", "queues.yaml, or a ConfigMap manifest, to use in place of the demo's own")
	flags.DurationVar(&duration, "duration", time.Minute, "how long to run; 0 runs until interrupted, which is the default in a terminal")
	flags.StringVar(&listen, "listen", "127.0.0.1:0", listenUsage)
	flags.BoolVar(&serving.Insecure, "insecure", false, "serve plain HTTP with no sign-in on any address; the demo has no accounts to sign in with")
	return cmd
}

func toTerminal(cmd *cobra.Command) bool {
	out, isFile := cmd.OutOrStdout().(*os.File)
	return isFile && term.IsTerminal(int(out.Fd()))
}

func prepareDemo(cmd *cobra.Command, file string) (*demo.Demo, error) {
	if file != "" {
		loaded, err := loadConfigFile(cmd, file, cmd.ErrOrStderr())
		if err != nil {
			return nil, err
		}
		return demo.New(loaded.Text, loaded.Config)
	}
	text := demo.Queues()
	loaded, err := config.Load(text)
	if err != nil {
		return nil, err
	}
	return demo.New(text, loaded.Config)
}

func runDemo(ctx context.Context, cmd *cobra.Command, play *demo.Demo, serving api.Options, listen string) error {
	options := scheduler.Options{
		Cluster: play.Cluster(), Namespace: demo.Namespace,
		SchedulerNames: []string{demo.SchedulerName},
		Log:            slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError})),
	}
	klog.SetSlogLogger(options.Log)
	return scheduleAndServe(ctx, options, serving, listen, func(ctx context.Context, s *scheduler.Scheduler, address net.Addr) error {
		scheme := "http"
		if serving.Secured(address) {
			scheme = "https"
			cmd.PrintErrln("Off loopback, callers must sign in, and the demo has no accounts. Add --insecure to let anyone in.")
		}
		display := demo.Display{
			Out: cmd.OutOrStdout(), Terminal: toTerminal(cmd), URL: scheme + "://" + address.String(),
			Queues: func(ctx context.Context) (*inspect.Queue, error) {
				return scheduler.Inspect(ctx, s, func(e *core.Engine) *inspect.Queue { return e.Inspect().Tree().Root() })
			},
		}
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return play.Submit(ctx) })
		group.Go(func() error { return play.Show(ctx, display) })
		return group.Wait()
	})
}
