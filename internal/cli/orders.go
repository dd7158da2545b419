package cli

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/text"
)

// orderFlags are those of the verbs that give an order.
type orderFlags struct {
	readerFlags
	output outputFlag
	dryRun bool
	// parameter is the name of the second argument, if there is one.
	parameter   string
	takesQueues bool
}

func newOrderVerbs() []*cobra.Command {
	return []*cobra.Command{
		newOrderVerb(&orderFlags{takesQueues: true}, "pause APP|QUEUE", "Start no more pods of an application or a queue",
			"  allot pause train-7 -n research\n  allot pause root.research --dry-run"),
		newOrderVerb(&orderFlags{takesQueues: true}, "resume APP|QUEUE", "Undo a pause", "  allot resume train-7 -n research"),
		newOrderVerb(&orderFlags{parameter: "to"}, "move APP QUEUE", "Count an application in another queue, running pods too",
			"  allot move train-7 root.prod -n research"),
		newOrderVerb(&orderFlags{parameter: "priority"}, "prioritize APP N", "Set an application's order in its queue",
			"  allot prioritize train-7 100 -n research\n  allot prioritize -n research train-7 -- -5"),
		newOrderVerb(&orderFlags{}, "requeue APP", "Evict an application whole, and keep its place in line", "  allot requeue train-7 -n research"),
		newOrders(),
	}
}

func newOrderVerb(f *orderFlags, use, short, example string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Example: example, Args: cobra.ExactArgs(strings.Count(use, " ")), RunE: plainErrors(f.run)}
	f.register(cmd)
	f.output.register(cmd, "json", "yaml")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "check the order, and change nothing")
	return cmd
}

// route returns that of a name: a queue's if it is root or begins with "root.", and else an application's. "app/" before it says so outright.
func (f *orderFlags) route(name string) ([]string, error) {
	id, isApplication := strings.CutPrefix(name, "app/")
	if f.takesQueues && !isApplication && strings.HasPrefix(strings.ToLower(name)+".", "root.") {
		return []string{"queues", name}, nil
	}
	namespace, err := f.namespace()
	return []string{"namespaces", namespace, "applications", id}, err
}

func (f *orderFlags) run(cmd *cobra.Command, args []string) error {
	route, err := f.route(args[0])
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return err
	}
	query := url.Values{"dryRun": {strconv.FormatBool(f.dryRun)}}
	if f.parameter != "" {
		query.Set(f.parameter, args[1])
	}
	receipt, err := client.Post[v1.Receipt](ctx, c, query, append(route, cmd.Name())...)
	switch {
	case err != nil:
		return err
	case f.output.structured():
		return f.output.encode(cmd.OutOrStdout(), receipt)
	}
	message := text.Safe(receipt.Message)
	if receipt.Verb == "move" || receipt.Verb == "requeue" {
		message += fmt.Sprintf(" Running pods: %d.", receipt.RunningPods)
	}
	if receipt.DryRun {
		message = "Dry run, and nothing has changed. It would say: " + message
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), message)
	return err
}

type ordersFlags struct {
	readerFlags
	output outputFlag
}

func newOrders() *cobra.Command {
	var f ordersFlags
	cmd := &cobra.Command{Use: "orders", Short: "List the pauses, moves and priorities that stand", Args: cobra.NoArgs, RunE: plainErrors(f.run)}
	f.register(cmd)
	f.output.register(cmd, "json", "yaml")
	cmd.Flags().Lookup("namespace").Usage = "only the orders for applications in this namespace (default all that you may see)"
	return cmd
}

func (f *ordersFlags) run(cmd *cobra.Command, _ []string) error {
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return err
	}
	orders, err := client.List[v1.Order](ctx, c, map[string]string{"namespace": f.cluster.namespace}, "orders")
	switch {
	case err != nil:
		return err
	case f.output.structured():
		return f.output.encode(cmd.OutOrStdout(), map[string]any{"items": orders})
	case len(orders) == 0:
		cmd.PrintErrln("No order stands.")
		return nil
	}
	var table text.Table
	table.Add("TIME", "AS", "ORDER")
	for _, o := range orders {
		role := "owner"
		if o.Administrator {
			role = "administrator"
		}
		table.Add(o.Time.UTC().Format(time.RFC3339), role, o.Message)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), table.String())
	return err
}
