package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/ptr"
)

const (
	// mostNames limits the report, since any tenant can invent scheduler names.
	mostNames = 20
	// settling is how long a leader is given to take up pods, in case it has only just begun.
	settling = 10 * time.Second
)

// leaderOf returns who has a Lease, or "" if it is nil or was last renewed over a minute ago.
// The minute allows for clocks that differ.
func leaderOf(lease *coordinationv1.Lease) string {
	if lease == nil || lease.Spec.RenewTime == nil || time.Since(lease.Spec.RenewTime.Time) > time.Minute {
		return ""
	}
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}

func (e *exam) leader(ctx context.Context) error {
	lease, err := found(e.client.CoordinationV1().Leases(e.Namespace).Get(ctx, name, metav1.GetOptions{}))
	if err != nil {
		return err
	}
	e.leading = leaderOf(lease) != ""
	switch {
	case e.leading:
		e.report(OK, "", "%s holds the Lease.", leaderOf(lease))
	case e.stopped():
		e.report(Error, e.howToStart(), "No replica holds the Lease, so nothing is scheduled.")
	case e.deployment != nil:
		e.report(Error, fmt.Sprintf("kubectl -n %s logs deployment/%s", e.Namespace, name), "No replica holds the Lease, so nothing is scheduled.")
	default:
		e.report(Warning, "Install the Helm chart, or start allot run.", "Nobody holds the Lease in namespace %s.", e.Namespace)
	}
	return nil
}

func (e *exam) eachPod(ctx context.Context, options metav1.ListOptions, visit func(*v1.Pod) error) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return e.client.CoreV1().Pods("").List(ctx, options)
	})
	return pages.EachListItem(ctx, options, func(object runtime.Object) error { return visit(object.(*v1.Pod)) })
}

// podCount is the pods or workloads that have a key in common.
type podCount struct {
	key, example string
	count        int
}

// overdue counts by a key the pods that have waited past the patience, the most
// first. It leaves out those whose key is empty.
func (e *exam) overdue(ctx context.Context, keyOf func(*v1.Pod) string) ([]podCount, error) {
	counts := map[string]podCount{}
	err := e.eachPod(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=,status.phase=Pending"}, func(pod *v1.Pod) error {
		if pod.DeletionTimestamp != nil || len(pod.Spec.SchedulingGates) > 0 || time.Since(pod.CreationTimestamp.Time) < e.Patience {
			return nil
		}
		if key := keyOf(pod); key != "" {
			counts[key] = podCount{key: key, example: pod.Namespace + "/" + pod.Name, count: counts[key].count + 1}
		}
		return nil
	})
	return slices.SortedFunc(maps.Values(counts), func(a, b podCount) int { return cmp.Or(b.count-a.count, cmp.Compare(a.key, b.key)) }), err
}

func (e *exam) reportUnshown(found int, things string) {
	if more := found - mostNames; more > 0 {
		e.report(Warning, "Deal with those above, and run allot doctor again.", "%d more such %s are not shown.", more, things)
	}
}

func (e *exam) unnoticed(ctx context.Context) ([]podCount, error) {
	return e.overdue(ctx, func(pod *v1.Pod) string {
		if isMarked(pod) {
			return ""
		}
		return pod.Spec.SchedulerName
	})
}

// ours counts the pods that name allot.
func (e *exam) ours(groups []podCount) (count int) {
	for _, group := range groups {
		if slices.Contains(e.SchedulerNames, group.key) {
			count += group.count
		}
	}
	return count
}

// pods looks for those that no scheduler has bound or marked in good time. YuniKorn marks no
// pod that a quota blocks, so after a switch allot finds old ones, and needs a moment for them.
func (e *exam) pods(ctx context.Context) error {
	unnoticed, err := e.unnoticed(ctx)
	if err != nil {
		return err
	}
	before := e.ours(unnoticed)
	if before > 0 && e.leading && !e.awaitsYuniKorn {
		select {
		case <-time.After(settling):
		case <-ctx.Done():
		}
		unnoticed, err = e.unnoticed(ctx)
		if err != nil {
			return err
		}
	}
	for _, group := range unnoticed[:min(len(unnoticed), mostNames)] {
		severity := Warning
		var remedy string
		switch {
		case !slices.Contains(e.SchedulerNames, group.key):
			remedy = "Start that scheduler, add its name to the chart's schedulerNames, or make the pods again with another."
		case e.awaitsYuniKorn:
			remedy = "allot takes them up once YuniKorn's scheduler has gone."
		case e.ours(unnoticed) < before:
			remedy = "allot is catching up with them. Run allot doctor again."
		default:
			severity = Error
			remedy = "That name is allot's: see the findings above, and the scheduler's log."
		}
		e.report(severity, remedy, "No scheduler has answered to the name %.100q. Pods that wait for it: %d, such as %s.",
			group.key, group.count, group.example)
	}
	e.reportUnshown(len(unnoticed), "names")
	e.otherwiseOK("Every pod older than %s has been seen by a scheduler.", e.Patience)
	return nil
}

func isMarked(pod *v1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool {
		// The API server writes this reason itself, and it outlasts the gates.
		return c.Type == v1.PodScheduled && c.Reason != v1.PodReasonSchedulingGated
	})
}
