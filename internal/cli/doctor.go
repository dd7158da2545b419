package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/doctor"
	"github.com/allot-scheduler/allot/internal/kube"
	"github.com/allot-scheduler/allot/internal/text"
)

func newDoctor() *cobra.Command {
	var (
		cluster clusterFlags
		options doctor.Options
		output  string
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check a cluster for what would keep allot from working",
		Long: `Check Kubernetes' version and APIs, the scheduler's rights and configuration,
its store, rival schedulers, webhooks, windows, and pods and workloads that wait
in vain.
It changes nothing, and may be run before an install. What you may not read is
reported as not checked.

The exit status is 1 if there is an error, and 0 if there are only warnings.`,
		Example: "  allot doctor --namespace allot",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, namespace, err := cluster.connect()
			if err != nil {
				return err
			}
			options.Namespace = namespace
			config.Timeout = 20 * time.Second
			config.WarningHandler = rest.NoWarnings{}
			client, err := kube.NewClient(config)
			if err != nil {
				return err
			}
			findings, err := doctor.Examine(cmd.Context(), client, options)
			if err != nil {
				return fmt.Errorf("%w\nTo find it, allot %s", err, cluster.tried())
			}
			if output == "json" {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]any{"findings": findings})
			} else {
				err = writeFindings(cmd.OutOrStdout(), findings)
			}
			counts := map[doctor.Severity]int{}
			for _, finding := range findings {
				counts[finding.Severity]++
			}
			if err == nil && counts[doctor.Error] > 0 {
				return fmt.Errorf("found %s and %s", counted(counts[doctor.Error], "error"), counted(counts[doctor.Warning], "warning"))
			}
			return err
		},
	}
	cluster.register(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.SchedulerNames, "scheduler-name", nil, "allot's names (default those of its Deployment, or allot)")
	flags.DurationVar(&options.Patience, "patience", time.Minute, "how long a pod may go unnoticed by every scheduler")
	choiceFlag(cmd, &output, "output", "o", "format", "text", "json")
	return cmd
}

func writeFindings(w io.Writer, findings []doctor.Finding) error {
	const indent = "\n                        "
	var page strings.Builder
	for _, f := range findings {
		body := f.Message
		if f.Remedy != "" {
			body += "\nRemedy: " + f.Remedy
		}
		lines := strings.Split(body, "\n")
		for i, line := range lines {
			lines[i] = text.Safe(line)
		}
		fmt.Fprintf(&page, "%-8s %-14s %s\n", f.Severity, f.Check, strings.Join(lines, indent))
	}
	_, err := io.WriteString(w, page.String())
	return err
}
