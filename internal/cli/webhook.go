package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/webhook"
)

func newWebhook() *cobra.Command {
	const day, shortestLifetime = 24 * time.Hour, 10 * time.Second
	var (
		cluster clusterFlags
		logging logFlags
		options webhook.Options
		listen  string
	)
	cmd := &cobra.Command{
		Use:   "webhook",
		Short: "Serve admission: route pods, stamp their submitter, check the configuration",
		Long: `Serve the admission webhooks that the Helm chart registers.

It needs the chart's objects: the Secret and the Service ` + webhook.Name + `, and the
two webhook configurations ` + webhook.Registration + `.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := checkSchedulerNames(options.SchedulerNames); err != nil {
				return err
			}
			if lifetime := options.CertificateLifetime; lifetime < shortestLifetime || lifetime > 3650*day {
				return fmt.Errorf("--certificate-lifetime is %s; use from %s to ten years", lifetime, shortestLifetime)
			}
			options.Cluster, options.Namespace, err = cluster.connect()
			if err != nil {
				return err
			}
			options.Log = logging.open(cmd)
			listener, err := listenOn(cmd.Context(), listen)
			if err != nil {
				return err
			}
			return webhook.Run(cmd.Context(), options, listener)
		},
	}
	cluster.register(cmd)
	logging.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:9443", "address to serve HTTPS on")
	flags.StringSliceVar(&options.SchedulerNames, "scheduler-name", []string{"allot"}, "allot's names, of which routed pods get the first; may be repeated")
	flags.StringSliceVar(&options.DefaultSchedulerNames, "default-scheduler-name", []string{"default-scheduler"}, "scheduler name that counts as no choice; may be repeated")
	// These two flags are not split at commas, because names from LDAP contain them.
	flags.StringArrayVar(&options.TrustedUsers, "trusted-user", nil, "user who may pass another's identity on; may be repeated")
	flags.StringArrayVar(&options.TrustedGroups, "trusted-group", nil, "group that may pass another's identity on; may be repeated")
	flags.BoolVar(&options.YuniKorn, "yunikorn-settings", false, "honour YuniKorn's admissionController.* settings and namespace annotations")
	flags.BoolVar(&options.IssueCertificate, "issue-certificate", true, "issue and renew the certificate; false leaves the Secret to cert-manager")
	flags.DurationVar(&options.CertificateLifetime, "certificate-lifetime", 365*day, "lifetime of an issued certificate, which is renewed half way")
	return cmd
}
