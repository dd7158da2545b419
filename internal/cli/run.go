package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	"github.com/allot-scheduler/allot/internal/api"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/scheduler"
)

const listenUsage = "address of /healthz, /readyz and /metrics; port 0 picks one"

func newRun() *cobra.Command {
	var (
		cluster                        clusterFlags
		options                        scheduler.Options
		listen, grouping, level, style string
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Schedule a cluster",
		Long: `Schedule the pods that name one of the scheduler's names.

The queues are the key queues.yaml of the ConfigMaps yunikorn-defaults,
yunikorn-configs and allot, of which the later wins. Changes apply at once.`,
		Example: `  allot run --namespace allot
  allot run --namespace yunikorn --scheduler-name yunikorn --scheduler-name allot`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.Grouping = translate.Grouping(grouping)
			if !slices.Contains([]translate.Grouping{translate.ByController, translate.ByNamespace, translate.ByPod}, options.Grouping) {
				return fmt.Errorf("--group-pods-by is %q; use controller, namespace or pod", grouping)
			}
			if options.Log, err = newLog(cmd.ErrOrStderr(), level, style); err != nil {
				return err
			}
			if options.Cluster, options.Namespace, err = cluster.connect(); err != nil {
				return err
			}
			klog.SetSlogLogger(options.Log)
			err = schedule(cmd.Context(), options, listen, func(_ context.Context, _ *scheduler.Scheduler, address net.Addr) error {
				options.Log.Info("Starting", "server", options.Cluster.Host, "namespace", options.Namespace,
					"schedulerNames", options.SchedulerNames, "listen", address.String())
				return nil
			})
			if errors.Is(err, scheduler.ErrUnreachable) {
				return fmt.Errorf("%w\nTo find it, allot %s", err, cluster.tried())
			}
			return err
		},
	}
	cluster.register(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.SchedulerNames, "scheduler-name", []string{"allot"}, "spec.schedulerName of the pods to schedule; may be repeated")
	flags.BoolVar(&options.LeaderElect, "leader-elect", true, "schedule only while holding the Lease named allot")
	flags.StringVar(&listen, "listen", "127.0.0.1:9080", listenUsage)
	flags.StringVar(&grouping, "group-pods-by", string(translate.ByController), "what makes one application of pods that name none: controller, namespace or pod")
	flags.StringVar(&options.LDAPDir, "ldap-dir", "/run/secrets/ldap", "folder with the settings of the LDAP resolver")
	flags.StringVar(&level, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&style, "log-format", "json", "json or text")
	return cmd
}

// schedule runs a scheduler, its server, and a companion. It returns when the
// context ends or one of them fails.
func schedule(ctx context.Context, options scheduler.Options, listen string, companion func(context.Context, *scheduler.Scheduler, net.Addr) error) error {
	s, err := scheduler.New(options)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return api.Serve(ctx, listener, s) })
	group.Go(func() error { return companion(ctx, s, listener.Addr()) })
	group.Go(func() error { return s.Run(ctx) })
	return group.Wait()
}

func newLog(w io.Writer, levelName, style string) (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(levelName)); err != nil {
		return nil, fmt.Errorf("--log-level is %q; use debug, info, warn or error", levelName)
	}
	options := &slog.HandlerOptions{Level: level}
	switch style {
	case "json":
		return slog.New(slog.NewJSONHandler(w, options)), nil
	case "text":
		return slog.New(slog.NewTextHandler(w, options)), nil
	}
	return nil, fmt.Errorf("--log-format is %q; use json or text", style)
}
