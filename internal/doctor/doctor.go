// Package doctor examines a cluster for what would keep allot from working. It
// changes nothing, and gives each finding with its remedy.
package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// name is that of the scheduler's Deployment and Lease.
const name = "allot"

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	OK      Severity = "ok"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Finding is one result of a check. Its message may quote what tenants wrote.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy,omitempty"` // empty only if OK
}

// Options say which allot is meant.
type Options struct {
	Namespace string
	// SchedulerNames are taken from the Deployment if empty.
	SchedulerNames []string
	// Patience is how long a pod may go unnoticed by every scheduler.
	Patience time.Duration
}

// exam is one examination under way.
type exam struct {
	Options
	client     kubernetes.Interface
	deployment *appsv1.Deployment // nil if allot is not installed
	leading    bool
	system     translate.System // as the Deployment names it
	accepted   *config.Loaded   // nil unless the ConfigMaps load
	// The scheduler does without some rights if its API has no sign-in, or its queues turn demand pods off.
	insecure, noDemandPods bool
	check                  string
	findings               []Finding
}

// Examine runs every check. It fails only if the API server does not answer.
func Examine(ctx context.Context, client kubernetes.Interface, options Options) ([]Finding, error) {
	e := &exam{Options: options, client: client, check: "version"}
	if err := e.version(ctx); err != nil {
		return nil, err
	}
	// The later checks use what "install", "leader" and "configuration" find.
	for _, check := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"apis", e.apis}, {"install", e.install}, {"leader", e.leader}, {"configuration", e.configuration},
		{"store", e.store}, {"usage", e.usage}, {"orders", e.orders}, {"run times", e.runs},
		{"rights", e.rights}, {"rivals", e.rivals}, {"admission", e.admission}, {"pods", e.pods},
		{"daemonsets", e.daemonSets},
	} {
		e.check = check.name
		if err := check.run(ctx); err != nil {
			e.report(Warning, "Run allot doctor again, as a user who may read this.", "Not checked: %v", err)
		}
	}
	return e.findings, nil
}

func (e *exam) report(severity Severity, remedy, format string, args ...any) {
	e.findings = append(e.findings, Finding{e.check, severity, fmt.Sprintf(format, args...), remedy})
}

// foundError reports whether the check under way has found an error.
func (e *exam) foundError() bool {
	return slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Check == e.check && f.Severity == Error })
}

// otherwiseOK reports good news, unless the check has found something.
func (e *exam) otherwiseOK(format string, args ...any) {
	if !slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Check == e.check }) {
		e.report(OK, "", format, args...)
	}
}

func (e *exam) install(ctx context.Context) error {
	defer e.readArguments()
	deployment, err := found(e.client.AppsV1().Deployments(e.Namespace).Get(ctx, name, metav1.GetOptions{}))
	if err != nil {
		return err
	}
	e.deployment = deployment
	if deployment != nil {
		ready := deployment.Status.ReadyReplicas
		wanted := *deployment.Spec.Replicas
		if ready < max(wanted, 1) {
			e.report(Warning, fmt.Sprintf("kubectl -n %s describe pods -l app.kubernetes.io/name=allot", e.Namespace),
				"%d of the scheduler's %d replicas are ready.", ready, wanted)
		}
		e.otherwiseOK("%d of %d replicas are ready in namespace %s.", ready, wanted, e.Namespace)
		return nil
	}
	elsewhere, err := e.client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return err
	}
	remedy := "Install the Helm chart, unless allot runs outside the cluster."
	if len(elsewhere.Items) > 0 {
		remedy = "allot doctor --namespace " + elsewhere.Items[0].Namespace
	}
	e.report(Warning, remedy, "Namespace %s has no Deployment %s.", e.Namespace, name)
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
