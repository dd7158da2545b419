package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/show"
	"github.com/allot-scheduler/allot/internal/text"
)

func newWhy() *cobra.Command {
	var (
		f      readerFlags
		output outputFlag
	)
	cmd := &cobra.Command{
		Use:   "why NAME | why pod|app|job|queue NAME",
		Short: "Say why a pod, an application, a workload or a queue waits",
		Long: `Say what blocks waiting pods, with the arithmetic, who holds what they need,
what would let them start, their place in line, and when they are likely to.

A name alone is that of a queue if it begins with root, or else of a pod, an
application or a workload, in that order. In place of job, the kind may be deployment,
statefulset, jobset, trainjob, rayjob, pytorchjob, leaderworkerset or sparkapplication.

If the scheduler cannot be asked about a pod, the answer comes from the pod's
own condition, which needs only the right to get that pod.`,
		Example: `  allot why train-7-worker-0 -n research
  allot why job/nightly
  allot why jobset train
  allot why app spark-etl -o json
  allot why root.research`,
		ValidArgsFunction: f.completeArgs([]string{"pod", "app", "job", "queue"}),
		RunE: plainErrors(func(cmd *cobra.Command, args []string) error {
			guesses, err := f.guess(args)
			if err != nil {
				return err
			}
			why, err := f.askWhy(cmd.Context(), guesses)
			pod := slices.IndexFunc(guesses, func(s subject) bool { return s.kind == "pods" })
			// A scheduler at --server may be another cluster's. If it answers that there is no such pod, this cluster is not asked.
			if err != nil && pod >= 0 && (f.server == "" || !client.IsNotFound(err)) {
				why, err = f.askPod(cmd, guesses[pod], err)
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

// guess returns what the arguments may mean, the likeliest first.
func (f *readerFlags) guess(args []string) ([]subject, error) {
	if len(args) == 1 && args[0] != "" && !strings.Contains(args[0], "/") {
		name := args[0]
		namespace, err := f.namespace()
		guesses := []subject{{"pods", namespace, name}, {"apps", namespace, name}}
		if top, _, _ := strings.Cut(name, "."); strings.EqualFold(top, "root") {
			guesses = slices.Insert(guesses, 0, subject{kind: "queues", name: name})
		}
		return guesses, err
	}
	subjects, err := f.subjects(args, withWorkloads([]string{"pods", "apps", "queues"}))
	if len(args) == 0 || err == nil && len(subjects) > 1 {
		return nil, errors.New("name one pod, application, Job or queue, as in `allot why train-0 -n research` or `allot why job nightly`")
	}
	return subjects, err
}

// askWhy answers for the first of the guesses that exists.
func (f *readerFlags) askWhy(ctx context.Context, guesses []subject) (why v1.Why, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return why, err
	}
	var missing error
	for _, s := range guesses {
		why, err = client.Get[v1.Why](ctx, c, nil, s.route("why")...)
		if !client.IsNotFound(err) {
			return why, err
		}
		missing = cmp.Or(missing, err)
	}
	if len(guesses) > 1 && guesses[0].kind == "pods" {
		missing = fmt.Errorf("%w; nor is there such an application or workload. -n names another namespace", missing)
	}
	return why, missing
}

// askPod stands in for a scheduler that has given no answer.
func (f *readerFlags) askPod(cmd *cobra.Command, s subject, unanswered error) (v1.Why, error) {
	why, err := f.readCondition(cmd.Context(), s)
	switch {
	case err != nil && client.IsNotFound(unanswered):
		return why, unanswered
	case err != nil:
		return why, fmt.Errorf("%w. The pod itself was not read either: %w", unanswered, err)
	case !client.IsNotFound(unanswered):
		cmd.PrintErrln("This is from the pod itself, since the scheduler gave no answer:", text.Safe(unanswered.Error()))
	}
	return why, nil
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
		why.Summary = fmt.Sprintf("Pod %s does not wait: its phase is %s.", pod.Name, phase)
		if pod.Spec.NodeName != "" {
			why.Summary += " It was bound to node " + pod.Spec.NodeName + "."
		}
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
