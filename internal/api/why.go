package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/view"
)

const mostBlocks, mostHolders = 10, 10

// waiters are pods with one reason, which is nil if they have not been told one.
type waiters struct {
	why     *reason.Reason
	pods    int
	example *ledger.PodSpec
}

func (c *call) whyPod() (any, error) {
	namespace, name := c.PathValue("namespace"), c.PathValue("name")
	if err := c.demandNamespace(namespace); err != nil {
		return nil, err
	}
	object, pod, err := c.views.Pod(c.ctx, namespace, name)
	switch {
	case err != nil:
		return nil, err
	case object == nil:
		return nil, fail(http.StatusNotFound, "there is no pod %.300q in namespace %.100q, or it has finished", name, namespace)
	case pod != nil && pod.Waits():
		answer, err := c.explain("Pod "+name, waitersOf([]view.Pod{*pod}))
		if answer.Summary = "Pod " + name + " waits."; pod.Reason == nil {
			answer.Summary = "Pod " + name + " waits for its turn. Nothing has been found to block it."
		}
		return answer, err
	}
	return v1.Why{Summary: "Pod " + name + " " + standing(object, pod) + ".", Blocks: []v1.Block{}}, nil
}

// standing says where a pod is that does not wait in a queue.
func standing(object *corev1.Pod, pod *view.Pod) string {
	switch {
	case object.DeletionTimestamp != nil:
		return "is being deleted"
	case pod != nil && pod.State == ledger.Binding:
		return "is being bound to node " + pod.Node
	case pod != nil && pod.State == ledger.Leaving:
		return "is being evicted from node " + pod.Node
	case pod != nil:
		return "does not wait: it is bound to node " + pod.Node
	case len(object.Spec.SchedulingGates) > 0:
		gates := convert(object.Spec.SchedulingGates, func(g corev1.PodSchedulingGate) string { return g.Name })
		return "is not scheduled until its scheduling gates are removed: " + strings.Join(gates, ", ")
	}
	return "is in no queue of this scheduler. Its schedulerName is " + object.Spec.SchedulerName
}

