package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/resource"
)

func newConfigShow() *cobra.Command {
	var cluster clusterFlags
	var sizes []string
	cmd := &cobra.Command{
		Use:   "show FILE",
		Short: "Print what each queue is guaranteed and may use",
		Long: `Show prints the tree with each queue's guarantee and max in each pool, as
configured and as the scheduler works them out, with its templates, and says
where guarantees have shrunk to fit. The settings of preemption and reservation,
the budgets and the windows follow. FILE is a queues.yaml, a ConfigMap manifest
or the Helm values that hold one, or - for standard input.

The cluster is the one that --cluster describes, or else the live one, whose
nodes are listed.`,
		Example: `  allot config show queues.yaml
  allot config show queues.yaml --cluster vcore=400,memory=1600Gi --cluster gpu:vcore=64,nvidia.com/gpu=16`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := loadConfigFile(cmd, args[0], cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("cluster") {
				return showDescribed(cmd.OutOrStdout(), loaded.Config, sizes)
			}
			connection, _, err := cluster.connect()
			if err != nil {
				return fmt.Errorf("without --cluster vcore=...,memory=... the live cluster is read: %w", err)
			}
			return showLive(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr(), loaded.Config, connection)
		},
	}
	cmd.Flags().StringArrayVar(&sizes, "cluster", nil, "`size` of the default pool as vcore=400,memory=1600Gi, or of another as gpu:vcore=64; repeat for each pool")
	cluster.registerCluster(cmd)
	return cmd
}

// showDescribed shows a cluster that has one node for each pool with a size.
func showDescribed(out io.Writer, config *queue.Config, sizes []string) error {
	// Selectors may overlap, so each pool gets one that only its own node matches.
	const poolLabel = "pool"
	described := *config
	pools := []string{queue.DefaultPool}
	described.Pools = slices.Clone(config.Pools)
	for i, pool := range described.Pools {
		described.Pools[i].Selector = map[string]string{poolLabel: pool.Name}
		pools = append(pools, pool.Name)
	}
	var nodes []*node.Spec
	for _, size := range sizes {
		pool, capacity, err := parsePoolSize(size)
		switch {
		case err != nil:
			return fmt.Errorf("--cluster %q: %w", size, err)
		case !slices.Contains(pools, pool):
			return fmt.Errorf("--cluster %q: there is no pool %q; the file has %s", size, pool, strings.Join(pools, ", "))
		case slices.ContainsFunc(nodes, func(n *node.Spec) bool { return n.Name == pool }):
			return fmt.Errorf("--cluster %q: the pool %s has a size already; list all its resources in one flag", size, pool)
		}
		nodes = append(nodes, &node.Spec{Name: pool, Capacity: capacity, Labels: map[string]string{poolLabel: pool}})
	}
	return writeCapacities(out, config, effectiveQueues(&described, nodes), func(string) bool { return true })
}

// parsePoolSize reads "[pool:]resource=quantity,...".
func parsePoolSize(text string) (string, resource.List, error) {
	pool := queue.DefaultPool
	first, _, _ := strings.Cut(text, "=")
	if at := strings.LastIndex(first, ":"); at >= 0 {
		pool = text[:at]
		text = text[at+1:]
	}
	amounts := map[string]int64{}
	for item := range strings.SplitSeq(text, ",") {
		name, quantity, ok := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		if !ok || name == "" {
			return "", nil, fmt.Errorf("%q is not a resource with a quantity, such as vcore=400 or memory=1600Gi", item)
		}
		if name == string(v1.ResourceCPU) || name == "vcores" {
			name = resource.VCoreName
		}
		if _, repeated := amounts[name]; repeated {
			return "", nil, fmt.Errorf("%s is given twice", name)
		}
		var err error
		amounts[name], err = resource.Parse(name, quantity)
		if err != nil {
			return "", nil, err
		}
	}
	return pool, resource.ListOf(amounts), nil
}

func showLive(ctx context.Context, out, report io.Writer, config *queue.Config, connection *rest.Config) error {
	nodes, err := listNodeSpecs(ctx, connection)
	if err != nil {
		return fmt.Errorf("list the nodes of %s: %w", connection.Host, err)
	}
	warnOfContestedNodes(report, config.Pools, nodes)
	return writeCapacities(out, config, effectiveQueues(config, nodes), resource.Notable)
}

func listNodeSpecs(ctx context.Context, connection *rest.Config) ([]*node.Spec, error) {
	client, err := corev1.NewForConfig(connection)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.Nodes().List(ctx, options)
	})
	var nodes []*node.Spec
	err = pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		if object, ok := item.(*v1.Node); ok {
			nodes = append(nodes, translate.Node(object))
		}
		return nil
	})
	return nodes, err
}

// warnOfContestedNodes writes one line for each set of pools that select the same nodes.
func warnOfContestedNodes(report io.Writer, pools []queue.PoolSpec, nodes []*node.Spec) {
	contested := map[string][]string{}
	for _, n := range nodes {
		var selecting []string
		for _, pool := range pools {
			if pool.Selects(n.Labels) {
				selecting = append(selecting, pool.Name)
			}
		}
		if len(selecting) > 1 {
			key := strings.Join(selecting, " and ")
			contested[key] = append(contested[key], n.Name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(contested)) {
		which := "the node " + contested[key][0]
		if more := len(contested[key]) - 1; more > 0 {
			which += fmt.Sprintf(" and %d more", more)
		}
		_, _ = fmt.Fprintf(report, "warning: the pools %s select %s; such a node goes to the first\n", key, which)
	}
}

// effectiveQueues has the scheduler's own engine work out the capacities.
func effectiveQueues(config *queue.Config, nodes []*node.Spec) *inspect.Queue {
	engine := core.New(config, place.Anywhere{})
	for _, n := range nodes {
		engine.Apply(time.Time{}, core.NodeSet{Node: n})
	}
	engine.Step(time.Time{}, 0)
	return engine.Inspect().Tree().Root()
}
