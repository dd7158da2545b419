package mockcluster

import (
	"errors"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"
)

// evict serves pods/eviction. As on the real server, the budget is spent before the preconditions are checked.
func (w write) evict(eviction *policyv1.Eviction) error {
	if err := w.checkKey(eviction); err != nil {
		return err
	}
	options := ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})
	w.dryRun = w.dryRun || len(options.DryRun) > 0
	if err := w.enforcePolicies(admissionv1.Create, eviction, nil); err != nil {
		return err
	}
	before, err := w.kind.find(w.key)
	if err != nil {
		return err
	}
	if !before.terminating && before.phase != v1.PodPending && !finished(before.phase) {
		if err := w.spendBudget(w.kind.decode(before).(*v1.Pod)); err != nil {
			return err
		}
	}
	if _, err := w.findToDelete(options); err != nil || w.dryRun {
		return err
	}
	changed := false
	marked := w.withStatus(before, nil, func(status *v1.PodStatus) {
		changed = podutil.UpdatePodCondition(status, &v1.PodCondition{
			Type: v1.DisruptionTarget, Status: v1.ConditionTrue, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
		})
	})
	if changed {
		w.commit(w.kind.table, before, marked)
		before = marked
	}
	_, err = w.terminate(before, w.kind.decode(before), options.GracePeriodSeconds)
	return err
}

func (w write) spendBudget(pod *v1.Pod) error {
	var before *record
	var budget *policyv1.PodDisruptionBudget
	for _, r := range w.budgets.table.list(selector{namespace: pod.Namespace}) {
		candidate := w.budgets.decode(r).(*policyv1.PodDisruptionBudget)
		if !selects(candidate.Spec.Selector, pod.Labels) {
			continue
		}
		if budget != nil {
			return failure(http.StatusInternalServerError, "",
				"This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.")
		}
		before = r
		budget = candidate
	}
	if budget == nil || !podutil.IsPodReady(pod) && sparesUnhealthy(budget) {
		return nil
	}
	status := &budget.Status
	switch {
	case status.ObservedGeneration < budget.Generation:
		return budgetRefusal(10, fmt.Sprintf("The disruption budget %s is still being processed by the server.", budget.Name))
	case status.DisruptionsAllowed < 0:
		return apierrors.NewForbidden(w.budgets.gr(), budget.Name, errors.New("pdb disruptions allowed is negative"))
	case status.DisruptionsAllowed == 0:
		return budgetRefusal(0, fmt.Sprintf("The disruption budget %s needs %d healthy pods and has %d currently",
			budget.Name, status.DesiredHealthy, status.CurrentHealthy))
	}
	status.DisruptionsAllowed--
	if status.DisruptedPods == nil {
		status.DisruptedPods = map[string]metav1.Time{}
	}
	status.DisruptedPods[pod.Name] = now()
	w.kind = w.budgets
	w.key = before.key
	_, err := w.save(before, budget)
	return err
}

// sparesUnhealthy reports whether a pod that is not ready can go at no cost to the budget.
func sparesUnhealthy(budget *policyv1.PodDisruptionBudget) bool {
	return ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		budget.Status.DesiredHealthy > 0 && budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy
}

func budgetRefusal(retryAfterSeconds int, cause string) error {
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfterSeconds)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: cause}}
	return err
}
