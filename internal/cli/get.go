package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/show"
)

type getFlags struct {
	readerFlags
	output             outputFlag
	all, watch, bare   bool
	queue, user, state string
}

func newGet() *cobra.Command {
	var f getFlags
	cmd := &cobra.Command{
		Use:   "get queues|apps|nodes|users [NAME]",
		Short: "List queues, applications, nodes or users",
		Example: `  allot get queues
  allot get apps -A --state waiting -o wide
  allot get apps -n research --watch
  allot get queue root.research -o yaml
  allot get nodes --server http://127.0.0.1:9080`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: f.complete(listedKinds),
		RunE:              plainErrors(f.run),
	}
	f.register(cmd)
	f.output.register(cmd, "json", "yaml", "wide")
	flags := cmd.Flags()
	flags.BoolVarP(&f.all, "all-namespaces", "A", false, "list the applications of all namespaces that you may see")
	flags.BoolVarP(&f.watch, "watch", "w", false, "after the list, print each item again when it changes")
	flags.BoolVar(&f.bare, "no-headers", false, "leave out the titles")
	flags.StringVar(&f.queue, "queue", "", "only the applications in this queue")
	flags.StringVar(&f.user, "user", "", "only this user's applications")
	flags.StringVar(&f.state, "state", "", "only the applications that are active, waiting, finished, or in a state such as Running")
	return cmd
}

func (f *getFlags) run(cmd *cobra.Command, args []string) error {
	s, err := readSubject(args, listedKinds)
	switch {
	case err != nil:
		return err
	case f.queue+f.user+f.state != "" && (s.kind != "apps" || s.name != ""):
		return errors.New("--queue, --user and --state filter a list of apps, and nothing else")
	case f.all && s.kind == "apps" && s.name != "":
		return errors.New("an application's name needs its namespace: use -n in place of -A")
	case s.kind == "apps" && !f.all:
		if s.namespace, err = f.namespace(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return err
	}
	list := func() (listing, error) {
		return s.list(ctx, c, map[string]string{"queue": f.queue, "user": f.user, "state": f.state}, f.output.format == "wide")
	}
	if f.watch {
		return f.follow(ctx, cmd.OutOrStdout(), list)
	}
	found, err := list()
	switch {
	case err != nil:
		return err
	case f.output.structured() && s.name != "":
		return f.output.encode(cmd.OutOrStdout(), found.items[0])
	case f.output.structured():
		return f.output.encode(cmd.OutOrStdout(), map[string]any{"items": found.items})
	case len(found.items) == 0 && s.namespace != "":
		cmd.PrintErrf("No apps found in namespace %s.\n", show.Plain(s.namespace))
		return nil
	case len(found.items) == 0:
		cmd.PrintErrf("No %s found.\n", s.kind)
		return nil
	case f.bare:
		found.table = found.table[1:]
	}
	return found.table.Write(cmd.OutOrStdout())
}

// follow prints the items that are new or have changed, every second until the context ends.
func (f *getFlags) follow(ctx context.Context, out io.Writer, list func() (listing, error)) error {
	var (
		last   map[string]bool
		widths show.Widths
	)
	for {
		found, err := list()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		widths.Fit(found.table)
		var changed show.Page
		if last == nil && !f.bare && !f.output.structured() {
			changed = slices.Clone(found.table[:1])
		}
		seen := map[string]bool{}
		for i, item := range found.items {
			text, _ := json.Marshal(item) // It was read from JSON.
			if seen[string(text)] = true; last[string(text)] {
				continue
			}
			if !f.output.structured() {
				changed = append(changed, found.table[i+1])
				continue
			}
			if f.output.format == "yaml" {
				_, _ = fmt.Fprintln(out, "---") // The next write reports a failure.
			}
			if err := f.output.encode(out, item); err != nil {
				return err
			}
		}
		if err := widths.Pad(changed).Write(out); err != nil {
			return err
		}
		last = seen
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}
