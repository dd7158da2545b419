// Package cli is the allot command, with one file for each verb.
package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// Main runs the command line and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return execute(ctx, newRoot(), os.Args[1:])
}

// cleanUpTime is how long a command has after a signal, unless it is one of those that finish. One that reads or parses does not notice the signal.
const cleanUpTime = time.Second

// finishing are the servers, and the command whose file would be left cut off.
var finishing = []string{"allot run", "allot webhook", "allot demo", "allot snapshot"}

// execute runs a command until it ends, or has had its time to clean up after the context has. It returns the exit status.
func execute(ctx context.Context, root *cobra.Command, args []string) int {
	root.SetArgs(args)
	cmd, _, _ := root.Find(args) // An unknown command is reported when it is executed.
	interrupted := ctx.Done()
	if slices.Contains(finishing, cmd.CommandPath()) {
		interrupted = nil
	}
	ended := make(chan error, 1)
	go func() { ended <- root.ExecuteContext(ctx) }()
	var givenUp <-chan time.Time
	for {
		select {
		case err := <-ended:
			if err != nil {
				return 1
			}
			return 0
		case <-interrupted:
			interrupted = nil
			givenUp = time.After(cleanUpTime)
		case <-givenUp:
			root.PrintErrln("Error: interrupted")
			return 1
		}
	}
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
