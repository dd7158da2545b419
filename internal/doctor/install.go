package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ownLabel is on every object of the chart.
const ownLabel = "app.kubernetes.io/name=allot"

func (e *exam) install(ctx context.Context) error {
	defer e.readArguments()
	deployment, err := found(e.client.AppsV1().Deployments(e.Namespace).Get(ctx, name, metav1.GetOptions{}))
	if err != nil {
		return err
	}
	e.deployment = deployment
	if deployment == nil {
		return e.notInstalled(ctx)
	}
	ready := deployment.Status.ReadyReplicas
	wanted := *deployment.Spec.Replicas
	switch {
	case wanted == 0:
		e.report(Warning, e.howToStart(), "Scheduling is stopped: the Deployment has no replicas.")
	case ready < wanted:
		e.report(Warning, fmt.Sprintf("kubectl -n %s describe pods -l %s", e.Namespace, ownLabel),
			"%d of the scheduler's %d replicas are ready.", ready, wanted)
	default:
		e.report(OK, "", "%d of %d replicas are ready in namespace %s.", ready, wanted, e.Namespace)
	}
	return nil
}

func (e *exam) stopped() bool { return e.deployment != nil && *e.deployment.Spec.Replicas == 0 }

func (e *exam) howToStart() string {
	if release := releaseOf(e.deployment); release != "" {
		return e.upgrade(release, "--set scheduler.replicas=2")
	}
	return fmt.Sprintf("kubectl -n %s scale deployment %s --replicas=2", e.Namespace, name)
}

// notInstalled looks for allot in other namespaces, and for what an earlier one has left.
func (e *exam) notInstalled(ctx context.Context) error {
	const missing = "Namespace %s has no Deployment " + name + "."
	elsewhere, err := e.client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return fmt.Errorf("namespace %s has no Deployment %s, so name allot's with --namespace: %w", e.Namespace, name, err)
	}
	if len(elsewhere.Items) > 0 {
		e.report(Warning, "allot doctor --namespace "+elsewhere.Items[0].Namespace, missing, e.Namespace)
		return nil
	}
	e.absent = true
	e.report(Warning, "Install the Helm chart, unless allot runs outside the cluster.", missing, e.Namespace)
	roles, err := e.client.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{LabelSelector: ownLabel})
	if err != nil {
		return err
	}
	if len(roles.Items) > 0 {
		e.report(Warning, `Run the commands under "Removing everything" in docs/install.md.`,
			"An earlier installation has left objects, such as ClusterRole %s. They may make helm install fail.", roles.Items[0].Name)
	}
	return nil
}

// readArguments learns from the Deployment, if there is one, how the scheduler is started.
func (e *exam) readArguments() {
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	names := flags.StringSlice("scheduler-name", []string{name}, "")
	flags.StringSliceVar(&e.system.DaemonSets, "daemonset-namespace", nil, "")
	flags.BoolVar(&e.insecure, "insecure", false, "")
	if e.deployment != nil {
		for _, container := range e.deployment.Spec.Template.Spec.Containers {
			_ = flags.Parse(slices.Concat(container.Command, container.Args)) // With bad ones no replica is ready, which is reported.
		}
	}
	if len(e.SchedulerNames) == 0 {
		e.SchedulerNames = *names
	}
}
