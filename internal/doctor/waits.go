package doctor

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/reason"
)

// idleWaits are the reasons for which pods wait though nodes may be idle, which looks like a fault of the scheduler.
var idleWaits = map[reason.Kind]struct {
	severity   Severity
	what, then string
}{
	reason.OverBudget:   {Warning, "a budget to be renewed", "allot budgets shows which is spent. Raise it in queues.yaml if they should start."},
	reason.SetAside:     {OK, "a window to end (see allot windows)", ""},
	reason.RoomReserved: {OK, "a job that room is reserved for (see allot get reservations)", ""},
}

func (e *exam) waits(ctx context.Context) error {
	groups, err := e.overdue(ctx, func(pod *v1.Pod) string {
		cause := reasonOf(pod)
		if _, idle := idleWaits[reason.Kind(cause)]; idle && slices.Contains(e.SchedulerNames, pod.Spec.SchedulerName) {
			return cause
		}
		return ""
	})
	if err != nil {
		return err
	}
	for _, group := range groups {
		wait := idleWaits[reason.Kind(group.key)]
		e.report(wait.severity, wait.then, "Pods that wait for %s: %d, such as %s.", wait.what, group.count, group.example)
	}
	e.otherwiseOK("No pod has waited for %s on a budget, a window or a reservation.", e.Patience)
	return nil
}

func reasonOf(pod *v1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == v1.PodScheduled {
			return condition.Reason
		}
	}
	return ""
}
