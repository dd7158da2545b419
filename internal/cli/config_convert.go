package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/config/yarn"
)

func newConfigConvert() *cobra.Command {
	return &cobra.Command{
		Use:   "convert FILE",
		Short: "Turn YARN's capacity-scheduler.xml into a queues.yaml",
		Long: `Convert prints a queues.yaml with the queues, shares, labels, ACLs, mappings and
limits of YARN's Capacity Scheduler. FILE is a capacity-scheduler.xml, the same
settings as lines of key=value, as Ambari shows them, or as the JSON of Amazon
EMR, or - for standard input.

Each setting that is dropped or approximated is named on standard error and in
a comment. The result has passed config check. If it cannot, nothing is printed
and the exit status is 1.`,
		Example: `  allot config convert capacity-scheduler.xml > queues.yaml`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			content, err := readConfigFile(cmd, args[0])
			if err != nil {
				return err
			}
			name := fileName(args[0])
			report := cmd.ErrOrStderr()
			result, err := yarn.Convert(content)
			if refusal, ok := errors.AsType[*config.Error](err); ok {
				writeConfigProblems(report, name, "error", refusal.Problems)
				return fmt.Errorf("%s cannot be converted: %s", name, counted(len(refusal.Problems), "error"))
			} else if err != nil {
				return err
			}
			writeConfigProblems(report, name, "warning", result.Notes)
			if _, err := cmd.OutOrStdout().Write(result.YAML); err != nil {
				return err
			}
			_, err = fmt.Fprintf(report, "%s is converted: %s, %s\n", name, counted(result.Queues, "queue"), counted(len(result.Notes), "warning"))
			return err
		},
	}
}
