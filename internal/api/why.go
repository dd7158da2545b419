package api

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"net/http"
	"slices"
	"strconv"
	"time"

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

const rivalRuns = " allot binds no pod while YuniKorn's scheduler runs."

func (c *call) whyPod() (any, error) {
	namespace := c.PathValue("namespace")
	name := c.PathValue("name")
	if err := c.DemandNamespace(namespace); err != nil {
		return nil, err
	}
	object := c.Views.Object(namespace, name)
	pod := c.Moment.Pod(namespace, name)
	switch {
	case pod != nil && pod.Waits():
		answer, err := c.explainPods("Pod "+name, []*inspect.Pod{pod})
		answer.Summary = "Pod " + name + " waits."
		switch {
		case c.Views.HasRival():
			answer.Summary += rivalRuns
		case pod.Reason == nil:
			answer.Summary = "Pod " + name + " waits for its turn. Nothing has been found to block it."
		}
		return answer, err
	case object == nil:
		return nil, route.Fail(http.StatusNotFound, "there is no pod %.300q in namespace %.100q, or it has finished", name, namespace)
	}
	return v1.Why{Summary: "Pod " + name + " " + c.standing(object, pod) + ".", Blocks: []v1.Block{}}, nil
}

// standing says where a pod is that does not wait in a queue.
func (c *call) standing(object *corev1.Pod, pod *inspect.Pod) string {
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
	case object.CreationTimestamp.Add(time.Second).After(c.Moment.Time): // Its creation is rounded down to a second.
		return "is newer than the scheduler's figures. Ask again in a moment"
	}
	return "is in no queue of this scheduler. Its schedulerName is " + object.Spec.SchedulerName
}

func (c *call) whyApplication() (any, error) {
	app, err := c.findApplication()
	if err != nil {
		return nil, err
	}
	if !app.Finished.IsZero() {
		return whyEnded("Application "+app.ID, app), nil
	}
	return c.explainPods("Application "+app.ID, c.Moment.PodsOf(app))
}

func whyEnded(subject string, app *view.Application) v1.Why {
	return v1.Why{Summary: fmt.Sprintf("%s has ended as %s.", subject, app.State()), Blocks: []v1.Block{}}
}

func (c *call) whyController() (any, error) {
	namespace := c.PathValue("namespace")
	kind := c.PathValue("kind")
	name := c.PathValue("name")
	if err := c.DemandNamespace(namespace); err != nil {
		return nil, err
	}
	subject := kind + " " + name
	pods := keep(c.Moment.PodsIn(namespace), func(p *inspect.Pod) bool {
		object, isPod := p.Spec.Ref.(*corev1.Pod)
		return isPod && slices.ContainsFunc(workload.NamesOf(object, p.Application), func(w workload.Name) bool { return w.Is(kind, name) })
	})
	if len(pods) > 0 {
		return c.explainPods(subject, pods)
	}
	switch app := c.Moment.OfWorkload(namespace, kind, name); {
	case app == nil:
		return nil, route.Fail(http.StatusNotFound, "%.100s %.300q in namespace %.100q has no unfinished pod in this scheduler", kind, name, namespace)
	case app.Finished.IsZero():
		return c.explain(subject, nil)
	default:
		return whyEnded(subject, app), nil
	}
}

// explainPods is explain for the pods of one workload, which may not exist yet.
func (c *call) explainPods(subject string, pods []*inspect.Pod) (v1.Why, error) {
	var all []view.Waiters
	for _, p := range pods {
		if p.Waits() {
			all = append(all, view.Waiters{Wait: p.Wait, Pods: p.Count(), Oldest: p})
		}
	}
	answer, err := c.explain(subject, all)
	if len(all) == 0 {
		return answer, err
	}
	answer.Forecast = c.forecastOf(c.Moment.Lookup(all[0].Oldest.Spec.Namespace, all[0].Oldest.Application, time.Time{}))
	if !slices.ContainsFunc(pods, func(p *inspect.Pod) bool { return p.Unmade == 0 }) {
		answer.Summary = fmt.Sprintf("%s waits without pods, and will make %d when there is room for all.", subject, answer.WaitingPods)
	}
	return answer, err
}

func (c *call) whyQueue() (any, error) {
	q, queueErr := c.findQueue(c.PathValue("path"))
	pool, poolErr := c.chosenPool()
	visible, err := c.VisibleApplications()
	if err := cmp.Or(queueErr, poolErr, err); err != nil {
		return nil, err
	}
	var all []view.Waiters
	for _, app := range slices.Backward(visible.All) {
		if view.Within(app.Queue, q.Path) {
			all = append(all, app.WaitersIn(pool)...)
		}
	}
	subject := "Queue " + q.Path
	if !c.SeesAll() {
		subject += ", in the namespaces that you may see,"
	}
	answer, err := c.explain(subject, all)
	answer.HiddenPods = c.Moment.Tree.Figures(q, pool).WaitingPods - answer.WaitingPods
	if answer.HiddenPods > 0 {
		answer.Summary += fmt.Sprintf(" In other namespaces it has %d.", answer.HiddenPods)
	}
	return answer, err
}

