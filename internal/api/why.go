package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/view"
)

const mostBlocks = 10

// waiters are pods with one reason, which is nil if they have not been told one.
type waiters struct {
	why     *reason.Reason
	pods    int
	example *ledger.PodSpec
}

func (c *call) whyPod() (any, error) {
	namespace := c.PathValue("namespace")
	name := c.PathValue("name")
	if err := c.DemandNamespace(namespace); err != nil {
		return nil, err
	}
	object, pod, err := c.Views.Pod(c.Context(), namespace, name)
	switch {
	case err != nil:
		return nil, err
	case object == nil:
		return nil, route.Fail(http.StatusNotFound, "there is no pod %.300q in namespace %.100q, or it has finished", name, namespace)
	case pod != nil && pod.Waits():
		answer, err := c.explain("Pod "+name, waitersOf([]inspect.Pod{*pod}))
		answer.Summary = "Pod " + name + " waits."
		answer.Forecast = c.forecastFor([]inspect.Pod{*pod})
		if pod.Reason == nil {
			answer.Summary = "Pod " + name + " waits for its turn. Nothing has been found to block it."
		}
		return answer, err
	}
	return v1.Why{Summary: "Pod " + name + " " + standing(object, pod) + ".", Blocks: []v1.Block{}}, nil
}

// standing says where a pod is that does not wait in a queue.
func standing(object *corev1.Pod, pod *inspect.Pod) string {
	switch {
	case object.DeletionTimestamp != nil:
		return "is being deleted"
	case pod != nil && pod.State == ledger.Binding:
		return "is being bound to node " + pod.Node
	case pod != nil && pod.State == ledger.Leaving:
		return "is being evicted from node " + pod.Node
	case pod != nil && pod.Nominated():
		return "is to be bound by " + object.Spec.SchedulerName + ", which has nominated node " + pod.Node + ". Room is kept for it there"
	case pod != nil && pod.Unevictable:
		return "does not wait: it is bound to node " + pod.Node + ", and is unevictable"
	case pod != nil:
		return "does not wait: it is bound to node " + pod.Node
	case len(object.Spec.SchedulingGates) > 0:
		gates := convert(object.Spec.SchedulingGates, func(g corev1.PodSchedulingGate) string { return g.Name })
		return "is not scheduled until its scheduling gates are removed: " + strings.Join(gates, ", ")
	}
	return "is in no queue of this scheduler. Its schedulerName is " + object.Spec.SchedulerName
}

func waitersOf(pods []inspect.Pod) (all []waiters) {
	for _, p := range pods {
		if p.Waits() {
			all = append(all, waiters{p.Reason, p.Count(), p.Spec})
		}
	}
	return all
}

func (c *call) whyApplication() (any, error) {
	app, err := c.findApplication()
	if err != nil {
		return nil, err
	}
	if !app.Finished.IsZero() {
		return v1.Why{Summary: fmt.Sprintf("Application %s has ended as %s.", app.ID, app.Phase), Blocks: []v1.Block{}}, nil
	}
	pods, err := c.Views.PodsOf(c.Context(), app)
	if err != nil {
		return nil, err
	}
	return c.explainPods("Application "+app.ID, pods)
}

func (c *call) whyController() (any, error) {
	namespace := c.PathValue("namespace")
	kind := c.PathValue("kind")
	name := c.PathValue("name")
	pods, err := c.podsInNamespace()
	if err != nil {
		return nil, err
	}
	pods = keep(pods, func(p inspect.Pod) bool {
		itsKind, itsName := view.ControllerOf(p.Spec)
		object, isPod := p.Spec.Ref.(*corev1.Pod)
		return itsName == name && strings.EqualFold(itsKind, kind) || isPod && workload.Has(kind, name, object, p.Application)
	})
	if len(pods) == 0 {
		return nil, route.Fail(http.StatusNotFound, "%.100s %.300q in namespace %.100q has no unfinished pod in this scheduler", kind, name, namespace)
	}
	return c.explainPods(kind+" "+name, pods)
}

// explainPods is explain for the pods of one workload, which may not exist yet.
func (c *call) explainPods(subject string, pods []inspect.Pod) (v1.Why, error) {
	answer, err := c.explain(subject, waitersOf(pods))
	answer.Forecast = c.forecastFor(pods)
	if len(pods) == 1 && pods[0].Unmade > 0 {
		answer.Summary = fmt.Sprintf("%s waits without pods, and will make %d when there is room for all.", subject, pods[0].Unmade)
	}
	return answer, err
}

func (c *call) whyQueue() (any, error) {
	_, q, err := c.findQueue(c.PathValue("path"))
	if err != nil {
		return nil, err
	}
	visible, _, err := c.VisibleApplications()
	if err != nil {
		return nil, err
	}
	var all []waiters
	for _, app := range slices.Backward(visible.All) {
		if app.Waiter != nil && view.Within(app.Queue, q.Path) {
			all = append(all, waiters{app.Reason, max(app.Waiting, 1), app.Waiter})
		}
	}
	subject := "Queue " + q.Path
	if !c.SeesAll() {
		subject += ", in the namespaces that you may see,"
	}
	return c.explain(subject, all)
}

// gather merges the waiters that one thing stops, and puts the most first.
func gather(all []waiters) (merged []waiters, total, untold int) {
	type cause struct {
		kind                                   reason.Kind
		queue, subject, pool, resource, detail string
		request                                string
	}
	indexOf := map[cause]int{}
	known := map[*reason.Reason]int{}
	for _, w := range all {
		total += w.pods
		if w.why == nil {
			untold += w.pods
			continue
		}
		at, ok := known[w.why]
		if !ok {
			key := cause{w.why.Kind, w.why.Queue, w.why.Subject, w.why.Pool, w.why.Resource, w.why.Detail, w.why.Request.String()}
			for _, refusal := range w.why.Refused {
				key.detail += "\n" + refusal.Cause
			}
			at, ok = indexOf[key]
			if !ok {
				at = len(merged)
				indexOf[key] = len(merged)
				merged = append(merged, waiters{w.why, 0, w.example})
			}
			known[w.why] = at
		}
		merged[at].pods += w.pods
	}
	slices.SortStableFunc(merged, func(a, b waiters) int { return cmp.Compare(b.pods, a.pods) })
	return merged, total, untold
}

func (c *call) explain(subject string, all []waiters) (v1.Why, error) {
	merged, total, untold := gather(all)
	answer := v1.Why{WaitingPods: total, Blocks: []v1.Block{}}
	switch total {
	case 0:
		answer.Summary = subject + " has no pod that waits."
	case 1:
		answer.Summary = subject + " has 1 pod that waits."
	default:
		answer.Summary = fmt.Sprintf("%s has %d pods that wait.", subject, total)
	}
	if untold == total && total > 0 {
		answer.Summary += " No reason is known yet."
	} else if untold > 0 {
		answer.Summary += fmt.Sprintf(" For %d of them no reason is known yet.", untold)
	}
	if len(merged) == 0 {
		return answer, nil
	}
	_, apps, err := c.VisibleApplications()
	if err != nil {
		return answer, err
	}
	tree, err := c.Views.Tree(c.Context())
	if err != nil {
		return answer, err
	}
	for _, w := range merged[:min(len(merged), mostBlocks)] {
		block, err := c.block(w, tree, apps)
		if err != nil {
			return answer, err
		}
		answer.Blocks = append(answer.Blocks, block)
	}
	return answer, nil
}
