package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
)

type getFlags struct {
	readerFlags
	output             outputFlag
	watch, bare        bool
	queue, user, state string
}

func newGet() *cobra.Command {
	var f getFlags
	cmd := &cobra.Command{
		Use:   "get queues|apps|nodes|users|reservations [NAME...]",
		Short: "List queues, applications, nodes, users or reservations",
		Example: `  allot get queues
  allot get apps -A --state waiting -o wide
  allot get apps -n research --watch
  allot get queue root.research -o yaml
  allot get reservations -o wide
  allot get nodes --server http://127.0.0.1:9080`,
		ValidArgsFunction: f.completeArgs(gottenKinds),
		RunE:              plainErrors(f.run),
	}
	f.register(cmd)
	f.registerAllNamespaces(cmd)
	f.output.register(cmd, "json", "yaml", "wide")
	flags := cmd.Flags()
	flags.BoolVarP(&f.watch, "watch", "w", false, "after the list, print each item again when it changes")
	flags.BoolVar(&f.bare, "no-headers", false, "leave out the titles")
	flags.StringVar(&f.queue, "queue", "", "only the applications in this queue, or below it")
	flags.StringVar(&f.user, "user", "", "only this user's applications")
	flags.StringVar(&f.state, "state", "", "only the applications that are active, waiting, finished, or in a state such as Running")
	completeFlag(cmd, "queue", f.offer(subject{kind: "queues"}, nameOf))
	completeFlag(cmd, "user", f.offer(subject{kind: "users"}, nameOf))
	completeFlag(cmd, "state", func(context.Context, string) []string { return v1.ApplicationFilters })
	return cmd
}

func (f *getFlags) run(cmd *cobra.Command, args []string) error {
	subjects, err := f.subjects(args, gottenKinds)
	if err != nil {
		return err
	}
	first := subjects[0]
	if f.queue+f.user+f.state != "" && (first.kind != "apps" || first.name != "") {
		return errors.New("--queue, --user and --state filter a list of apps, and nothing else")
	}
	if first.kind == "reservations" && first.name != "" {
		return errors.New("reservations have no names; `allot get reservations` lists them all")
	}
	q := query{subjects, map[string]string{"queue": f.queue, "user": f.user, "state": f.state}, f.output.format == "wide"}
	way := link{connect: f.connect}
	defer way.close()
	list := func() (listing, error) { return way.list(cmd.Context(), q) }
	if f.watch {
		return f.follow(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr(), list)
	}
	found, err := list()
	switch {
	case err != nil && (len(found.items) == 0 || !client.IsNotFound(err)):
		return err
	case f.output.structured() && first.name != "" && len(subjects) == 1:
		return f.output.encode(cmd.OutOrStdout(), found.items[0])
	case f.output.structured():
		return errors.Join(f.output.encode(cmd.OutOrStdout(), map[string]any{"items": found.items}), err)
	case len(found.items) == 0:
		cmd.PrintErrln(first.noneFound())
		return nil
	case f.bare:
		found.table = found.table[1:]
	}
	return errors.Join(found.table.Write(cmd.OutOrStdout()), err)
}
