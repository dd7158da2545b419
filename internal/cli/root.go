// Package cli is the allot command, with one file for each verb.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Main runs the command line and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newRoot().ExecuteContext(ctx); err != nil {
		return 1
	}
	return 0
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:          "allot",
		Short:        "A multi-tenant batch scheduler for Kubernetes",
		SilenceUsage: true,
	}
	root.AddCommand(
		newRun(), newWebhook(), newDemo(), newConfig(), newGet(), newDescribe(), newWhy(), newUsage(), newBudgets(), newWindows(),
		newSim(), newWhatif(), newSnapshot(), newDoctor(), newVersion(),
	)
	root.AddCommand(newOrderVerbs()...)
	return root
}
