package cli

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/allot-scheduler/allot/internal/api"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/scheduler"
	"github.com/allot-scheduler/allot/internal/version"
	"github.com/allot-scheduler/allot/internal/web"
)

const listenUsage = "address of the pages, the API and the metrics; port 0 picks one"

func newRun() *cobra.Command {
	var (
		cluster clusterFlags
		logging logFlags
		options scheduler.Options
		serving api.Options
		listen  string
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
			if err := checkSchedulerNames(options.SchedulerNames); err != nil {
				return err
			}
			options.Cluster, options.Namespace, err = cluster.connect()
			if err != nil {
				return err
			}
			options.Log = logging.open(cmd)
			err = scheduleAndServe(cmd.Context(), options, serving, listen, func(_ context.Context, _ *scheduler.Scheduler, address net.Addr) error {
				options.Log.Info("Starting", "version", version.Get().Version, "server", options.Cluster.Host, "namespace", options.Namespace,
					"schedulerNames", options.SchedulerNames, "listen", address.String(), "tlsAndSignIn", serving.Secured(address))
				return nil
			})
			if errors.Is(err, scheduler.ErrUnreachable) {
				return fmt.Errorf("%w\nTo find it, allot %s", err, cluster.tried())
			}
			return err
		},
	}
	cluster.register(cmd)
	logging.register(cmd)
	choiceFlag(cmd, &options.Grouping, "group-pods-by", "", "what makes one application of pods that name none",
		translate.ByController, translate.ByNamespace, translate.ByPod)
	daemonSetNamespacesFlag(cmd, &options.DaemonSetNamespaces)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.SchedulerNames, "scheduler-name", []string{"allot"}, "spec.schedulerName of the pods to schedule; may be repeated")
	flags.BoolVar(&options.LeaderElect, "leader-elect", true, "schedule only while holding the Lease named allot")
	flags.StringVar(&listen, "listen", "127.0.0.1:9080", listenUsage)
	flags.StringVar(&options.LDAPDir, "ldap-dir", "/run/secrets/ldap", "folder with the settings of the LDAP resolver")
	flags.BoolVar(&serving.Secure, "secure", false, "serve TLS and demand sign-in on loopback too, as on any other address")
	flags.BoolVar(&serving.Insecure, "insecure", false, "serve plain HTTP with no sign-in: whoever reaches the port sees every tenant's pods")
	flags.StringVar(&serving.CertFile, "tls-cert-file", "", "certificate to serve, in place of a self-signed one; implies --secure")
	flags.StringVar(&serving.KeyFile, "tls-private-key-file", "", "key of --tls-cert-file")
	flags.BoolVar(&serving.Profiling, "profiling", false, "serve /debug/pprof/")
	cmd.MarkFlagsRequiredTogether("tls-cert-file", "tls-private-key-file")
	cmd.MarkFlagsMutuallyExclusive("insecure", "secure")
	cmd.MarkFlagsMutuallyExclusive("insecure", "tls-cert-file")
	return cmd
}

// companion runs beside a scheduler, once the address of its server is known.
type companion func(context.Context, *scheduler.Scheduler, net.Addr) error

// scheduleAndServe runs a scheduler, its server, and a companion. It returns
// when the context ends or one of them fails.
func scheduleAndServe(ctx context.Context, options scheduler.Options, serving api.Options, listen string, beside companion) error {
	serving.Cluster = options.Cluster
	serving.Namespace = options.Namespace
	serving.Log = options.Log
	serving.Pages = web.Handler()
	s, err := scheduler.New(options)
	if err != nil {
		return err
	}
	listener, err := listenOn(ctx, listen)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return api.Serve(ctx, listener, s, serving) })
	group.Go(func() error { return beside(ctx, s, listener.Addr()) })
	group.Go(func() error { return s.Run(ctx) })
	return group.Wait()
}
