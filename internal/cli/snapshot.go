package cli

import (
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/allot-scheduler/allot/internal/snapshot"
)

func newSnapshot() *cobra.Command {
	var cluster clusterFlags
	cmd := &cobra.Command{
		Use:   "snapshot [FILE]",
		Short: "Save what the scheduler reads of a cluster",
		Long: `Snapshot saves what allot whatif needs: the queues, and of pods, nodes, volumes
and devices the fields that scheduling reads. It holds no environment variable,
command, argument, image or secret. It does hold names, labels and users.

It only lists, and writes nothing to the cluster. The snapshot goes to FILE,
gzipped if that ends in .gz, or else to standard output.`,
		Example: `  allot snapshot cluster.json.gz
  allot whatif new.yaml --snapshot cluster.json.gz`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := takeSnapshot(cmd, &cluster)
			if err != nil {
				return err
			}
			if len(args) == 0 || args[0] == "-" {
				err = s.Write(cmd.OutOrStdout())
			} else {
				err = saveSnapshot(s, args[0])
			}
			if err != nil {
				return err
			}
			queues := "no queues, since no ConfigMap in namespace " + s.Queues.Namespace + " has any"
			if s.Queues.Refused != "" {
				queues = "the last good queues, since ConfigMap " + s.Queues.Namespace + "/" + s.Queues.Refused + " is refused"
			} else if s.Queues.ConfigMap != "" {
				queues = "the queues of ConfigMap " + s.Queues.Namespace + "/" + s.Queues.ConfigMap
			}
			cmd.PrintErrf("Saved %s, %s and %s.\n", counted(s.Count("Node"), "node"), counted(s.Count("Pod"), "pod"), queues)
			for _, gap := range s.Gaps() {
				cmd.PrintErrln("warning:", gap)
			}
			return nil
		},
	}
	registerSnapshotSource(cmd, &cluster)
	return cmd
}

func registerSnapshotSource(cmd *cobra.Command, cluster *clusterFlags) {
	cluster.register(cmd)
	cmd.Flags().Lookup("namespace").Usage = "namespace of the scheduler's ConfigMaps (default $ALLOT_NAMESPACE, $NAMESPACE, or the one that has queues)"
}

func takeSnapshot(cmd *cobra.Command, cluster *clusterFlags) (*snapshot.Snapshot, error) {
	connection, namespace, err := cluster.connect()
	if err != nil {
		return nil, err
	}
	if cluster.named() == "" {
		namespace, err = findQueues(cmd, connection, namespace)
		if err != nil {
			return nil, err
		}
	}
	s, err := snapshot.Take(cmd.Context(), connection, namespace)
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("%w\nIt takes the right to list pods, nodes and namespaces, and the ConfigMaps in the scheduler's --namespace", err)
	} else if err != nil {
		return nil, fmt.Errorf("read the cluster at %s: %w", connection.Host, err)
	}
	return s, nil
}

// findQueues returns the context's namespace, unless the queues are in another.
func findQueues(cmd *cobra.Command, connection *rest.Config, namespace string) (string, error) {
	homes, err := snapshot.Homes(cmd.Context(), connection)
	switch {
	case err != nil:
		return "", fmt.Errorf("read the cluster at %s: %w", connection.Host, err)
	case len(homes) == 0 || slices.Contains(homes, namespace):
		return namespace, nil
	case len(homes) > 1:
		return "", fmt.Errorf("the namespaces %s each have queues; name the scheduler's with --namespace", strings.Join(homes, ", "))
	}
	cmd.PrintErrf("Reading the queues in namespace %s.\n", homes[0])
	return homes[0], nil
}

func saveSnapshot(s *snapshot.Snapshot, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if !strings.HasSuffix(path, ".gz") {
		return errors.Join(s.Write(file), file.Close())
	}
	zipped := gzip.NewWriter(file)
	return errors.Join(s.Write(zipped), zipped.Close(), file.Close())
}
