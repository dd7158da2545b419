package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
)

type getFlags struct {
	readerFlags
	output      outputFlag
	watch, bare bool
	// filters are by the name of their flag.
	filters map[string]*string
}

// filter is a flag that narrows the lists of some kinds.
type filter struct {
	flag, parameter, usage string
	kinds                  []string
}

var getFilters = []filter{
	{"queue", "queue", "only in this queue, or below it; the end of its path will do", []string{"apps", "evictions"}},
	{"user", "user", "only this user's applications", []string{"apps"}},
	{"state", "state", "only the applications that are active, waiting, finished, or in a state such as Running", []string{"apps"}},
	{"reason", "reason", "only the applications with a pod that waits for this reason, such as QueueMax", []string{"apps"}},
	{"pool", "pool", "only in this pool", []string{"apps", "nodes", "users", "reservations", "evictions"}},
	{"search", "search", "only those with this text in a name; evictions go by pod, application and node", []string{"queues", "apps", "nodes", "users", "evictions"}},
	{"free", "free", "only the nodes with so much free, as in vcore=4,nvidia.com/gpu=1", []string{"nodes"}},
	{"most-free", "mostFree", "list first the nodes with most of this resource free", []string{"nodes"}},
}

// chosenFilters returns the parameters for a subject.
func (f *getFlags) chosenFilters(s subject) (map[string]string, error) {
	kind := s.kind
	if workloadKinds[kind] != "" {
		kind = "apps"
	}
	chosen := map[string]string{}
	for _, one := range getFilters {
		value := *f.filters[one.flag]
		if value != "" && (s.name != "" || !slices.Contains(one.kinds, kind)) {
			return nil, fmt.Errorf("--%s filters a list of %s, and nothing else", one.flag, strings.Join(one.kinds, " or "))
		}
		chosen[one.parameter] = value
	}
	return chosen, nil
}

func newGet() *cobra.Command {
	f := getFlags{filters: map[string]*string{}}
	cmd := &cobra.Command{
		Use:   "get queues|apps|nodes|users|reservations|evictions|job [NAME...]",
		Short: "List queues, applications, nodes, users, reservations or evictions",
		Long: `List what the scheduler knows. A kind of workload, such as job, deployment, jobset
or sparkapplication, lists the applications of those workloads.`,
		Example: `  allot get queues
  allot get apps -A --state waiting -o wide
  allot get apps -n research --watch
  allot get queue root.research -o yaml
  allot get job nightly
  allot get reservations -o wide
  allot get evictions -A --search gpu-03
  allot get nodes --free nvidia.com/gpu=1
  allot get nodes --server http://127.0.0.1:9080`,
		ValidArgsFunction: f.completeArgs(slices.Concat(listedKinds, namelessKinds)),
		RunE:              plainErrors(f.run),
	}
	f.register(cmd)
	f.registerAllNamespaces(cmd)
	f.output.register(cmd, "json", "yaml", "wide")
	flags := cmd.Flags()
	flags.BoolVarP(&f.watch, "watch", "w", false, "after the list, print each item again when it changes")
	flags.BoolVar(&f.bare, "no-headers", false, "leave out the titles")
	for _, one := range getFilters {
		f.filters[one.flag] = flags.String(one.flag, "", one.usage)
	}
	completeFlag(cmd, "queue", f.offer(subject{kind: "queues"}, nameOf))
	completeFlag(cmd, "user", f.offer(subject{kind: "users"}, nameOf))
	completeFlag(cmd, "state", func(context.Context, string) []string { return v1.ApplicationFilters })
	return cmd
}

func (f *getFlags) run(cmd *cobra.Command, args []string) error {
	subjects, err := f.subjects(args, withWorkloads(listedKinds, namelessKinds))
	if err != nil {
		return err
	}
	first := subjects[0]
	if slices.Contains(namelessKinds, first.kind) && first.name != "" {
		return fmt.Errorf("%s have no names; `allot get %[1]s` lists them all", first.kind)
	}
	filters, err := f.chosenFilters(first)
	if err != nil {
		return err
	}
	q := query{subjects, filters, f.output.format == "wide"}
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
	case f.output.structured() && first.name != "" && len(subjects) == 1 && len(found.items) == 1:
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
