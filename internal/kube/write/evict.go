package write

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

const evictWorkers = 4

// Evictor evicts pods.
type Evictor struct {
	client kubernetes.Interface
	events *Events
	log    *slog.Logger
	spared func([]core.Spared)

	// insisting has the victims that are asked for until they go. plans has those
	// of preemptions, which go all or none.
	insisting *chores[eviction]
	plans     *chores[decision.Evict]
	made      uint64
	calls     chan struct{} // limits the requests of all plans
}

type eviction struct {
	decision.Victim
	why *reason.Reason
}

// NewEvictor returns an evictor, which must be Run. Spared is called on any
// goroutine, with all the victims of a plan that stay. The engine must have them
// all before it steps, or it would plan anew as if some were still leaving.
func NewEvictor(client kubernetes.Interface, events *Events, log *slog.Logger, spared func([]core.Spared)) *Evictor {
	return &Evictor{
		client: client, events: events, log: log, spared: spared,
		insisting: newChores[eviction](), plans: newChores[decision.Evict](), calls: make(chan struct{}, planCalls),
	}
}

// Evict asks for pods to go. Those of a preemption go all or none, as far as the
// API allows. For others it keeps asking while the cluster refuses.
func (e *Evictor) Evict(evict *decision.Evict) {
	if evict.For != nil {
		e.made++
		e.plans.add(fmt.Sprint(e.made), evict, 0)
		return
	}
	for _, victim := range evict.Victims {
		e.insisting.add(victim.Pod.UID, &eviction{victim, evict.Why}, 0)
	}
}

// Drop stops asking for a pod that has gone.
func (e *Evictor) Drop(uid string) { e.insisting.Drop(uid) }

// Run evicts until the context ends.
func (e *Evictor) Run(ctx context.Context, log *slog.Logger) {
	var running sync.WaitGroup
	running.Go(func() {
		// A plan is many requests, each with its own time-out.
		e.plans.run(ctx, log, planCalls, func(_ context.Context, plan *decision.Evict) error {
			e.preempt(ctx, plan)
			return nil
		})
	})
	e.insisting.run(ctx, log, evictWorkers, func(ctx context.Context, v *eviction) error { return e.evict(ctx, v, false) })
	running.Wait()
}

// evict makes one attempt. It returns nil if the pod is on its way out, or in a dry run could be.
func (e *Evictor) evict(ctx context.Context, v *eviction, dryRun bool) error {
	pod := translate.Object(v.Pod)
	if pod.DeletionTimestamp != nil {
		return nil
	}
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	// client-go would wait out a budget's 429 ten times over, and delay other pods.
	err := e.client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").MaxRetries(0).
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: &options}).
		Do(ctx).Error()
	if v.Force && isFromBudget(err) {
		if dryRun {
			return nil
		}
		err = e.override(ctx, v, options)
	}
	if hasTooManyAnnotations(err) {
		err = e.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
	}
	switch {
	case err == nil && !dryRun:
		e.events.Warn(v.Pod, v.why, "Evicting")
	case err != nil && !e.isGone(ctx, pod, err):
		return fmt.Errorf("evict pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}

// override does what an eviction would, as kube-scheduler does it. The pod keeps its own grace period.
func (e *Evictor) override(ctx context.Context, v *eviction, options metav1.DeleteOptions) error {
	pod := translate.Object(v.Pod)
	if err := patchStatus(ctx, e.client, pod, withCondition(v1.PodCondition{
		Type: v1.DisruptionTarget, Status: v1.ConditionTrue, LastTransitionTime: metav1.Now(),
		Reason: v1.PodReasonPreemptionByScheduler, Message: clip(v.why.String()),
	})); err != nil {
		return err
	}
	return e.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
}

// isGone reports whether a refusal only means that the pod is no more, or that another has its name.
func (e *Evictor) isGone(ctx context.Context, pod *v1.Pod, err error) bool {
	if apierrors.IsConflict(err) || apierrors.IsInvalid(err) {
		var now *v1.Pod
		now, err = e.client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil {
			return now.UID != pod.UID
		}
	}
	return apierrors.IsNotFound(err)
}

// hasTooManyAnnotations reports that a pod cannot be given the condition with which an
// eviction begins. The server lets a Binding take a pod's annotations past their
// limit, and then refuses every update, so a tenant could make a pod that only a deletion ends.
func hasTooManyAnnotations(err error) bool {
	cause, ok := apierrors.StatusCause(err, metav1.CauseTypeTooLong)
	return ok && cause.Field == "metadata.annotations"
}

// isFromBudget reports whether a disruption budget refused an eviction. For a pod
// under two budgets the server gives a 500 that only its text tells from others.
func isFromBudget(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && (apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) ||
		strings.Contains(status.ErrStatus.Message, "more than one PodDisruptionBudget"))
}
