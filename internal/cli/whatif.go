package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/snapshot"
	"github.com/allot-scheduler/allot/internal/whatif"
)

type whatifFlags struct {
	cluster                   clusterFlags
	question                  whatif.Question
	snapshot, current, output string
	addNodes, submit          []string
}

func newWhatif() *cobra.Command {
	var f whatifFlags
	cmd := &cobra.Command{
		Use:   "whatif [NEW.yaml]",
		Short: "Preview a change to the queues, the nodes or the work",
		Long: `Whatif runs the scheduler on a copy of the cluster, with a change and without,
and shows the difference: pods that would start or be evicted, applications that
would be refused or placed elsewhere, and effective capacities.

It only lists, and writes nothing to the cluster, so it works before allot is
installed. NEW.yaml is a queues.yaml, or a ConfigMap manifest or the Helm values
that hold one.`,
		Example: `  allot whatif new.yaml
  allot whatif new.yaml --scheduler-name yunikorn --restart
  allot whatif --add-nodes 4xcpu=32,memory=128Gi --submit job.yaml
  allot whatif --remove-node node-7 --snapshot cluster.json.gz -o json`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	registerSnapshotSource(cmd, &f.cluster)
	flags := cmd.Flags()
	q := &f.question
	daemonSetNamespacesFlag(cmd, &q.DaemonSetNamespaces)
	flags.StringArrayVar(&f.addNodes, "add-nodes", nil, "`nodes` to add: 4xcpu=32,memory=128Gi,gpu=8:zone=a, 4xNODE for copies of a node, 4 for copies of the commonest, or a file of Nodes; may be repeated")
	flags.StringSliceVar(&q.RemoveNodes, "remove-node", nil, "`name` of a node to remove with its pods; may be repeated")
	flags.StringArrayVar(&f.submit, "submit", nil, "`file` of Pods or Jobs to submit; may be repeated")
	flags.StringVar(&f.snapshot, "snapshot", "", "`file` from allot snapshot, to read instead of the cluster")
	flags.StringVar(&f.current, "current", "", "`file` with the queues to compare with (default the cluster's)")
	flags.BoolVar(&q.Restart, "restart", false, "preview a start of the scheduler under NEW.yaml, not a reload")
	flags.DurationVar(&q.Horizon, "horizon", 0, "how far to look ahead (default a minute past the longest delay of preemption)")
	choiceFlag(cmd, &f.output, "output", "o", "how to print", "text", "json")
	flags.StringSliceVar(&q.SchedulerNames, "scheduler-name", []string{"allot"}, "spec.schedulerName of the pods to schedule; may be repeated")
	choiceFlag(cmd, &q.Grouping, "group-pods-by", "", "as for allot run", translate.ByController, translate.ByNamespace, translate.ByPod)
	flags.StringVar(&q.LDAPDir, "ldap-dir", "/run/secrets/ldap", "folder with the settings of the LDAP resolver")
	return cmd
}

func (f *whatifFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(args); err != nil {
		return err
	}
	if err := f.readChange(cmd, args); err != nil {
		return err
	}
	var s *snapshot.Snapshot
	var err error
	if f.snapshot == "" {
		s, err = takeSnapshot(cmd, &f.cluster)
	} else {
		s, err = readWhatifFile(cmd, f.snapshot, snapshot.Read)
	}
	if err != nil {
		return err
	}
	report, err := whatif.Ask(cmd.Context(), s, f.question)
	switch {
	case errors.Is(err, whatif.ErrCurrent):
		return fmt.Errorf("%w\nThe store has no last good one that could be used. If a running scheduler has one, give that with --current FILE", err)
	case err != nil:
		return err
	case f.output == "text":
		return report.WriteText(cmd.OutOrStdout())
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

func (f *whatifFlags) check(args []string) error {
	q := &f.question
	files := slices.Concat(args, f.addNodes, f.submit, []string{f.snapshot, f.current})
	switch {
	case len(q.SchedulerNames) == 0:
		return errors.New("--scheduler-name is empty")
	case q.Horizon < 0 || q.Horizon > whatif.MaxHorizon:
		return fmt.Errorf("--horizon is %v; use up to %v", q.Horizon, whatif.MaxHorizon)
	case len(slices.DeleteFunc(files, func(path string) bool { return path != "-" })) > 1:
		return errors.New("only one file can be -, for standard input")
	}
	return nil
}

// readChange reads the files, so that a mistake in one is found before the cluster is listed.
func (f *whatifFlags) readChange(cmd *cobra.Command, args []string) (err error) {
	q := &f.question
	if len(args) > 0 {
		q.Next, err = loadWhatifQueues(cmd, args[0])
		if err != nil {
			return err
		}
	}
	if f.current != "" {
		q.Current, err = loadWhatifQueues(cmd, f.current)
		if err != nil {
			return err
		}
	}
	for _, value := range f.addNodes {
		nodes, err := readAddedNodes(cmd, value)
		if err != nil {
			return fmt.Errorf("--add-nodes %w", err)
		}
		q.AddNodes = append(q.AddNodes, nodes...)
	}
	for _, path := range f.submit {
		objects, err := readWhatifFile(cmd, path, whatif.ReadManifests)
		if err != nil {
			return fmt.Errorf("--submit %w", err)
		}
		q.Submit = append(q.Submit, objects...)
	}
	return nil
}

func loadWhatifQueues(cmd *cobra.Command, path string) (*queue.Config, error) {
	loaded, err := loadConfigFile(cmd, path, cmd.ErrOrStderr())
	if err != nil {
		return nil, err
	}
	return loaded.Config, nil
}

func readAddedNodes(cmd *cobra.Command, value string) ([]whatif.Nodes, error) {
	if _, err := os.Stat(value); err != nil && value != "-" {
		nodes, err := whatif.ParseNodes(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", value, err)
		}
		return []whatif.Nodes{nodes}, nil
	}
	return readWhatifFile(cmd, value, func(r io.Reader) ([]whatif.Nodes, error) {
		objects, err := whatif.ReadManifests(r)
		if err != nil {
			return nil, err
		}
		return whatif.NodesOf(objects)
	})
}

// readWhatifFile reads a file, or standard input if path is "-", and names it in an error.
func readWhatifFile[T any](cmd *cobra.Command, path string, read func(io.Reader) (T, error)) (value T, err error) {
	in := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return value, err
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	value, err = read(in)
	if err != nil {
		err = fmt.Errorf("%s: %w", fileName(path), err)
	}
	return value, err
}
