package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newConfigCheck() *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Report every problem in a configuration",
		Long: `Check reads a configuration as the scheduler does, and reports every error and
warning with its line. FILE is a queues.yaml, a ConfigMap manifest or the Helm
values (of allot's chart or YuniKorn's) that hold one, or - for standard input.

The exit status is 0 if the scheduler would load it, and 1 if not.`,
		Example: `  allot config check queues.yaml
  kubectl get configmap yunikorn-configs -o yaml | allot config check --strict -`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := loadConfigFile(cmd, args[0], cmd.OutOrStdout())
			if err != nil {
				return err
			}
			name := fileName(args[0])
			warnings := counted(len(loaded.Warnings), "warning")
			if strict && len(loaded.Warnings) > 0 {
				return fmt.Errorf("%s is refused by --strict: %s", name, warnings)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: %s, %s\n", name, counted(loaded.Queues, "queue"), warnings)
			return err
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with 1 on warnings too")
	return cmd
}
