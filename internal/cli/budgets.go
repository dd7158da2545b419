package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

type budgetsFlags struct {
	readerFlags
	output outputFlag
}

func newBudgets() *cobra.Command {
	var f budgetsFlags
	cmd := &cobra.Command{
		Use:   "budgets [QUEUE]",
		Short: "Show how much of each budget is spent",
		Example: `  allot budgets
  allot budgets root.research -o json`,
		Args: cobra.MaximumNArgs(1),
		RunE: plainErrors(f.run),
	}
	f.register(cmd)
	f.output.register(cmd, "json", "yaml")
	return cmd
}

func (f *budgetsFlags) run(cmd *cobra.Command, args []string) error {
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return err
	}
	budgets, err := client.List[v1.Budget](ctx, c, map[string]string{"queue": cmp.Or(args...)}, "budgets")
	switch {
	case err != nil:
		return err
	case f.output.structured():
		return f.output.encode(cmd.OutOrStdout(), map[string]any{"items": budgets})
	case len(budgets) == 0:
		cmd.PrintErrln("There are no budgets.")
		return nil
	}
	table := text.Table{RightFrom: 5}
	table.Add("QUEUE", "FOR", "RESOURCE", "PERIOD", "RENEWS", "HOURS", "SPENT", "COMMITTED")
	for _, b := range budgets {
		whom := "all"
		if b.User != "" {
			whom = "user " + b.User
		} else if b.Group != "" {
			whom = "group " + b.Group
		}
		table.Add(b.Queue, whom, b.Resource, b.Period, b.Renews, resource.RoundHours(b.Hours), resource.RoundHours(b.Spent), resource.RoundHours(b.Committed))
	}
	_, err = io.WriteString(cmd.OutOrStdout(), table.String())
	return err
}
