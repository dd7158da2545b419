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
	client   kubernetes.Interface
	events   *Events
	log      *slog.Logger
	spared   func([]core.Spared)
	forgives func(*v1.Pod) bool

	// insisting has the victims that are asked for until they go. plans has those
	// of preemptions, which go all or none.
	insisting *chores[eviction]
	plans     *chores[[]eviction]
	made      uint64
	calls     chan struct{} // limits the requests of all plans

	// retracking has the pods that may need their Job's finalizer back, and untracking the UIDs of those that an eviction has in hand.
	retracking *chores[podName]
	untracking sync.Map
}

type eviction struct {
	decision.Victim
	why *reason.Reason
	// forgiven says that the pod's Job is not to count the eviction.
	forgiven  bool
	conflicts int
}

// NewEvictor returns an evictor, which must be Run. Spared is called on any
// goroutine, with all the victims of a plan that stay. The engine must have them
// all before it steps, or it would plan anew as if some were still leaving.
// Forgives is called by Evict, and tells whose Job is not to count the eviction as a failure.
func NewEvictor(client kubernetes.Interface, events *Events, log *slog.Logger, forgives func(*v1.Pod) bool, spared func([]core.Spared)) *Evictor {
	return &Evictor{
		client: client, events: events, log: log, spared: spared, forgives: forgives, retracking: newChores[podName](),
		insisting: newChores[eviction](), plans: newChores[[]eviction](), calls: make(chan struct{}, planCalls),
	}
}

// Evict asks for pods to go. Those of a preemption go all or none, as far as the
// API allows. For others it keeps asking while the cluster refuses.
func (e *Evictor) Evict(evict *decision.Evict) {
	all := make([]eviction, len(evict.Victims))
	for i, victim := range evict.Victims {
		all[i] = eviction{Victim: victim, why: evict.Why, forgiven: e.forgives(translate.Object(victim.Pod))}
	}
	if evict.For != nil {
		e.made++
		e.plans.add(fmt.Sprint(e.made), &all, 0)
		return
	}
	for i := range all {
		e.insisting.add(all[i].Pod.UID, &all[i], 0)
	}
}

// Drop stops asking for a pod that has gone.
func (e *Evictor) Drop(uid string) { e.insisting.Drop(uid) }

// Run evicts until the context ends.
func (e *Evictor) Run(ctx context.Context, log *slog.Logger) {
	var running sync.WaitGroup
	running.Go(func() {
		// A plan is many requests, each with its own time-out.
		e.plans.run(ctx, log, planCalls, func(_ context.Context, plan *[]eviction) error {
			e.preempt(ctx, *plan)
			return nil
		})
	})
	running.Go(func() { e.retracking.run(ctx, log, evictWorkers, e.retrack) })
	e.insisting.run(ctx, log, evictWorkers, e.insist)
	running.Wait()
}

// insist makes one attempt. The dry run spares a pod that a budget protects from being untracked again and again.
func (e *Evictor) insist(ctx context.Context, v *eviction) error {
	if v.forgiven {
		if err := e.evict(ctx, v, true); err != nil {
			return err
		}
	}
	return e.evict(ctx, v, false)
}

// evict makes one attempt. It returns nil if the pod is on its way out, or in a dry run could be.
func (e *Evictor) evict(ctx context.Context, v *eviction, dryRun bool) error {
	switch {
	case translate.Object(v.Pod).DeletionTimestamp != nil:
		return nil
	case v.forgiven && !dryRun && v.conflicts < mostConflicts:
		return e.evictUntracked(ctx, v)
	}
	return e.request(ctx, v, dryRun, "")
}

// request asks for the eviction itself. With a resource version, it holds only for that version of the pod.
func (e *Evictor) request(ctx context.Context, v *eviction, dryRun bool, version string) error {
	pod := translate.Object(v.Pod)
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}}
	if version != "" {
		options.Preconditions.ResourceVersion = &version
	}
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
	metadata := fields{"uid": pod.UID}
	version := options.Preconditions.ResourceVersion
	if version != nil {
		metadata["resourceVersion"] = *version
	}
	targeted, err := patchedPod(ctx, e.client, pod, fields{"metadata": metadata, "status": withCondition(v1.PodCondition{
		Type: v1.DisruptionTarget, Status: v1.ConditionTrue, LastTransitionTime: metav1.Now(),
		Reason: v1.PodReasonPreemptionByScheduler, Message: clip(v.why.String()),
	})}, "status")
	if err != nil {
		return err
	}
	if version != nil {
		options.Preconditions.ResourceVersion = &targeted.ResourceVersion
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
