// Package doctor examines a cluster for what would keep allot from working. It
// changes nothing, and gives each finding with its remedy.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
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
	client         kubernetes.Interface
	deployment     *appsv1.Deployment // nil if there is none, or it may not be read
	absent         bool               // no namespace has the Deployment
	awaitsYuniKorn bool               // allot binds nothing until YuniKorn's scheduler has gone
	leading        bool
	system         translate.System // as the Deployment names it
	accepted       *config.Loaded   // nil unless the ConfigMaps load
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
	// The later checks use what "install", "leader", "configuration" and "rivals" find.
	for _, check := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"apis", e.apis}, {"install", e.install}, {"leader", e.leader}, {"configuration", e.configuration},
		{"store", e.store}, {"usage", e.usage}, {"orders", e.orders}, {"run times", e.runs},
		{"rights", e.rights}, {"rivals", e.rivals}, {"admission", e.admission}, {"pods", e.pods},
		{"daemonsets", e.daemonSets}, {"managed", e.managed}, {"windows", e.windows}, {"waits", e.waits},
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