func waitersOf(pods []view.Pod) (all []waiters) {
	for _, p := range pods {
		if p.Waits() {
			all = append(all, waiters{p.Reason, 1, p.Spec})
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
	pods, err := c.views.PodsOf(c.ctx, app)
	if err != nil {
		return nil, err
	}
	return c.explain("Application "+app.ID, waitersOf(pods))
}

func (c *call) whyController() (any, error) {
	namespace, kind, name := c.PathValue("namespace"), c.PathValue("kind"), c.PathValue("name")
	if err := c.demandNamespace(namespace); err != nil {
		return nil, err
	}
	pods, err := c.views.PodsControlledBy(c.ctx, namespace, kind, name)
	if err != nil {
		return nil, err
	}
	if len(pods) == 0 {
		return nil, fail(http.StatusNotFound, "%.100s %.300q in namespace %.100q has no unfinished pod in this scheduler", kind, name, namespace)
	}
	return c.explain(kind+" "+name, waitersOf(pods))
}

func (c *call) whyQueue() (any, error) {
	_, q, err := c.findQueue(c.PathValue("path"))
	if err != nil {
		return nil, err
	}
	visible, _, err := c.visibleApplications()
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
	if !c.seesAll() {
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
	places, known := map[cause]int{}, map[*reason.Reason]int{}
	for _, w := range all {
		if total += w.pods; w.why == nil {
			untold += w.pods
			continue
		}
		at, ok := known[w.why]
		if !ok {
			key := cause{w.why.Kind, w.why.Queue, w.why.Subject, w.why.Pool, w.why.Resource, w.why.Detail, w.why.Request.String()}
			for _, refusal := range w.why.Refused {
				key.detail += "\n" + refusal.Cause
			}
			if at, ok = places[key]; !ok {
				at, places[key] = len(merged), len(merged)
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
	if untold > 0 {
		answer.Summary += fmt.Sprintf(" Nothing is known to block %d of them yet.", untold)
	}
	if len(merged) == 0 {
		return answer, nil
	}
	_, apps, err := c.visibleApplications()
	if err != nil {
		return answer, err
	}
	tree, err := c.views.Tree(c.ctx)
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

func (c *call) block(w waiters, tree *view.Tree, apps *view.Applications) (v1.Block, error) {
	why := *w.why
	block := v1.Block{Pods: w.pods, Example: c.name(view.NameOf(w.example)), Holders: []v1.Holder{}}
	var miss *view.Miss
	switch why.Kind {
	case reason.QueueMax, reason.MaxApplications, reason.UserLimit, reason.GroupLimit, reason.UserShare:
		// A pod is not told each change of usage, so the figure is brought up to date while that still blocks it.
		if used := c.addHolders(&block, apps, why.Resource, holding(&why, tree)); used+why.Ahead+why.Need > why.Limit {
			why.Used = used
		}
		block.Origin = originOf(&why, tree)
	case reason.NoRoom:
		// In a gang the reason may be about members of another size.
		if !slices.Equal(why.Request, w.example.Request) {
			break
		}
		var err error
		if miss, err = c.views.NearestMiss(c.ctx, w.example, why.Members > 1); err != nil {
			return block, err
		}
		if miss == nil {
			break
		}
		block.NearestMiss = c.nearestMiss(miss)
		if miss.Lacks != nil && miss.Cause == "" && !miss.TooSmall {
			if err := c.addNodeHolders(&block, miss, apps); err != nil {
				return block, err
			}
		}
	}
	block.Reason, block.Remedy = *reasonOf(&why), remedy(&why, miss)
	return block, nil
}

// holding returns how much of a reason's quota an application has.
func holding(why *reason.Reason, tree *view.Tree) func(*view.Application) int64 {
	pool := slices.Index(tree.Pools, why.Pool)
	return func(app *view.Application) int64 {
		ofUser := why.Kind == reason.UserLimit || why.Kind == reason.UserShare
		if !view.Within(app.Queue, why.Queue) || ofUser && app.User != why.Subject || why.Kind == reason.GroupLimit && app.Group != why.Subject {
			return 0
		}
		if why.Resource == reason.Applications && app.Counted {
			return 1
		}
		used := app.Used
		if pool >= 0 && pool < len(app.UsedIn) {
			used = app.UsedIn[pool]
		}
		amount, _ := used.Get(why.Resource)
		return amount
	}
}

// addHolders lists those who hold most, and returns what all hold.
func (c *call) addHolders(block *v1.Block, apps *view.Applications, resource string, holds func(*view.Application) int64) (total int64) {
	for _, app := range apps.All {
		amount := holds(app)
		if total += amount; amount <= 0 || !c.sees(app.Namespace) {
			continue
		}
		at := len(block.Holders)
		for at > 0 && block.Holders[at-1].Amount < amount {
			at--
		}
		if at < mostHolders {
			holder := v1.Holder{Namespace: app.Namespace, Application: app.ID, Queue: app.Queue, User: app.User, Amount: amount}
			block.Holders = slices.Insert(block.Holders[:min(len(block.Holders), mostHolders-1)], at, holder)
		}
	}
	block.Resource, block.HeldByOthers = resource, total
	for _, holder := range block.Holders {
		block.HeldByOthers -= holder.Amount
	}
	return total
}

// addNodeHolders lists who has the first resource that the nearest node lacks.
func (c *call) addNodeHolders(block *v1.Block, miss *view.Miss, apps *view.Applications) error {
	pods, err := c.views.PodsOn(c.ctx, miss.Node)
	name, amounts, total := miss.Lacks[0].Name, map[[2]string]int64{}, int64(0)
	for _, p := range pods {
		amount, _ := p.Spec.Request.Get(name)
		amounts[[2]string{p.Spec.Namespace, p.Application}] += amount
		total += amount
	}
	inApplications := c.addHolders(block, apps, name, func(app *view.Application) int64 {
		if !app.Finished.IsZero() {
			return 0
		}
		return amounts[[2]string{app.Namespace, app.ID}]
	})
	block.HeldByOthers += total - inApplications
	return err
}

func (c *call) nearestMiss(miss *view.Miss) *v1.NearestMiss {
	answer := &v1.NearestMiss{Lacks: resources(miss.Lacks), Cause: miss.Cause, Message: "The nearest node"}
	if c.seesNodes() {
		answer.Node, answer.Message = miss.Node, "The nearest node, "+miss.Node+","
	}
	switch {
	case miss.Cause != "" || miss.Lacks != nil:
	case miss.Reserved:
		answer.Cause = "its room is reserved for earlier work"
	default:
		answer.Cause = "other pods, volumes, devices or the max of its pool stand in the way"
	}
	switch {
	case miss.TooSmall:
		answer.Message += " is too small, and lacks " + miss.Lacks.String()
	case miss.Lacks != nil:
		answer.Message += " lacks " + miss.Lacks.String()
	default:
		answer.Message += " has room"
	}
	if answer.Cause != "" {
		answer.Message += ", and is ruled out: " + answer.Cause
	}
	answer.Message += "."
	return answer
}