// blocked are the pods that one thing stops.
type blocked struct {
	id      string
	pods    int
	example *inspect.Pod
	// why and lapsed are the example's.
	why     *reason.Reason
	lapsed  bool
	waiting []v1.Waiter // the applications, in the order in which they were met
	indexOf map[inspect.Name]int
}

// cause is what tells blocks apart.
type cause struct {
	kind                                            reason.Kind
	queue, subject, pool, resource, detail, request string
	refusals                                        string
}

func causeOf(why *reason.Reason) cause {
	key := cause{why.Kind, why.Queue, why.Subject, why.Pool, why.Resource, why.Detail, why.Request.String(), ""}
	for _, refusal := range why.Refused {
		key.refusals += refusal.Cause + "\n"
	}
	return key
}

// id leaves out the refusals, which come and go while the same pods wait.
func (c cause) id() string {
	c.refusals = ""
	hash := fnv.New64a()
	_, _ = fmt.Fprintf(hash, "%q", c) // A hash takes all that is written.
	return strconv.FormatUint(hash.Sum64(), 36)
}

// gather merges the waiters that one thing stops, and puts the most first. It counts those that have no reason.
func (c *call) gather(all []view.Waiters) (merged []*blocked, untold int) {
	byCause := map[cause]*blocked{}
	byWait := map[*inspect.Wait]*blocked{}
	alike := map[string]int{}
	for _, w := range all {
		if w.Reason == nil {
			untold += w.Pods
			continue
		}
		if byWait[w.Wait] == nil {
			key := causeOf(w.Reason)
			if byCause[key] == nil {
				id := key.id()
				alike[id]++
				byCause[key] = &blocked{id: fmt.Sprint(id, "-", alike[id]), indexOf: map[inspect.Name]int{}}
				merged = append(merged, byCause[key])
			}
			byWait[w.Wait] = byCause[key]
			c.consider(byCause[key], w.Oldest)
		}
		byWait[w.Wait].add(w)
	}
	slices.SortStableFunc(merged, func(a, b *blocked) int { return cmp.Compare(b.pods, a.pods) })
	return merged, untold
}

// consider makes a pod the example of a block, unless that has one whose reason holds.
func (c *call) consider(b *blocked, p *inspect.Pod) {
	if b.example == nil || b.lapsed {
		b.example = p
		b.why, b.lapsed = c.Moment.Current(p.Wait)
	}
}

func (b *blocked) add(w view.Waiters) {
	name := inspect.Name{Namespace: w.Oldest.Spec.Namespace, ID: w.Oldest.Application}
	at, known := b.indexOf[name]
	if !known {
		at = len(b.waiting)
		b.indexOf[name] = at
		b.waiting = append(b.waiting, v1.Waiter{Namespace: name.Namespace, Application: name.ID})
	}
	b.waiting[at].Pods += w.Pods
	b.pods += w.Pods
}

// explain answers for some waiters, all of whom the caller may see.
func (c *call) explain(subject string, all []view.Waiters) (v1.Why, error) {
	merged, untold := c.gather(all)
	answer := v1.Why{WaitingPods: untold, UntoldPods: untold, Blocks: []v1.Block{}}
	for at, b := range merged {
		answer.WaitingPods += b.pods
		if at >= mostBlocks {
			answer.OtherPods += b.pods
		}
	}
	answer.Summary = summaryOf(subject, &answer)
	if answer.WaitingPods > 0 && c.Views.HasRival() {
		answer.Summary += rivalRuns
	}
	if len(merged) == 0 {
		return answer, nil
	}
	if _, err := c.VisibleApplications(); err != nil { // It asks about all the holders' namespaces at once.
		return answer, err
	}
	for _, b := range merged[:min(len(merged), mostBlocks)] {
		block, err := c.block(b)
		if err != nil {
			return answer, err
		}
		answer.Blocks = append(answer.Blocks, block)
	}
	return answer, nil
}

func summaryOf(subject string, why *v1.Why) string {
	summary := fmt.Sprintf("%s has %d pods that wait.", subject, why.WaitingPods)
	switch why.WaitingPods {
	case 0:
		return subject + " has no pod that waits."
	case 1:
		summary = subject + " has 1 pod that waits."
	}
	if why.UntoldPods == why.WaitingPods {
		summary += " No reason is known yet."
	} else if why.UntoldPods > 0 {
		summary += fmt.Sprintf(" For %d of them no reason is known yet.", why.UntoldPods)
	}
	if why.OtherPods > 0 {
		summary += fmt.Sprintf(" The reasons of %d are not among the first %d.", why.OtherPods, mostBlocks)
	}
	return summary
}
