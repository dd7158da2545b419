package translate

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/allot-scheduler/allot/internal/core/evict"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

const (
	allowPreemptionKey = yunikorn + "allow-preemption"
	evictableKey       = "allot.dev/evictable"
)

func isUnevictable(pod *v1.Pod) (bool, error) {
	text, ok := pod.Annotations[evictableKey]
	if !ok {
		return false, nil
	}
	evictable, err := readBool(evictableKey, text)
	return err == nil && !evictable, err
}

// mostDisrupted is how many evictions a budget may have under way before the API server refuses more.
const mostDisrupted = 2000

// Budget returns a disruption budget as the eviction API would apply it.
func Budget(object *policyv1.PodDisruptionBudget) *evict.DisruptionBudget {
	status := &object.Status
	budget := &evict.DisruptionBudget{Namespace: object.Namespace, Name: object.Name}
	if status.ObservedGeneration >= object.Generation && len(status.DisruptedPods) <= mostDisrupted {
		budget.Allowed = max(0, int(status.DisruptionsAllowed))
	}
	// No selector selects no pod, and an empty one all.
	selector, err := metav1.LabelSelectorAsSelector(object.Spec.Selector)
	if err != nil {
		selector = labels.Nothing()
	}
	policy := object.Spec.UnhealthyPodEvictionPolicy
	unreadyIsFree := policy != nil && *policy == policyv1.AlwaysAllow || status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy
	budget.Covers = func(spec *ledger.PodSpec) bool {
		pod := Object(spec)
		if spec.StandIn || pod.Status.Phase == v1.PodPending || pod.DeletionTimestamp != nil || !selector.Matches(labels.Set(pod.Labels)) {
			return false
		}
		_, paidFor := status.DisruptedPods[pod.Name]
		return !paidFor && (!unreadyIsFree || isReady(pod))
	}
	return budget
}

func isReady(pod *v1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c v1.PodCondition) bool { return c.Type == v1.PodReady && c.Status == v1.ConditionTrue })
}
