package doctor

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/kube/translate"
)

// daemonSets looks for add-ons that the scheduler takes for a tenant's, and that are left waiting.
func (e *exam) daemonSets(ctx context.Context) error {
	stuck, err := e.overdue(ctx, func(pod *v1.Pod) string {
		ours := slices.Contains(e.SchedulerNames, pod.Spec.SchedulerName)
		if ours && translate.IsDaemon(pod) && !e.system.TrustsDaemonSets(pod.Namespace) {
			return pod.Namespace
		}
		return ""
	})
	if err != nil {
		return err
	}
	for _, group := range stuck[:min(len(stuck), mostNames)] {
		e.report(Warning,
			fmt.Sprintf("Ask allot why. If only administrators can create pods in %s, add it to the chart's scheduler.daemonSetNamespaces.", group.key),
			"DaemonSets in namespace %s count as a tenant's, so they take only borrowed room and enter no exclusive pool. Pods of theirs that wait: %d, such as %s.",
			group.key, group.count, group.example)
	}
	e.reportUnshown(len(stuck), "namespaces")
	e.otherwiseOK("No pod of a tenant's DaemonSet has waited for %s.", e.Patience)
	return nil
}
