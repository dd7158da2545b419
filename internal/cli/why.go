package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/show"
)

func newWhy() *cobra.Command {
	var (
		f      readerFlags
		output outputFlag
	)
	cmd := &cobra.Command{
		Use:   "why POD | why pod|app|job|queue NAME",
		Short: "Say why a pod, an application, a Job or a queue waits",
		Long: `Say what blocks waiting pods, with the arithmetic, who holds what they need,
what would let them start, and when, if a start is promised.

If the scheduler cannot be asked about a pod, the answer comes from the pod's
own condition, which needs only the right to get that pod.`,
		Example: `  allot why train-7-worker-0 -n research
  allot why job/nightly
  allot why app spark-etl -o json
  allot why queue root.research`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: f.complete([]string{"pod", "app", "job", "queue"}),
		RunE: plainErrors(func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && !strings.Contains(args[0], "/") {
				args = []string{"pod", args[0]}
			}
			s, err := readSubject(args, []string{"pods", "apps", "jobs", "queues"})
			if err != nil {
				return err
			}
			if s.name == "" {
				return fmt.Errorf("give the name of one of the %s", s.kind)
			}
			if s.namespace, err = f.namespace(); err != nil {
				return err
			}
			why, err := f.askWhy(cmd.Context(), s)
			if unasked := err; err != nil && s.kind == "pods" && f.server == "" {
				if why, err = f.readCondition(cmd.Context(), s); err == nil {
					cmd.PrintErrln("This is from the pod itself, since the scheduler gave no answer:", show.Plain(unasked.Error()))
				}
			}
			if err != nil {
				return err
			}
			if output.structured() {
				return output.encode(cmd.OutOrStdout(), why)
			}
			return show.Why(why).Write(cmd.OutOrStdout())
		}),
	}
	f.register(cmd)
	output.register(cmd, "json", "yaml")
	return cmd
}

func (f *readerFlags) askWhy(ctx context.Context, s subject) (v1.Why, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return v1.Why{}, err
	}
	return client.Get[v1.Why](ctx, c, nil, s.route("why")...)
}

// readCondition answers from what the scheduler last wrote on the pod.
func (f *readerFlags) readCondition(ctx context.Context, s subject) (v1.Why, error) {
	why := v1.Why{Blocks: []v1.Block{}}
	config, err := f.kubeConfig()
	if err != nil {
		return why, err
	}
	config.Timeout = 30 * time.Second
	kube, err := kubernetes.NewForConfig(config)
	if err != nil {
		return why, err
	}
	pod, err := kube.CoreV1().Pods(s.namespace).Get(ctx, s.name, metav1.GetOptions{})
	if err != nil {
		return why, fmt.Errorf("in namespace %s: %w", s.namespace, err)
	}
	if phase := pod.Status.Phase; pod.Spec.NodeName != "" || phase == corev1.PodFailed {
		why.Summary = fmt.Sprintf("Pod %s waits for no scheduler: its phase is %s, and its node %s.", pod.Name, phase, cmp.Or(pod.Spec.NodeName, "none"))
		return why, nil
	}
	why.WaitingPods = 1
	why.Summary = fmt.Sprintf("Pod %s waits for the scheduler %q, which has given no reason yet.", pod.Name, pod.Spec.SchedulerName)
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			why.Summary = fmt.Sprintf("Pod %s waits. %s", pod.Name, condition.Message)
			why.Blocks = []v1.Block{{Pods: 1, Holders: []v1.Holder{}, Reason: v1.Reason{Kind: condition.Reason, Message: condition.Message}}}
		}
	}
	return why, nil
}
