package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/kube/translate"
)

const yunikorn = "yunikorn"

func (e *exam) rivals(ctx context.Context) error {
	pods, err := e.yuniKornsPods(ctx)
	if err != nil {
		return err
	}
	for _, pod := range pods[:min(len(pods), mostNames)] {
		e.reportYuniKorn(pod)
	}
	leases, err := e.client.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return err
	}
	for _, lease := range leases.Items {
		// It is no error, since the other may have other names, and any tenant can make such a Lease.
		if e.leading && lease.Namespace != e.Namespace && leaderOf(&lease) != "" {
			e.report(Warning, "Stop one of the two, or give them different scheduler names.", "Another allot seems to lead in namespace %s.", lease.Namespace)
		}
	}
	e.otherwiseOK("Neither YuniKorn's scheduler nor a second allot runs.")
	return nil
}

// yuniKornsPods returns those of YuniKorn's scheduler. Any tenant can give a pod its labels,
// so outside allot's namespace a pod counts only if its account may bind pods everywhere.
func (e *exam) yuniKornsPods(ctx context.Context) (pods []*v1.Pod, err error) {
	binding := authorizationv1.ResourceAttributes{Verb: "create", Resource: "pods", Subresource: "binding"}
	mayBind := map[types.NamespacedName]bool{}
	labelled := metav1.ListOptions{
		LabelSelector: "component=" + translate.YuniKornComponent, FieldSelector: "status.phase!=Succeeded,status.phase!=Failed",
	}
	err = e.eachPod(ctx, labelled, func(pod *v1.Pod) error {
		account := types.NamespacedName{Namespace: pod.Namespace, Name: cmp.Or(pod.Spec.ServiceAccountName, "default")}
		if _, asked := mayBind[account]; !asked && pod.Namespace != e.Namespace {
			allowed, err := e.allowed(ctx, account, binding)
			if err != nil {
				return err
			}
			mayBind[account] = allowed
		}
		if pod.Namespace == e.Namespace || mayBind[account] {
			pods = append(pods, pod.DeepCopy())
		}
		return nil
	})
	return pods, err
}

func (e *exam) reportYuniKorn(pod *v1.Pod) {
	stop := fmt.Sprintf("kubectl -n %s scale deployment yunikorn-scheduler --replicas=0", pod.Namespace)
	sameName := slices.Contains(e.SchedulerNames, yunikorn)
	own := pod.Namespace == e.Namespace
	e.awaitsYuniKorn = e.awaitsYuniKorn || sameName && own
	switch {
	case pod.DeletionTimestamp != nil:
		e.report(Warning, fmt.Sprintf("kubectl -n %s wait pod %s --for=delete --timeout=2m", pod.Namespace, pod.Name),
			"YuniKorn's scheduler is shutting down as pod %s/%s.", pod.Namespace, pod.Name)
	case sameName && own:
		e.report(Warning, "To switch: "+stop, "YuniKorn's scheduler runs as pod %s/%s, so allot binds nothing yet.", pod.Namespace, pod.Name)
	case sameName:
		e.report(Error, stop, "YuniKorn's scheduler runs as pod %s/%s, and answers to the same name.", pod.Namespace, pod.Name)
	default:
		e.report(Warning, stop, "YuniKorn's scheduler runs as pod %s/%s. Neither scheduler counts the other's pods in its queues.", pod.Namespace, pod.Name)
	}
}
