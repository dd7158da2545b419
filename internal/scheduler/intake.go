package scheduler

import (
	"context"
	"math"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/kube/workload"
	"github.com/allot-scheduler/allot/internal/kube/write"
)

// cluster is what the loop remembers of the cluster, beside the engine.
type cluster struct {
	now        time.Time
	nodes      map[string]*v1.Node
	namespaces map[string]bool
	// early has the unbound pods that were seen before their namespace, whose
	// annotations may set their quota.
	early map[string]map[types.UID]*v1.Pod
	// outdated has the pods that are to be set again before the next decision.
	outdated map[types.UID]*v1.Pod
	// nominated has the pods of other schedulers that the engine keeps room for.
	nominated map[types.UID]bool
}

func newCluster() cluster {
	return cluster{
		nodes: map[string]*v1.Node{}, namespaces: map[string]bool{},
		early: map[string]map[types.UID]*v1.Pod{}, outdated: map[types.UID]*v1.Pod{}, nominated: map[types.UID]bool{},
	}
}

// load makes the engine, and gives it the cluster as the informers list it.
func (l *loop) load(ctx context.Context, watcher *watch.Watcher) error {
	if err := watcher.AwaitConfigMaps(ctx); err != nil {
		return err
	}
	items := slices.DeleteFunc(l.inbox.take(), func(item any) bool {
		change, ok := item.(watch.Change)
		return ok && l.queues.observe(change)
	})
	config, err := l.firstQueues(ctx)
	if err != nil {
		return err
	}
	l.engine = core.New(config, l.constraints)
	l.admission.probing = true
	l.shown.recorder.Listen(time.Now(), l.engine)
	if err := watcher.AwaitWorkloads(ctx); err != nil {
		return err
	}
	items = workloadsFirst(append(items, l.inbox.take()...))
	l.keepUsage(ctx)
	l.keepRuns(ctx)
	listed := make(chan error, 1)
	l.background.Go(func() { listed <- watcher.AwaitAll(ctx) })
	for loaded := false; !loaded; items = l.inbox.take() {
		l.takeIn(time.Now(), items)
		select {
		case <-l.inbox.bell:
		case err := <-listed:
			loaded = true
			if err != nil {
				return err
			}
		}
	}
	l.takeIn(time.Now(), items)
	if err := l.awaitOrders(ctx); err != nil {
		return err
	}
	if err := l.awaitProbes(ctx); err != nil {
		return err
	}
	l.explainAt = time.Now().Add(explainDelay)
	counts := l.engine.Inspect().Counts()
	l.log.Info("Loaded the cluster", "nodes", counts.Nodes, "placed", counts.Placed, "waiting", counts.Waiting)
	return nil
}

// takeInUntil takes in what comes until something holds, or for some time at most.
func (l *loop) takeInUntil(ctx context.Context, most time.Duration, holds func() bool) error {
	patience := time.NewTimer(most)
	defer patience.Stop()
	for !holds() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-patience.C:
			return nil
		case <-l.inbox.bell:
			l.takeIn(time.Now(), l.inbox.take())
		}
	}
	return nil
}

// takeIn is receive, and then sets again the pods and the workloads that depend on the items.
func (l *loop) takeIn(now time.Time, items []any) {
	l.receive(now, items)
	l.setOutdated(math.MaxInt)
}

// receive gives the engine and the constraints some items of the inbox.
func (l *loop) receive(now time.Time, items []any) {
	l.cluster.now = now
	for i, item := range items {
		items[i] = nil // An outdated pod need not live until the batch ends.
		switch item := item.(type) {
		case watch.Change:
			l.observe(item)
		case write.Result:
			l.concludeBind(item)
		case write.Probed:
			l.concludeProbe(item)
		case probeOverdue:
			l.concludeWait(item.probe)
		case []core.Spared:
			for _, spared := range item {
				l.apply(spared)
			}
		case core.Event:
			l.apply(item)
		case *recalledUsage:
			l.accounting.recalled = item
		case intervention:
			item(now, l.engine)
		case inspection:
			l.engine.Apply(now) // Hours pass with no event.
			item(l.engine)
		}
	}
	l.reportResourceQuotas()
	if l.queues.changed {
		l.reloadQueues()
	}
}

func (l *loop) apply(event core.Event) { l.engine.Apply(l.cluster.now, event) }

func (l *loop) observe(change watch.Change) {
	gone := change.New == nil
	switch object := change.Latest().(type) {
	case *v1.Pod:
		// After a missed delete, an update may be to another pod of the same name.
		if old, ok := change.Old.(*v1.Pod); ok && (gone || old.UID != object.UID) {
			l.removePod(old)
		}
		if !gone {
			l.setPod(object)
		}
	case *v1.Node:
		if old := l.cluster.nodes[object.Name]; gone {
			l.removeNode(object.Name)
		} else if old == nil || !translate.SameNode(old, object) {
			l.setNode(object)
		}
	case *v1.Namespace:
		l.constraints.Observe(change)
		l.setNamespace(object, gone)
	case *v1.ConfigMap:
		l.queues.observe(change)
	case *unstructured.Unstructured:
		if object.GetKind() == resourceQuotaKind {
			l.setResourceQuota(object, gone)
		} else {
			l.setPodGroup(object, gone)
		}
	case *workload.Object:
		old, _ := change.Old.(*workload.Object)
		l.observeWorkload(old, object, gone)
	case *schedulingv1.PriorityClass:
		old, _ := change.Old.(*schedulingv1.PriorityClass)
		l.managed.sawPriorityClass(object, old != nil && old.GlobalDefault)
		if l.translator.SetPriorityClass(object, gone) {
			l.outdateClass(object.Name)
		}
	case *policyv1.PodDisruptionBudget:
		if gone {
			l.apply(core.DisruptionBudgetGone{Namespace: object.Namespace, Name: object.Name})
		} else {
			l.apply(core.DisruptionBudgetSet{Budget: translate.Budget(object)})
		}
	default:
		l.constraints.Observe(change)
	}
}

func (l *loop) setPod(pod *v1.Pod) {
	delete(l.cluster.outdated, pod.UID)
	if workload.Untracked(pod) {
		l.evictor.Retrack(pod)
	}
	nominated := l.followNomination(pod)
	if nominated {
		return
	}
	l.shown.recorder.ForgetGated(string(pod.UID))
	spec := l.translator.Pod(pod)
	l.noteYuniKorn(pod, spec)
	switch {
	case spec == nil && translate.IsDemand(pod) && slices.Contains(l.options.SchedulerNames, pod.Spec.SchedulerName):
		l.demander.Saw(pod)
		l.resourceQuotas.noteDemand(pod)
	case spec == nil:
		l.removePod(pod)
		l.shown.recorder.SetGated(l.translator.Gated(pod))
	case spec.Node == "" && !l.cluster.namespaces[pod.Namespace]:
		if l.cluster.early[pod.Namespace] == nil {
			l.cluster.early[pod.Namespace] = map[types.UID]*v1.Pod{}
		}
		l.cluster.early[pod.Namespace][pod.UID] = pod
	default:
		l.cluster.forgetEarly(pod)
		ready := l.admit(spec)
		if !ready {
			return
		}
		l.podGroups.note(spec)
		l.workloads.note(spec)
		if spec.Member != nil {
			l.resourceQuotas.api.Missed.Store(true) // Only gangs depend on them.
		}
		spec.Replaced = !spec.Foreign && l.workloads.replaces(pod)
		l.constraints.SetPod(spec)
		l.apply(core.PodSet{Pod: spec})
	}
}

func (l *loop) removePod(pod *v1.Pod) {
	delete(l.cluster.outdated, pod.UID)
	l.cluster.forgetEarly(pod)
	l.endNomination(pod)
	l.shown.recorder.Removing(pod)
	l.apply(core.PodGone{UID: string(pod.UID), Succeeded: workload.Succeeded(pod), Failed: workload.Failed(pod)})
	l.constraints.RemovePod(pod.UID)
	l.marker.Drop(string(pod.UID))
	l.evictor.Drop(string(pod.UID))
	l.patcher.Drop(string(pod.UID))
	l.podGroups.forget(pod.UID)
	l.admission.forget(pod.UID)
	l.workloads.RemovePod(pod)
	l.takeover.forget(pod.UID)
	if translate.IsDemand(pod) {
		l.demander.Lost(pod)
		l.resourceQuotas.forgetDemand(pod)
	}
}

func (c *cluster) forgetEarly(pod *v1.Pod) {
	if early := c.early[pod.Namespace]; early != nil {
		delete(early, pod.UID)
		if len(early) == 0 {
			delete(c.early, pod.Namespace)
		}
	}
}

func (l *loop) setNode(object *v1.Node) {
	l.cluster.nodes[object.Name] = object
	l.apply(core.NodeSet{Node: l.constraints.SetNode(object)})
	l.warnOfOverlap(object)
}

func (l *loop) removeNode(name string) {
	delete(l.cluster.nodes, name)
	l.apply(core.NodeGone{Name: name})
	l.constraints.RemoveNode(name)
}

// warnOfOverlap says so when two pools select a node.
func (l *loop) warnOfOverlap(object *v1.Node) {
	pools := l.queues.config.Pools
	selects := func(pool queue.PoolSpec) bool { return pool.Selects(object.Labels) }
	first := slices.IndexFunc(pools, selects)
	if second := slices.IndexFunc(pools[first+1:], selects); second >= 0 {
		taken := pools[first].Name
		other := pools[first+1+second].Name
		l.log.Warn("Two pools select a node, and it goes to the first", "node", object.Name, "pool", taken, "other", other)
		l.events.Eventf(object, nil, v1.EventTypeWarning, "PoolsOverlap", "Configuring",
			"Pools %s and %s both select the node. It is in %s, which is listed first.", taken, other, taken)
	}
}

func (l *loop) setNamespace(object *v1.Namespace, gone bool) {
	if gone {
		delete(l.cluster.namespaces, object.Name)
		l.apply(core.NamespaceGone{Name: object.Name})
		return
	}
	namespace, err := translate.Namespace(object)
	if err != nil {
		l.log.Warn("A namespace has a bad annotation", "namespace", object.Name, "error", err)
		l.events.Eventf(object, nil, v1.EventTypeWarning, "InvalidAnnotation", "Configuring", "%v", err)
	}
	l.cluster.namespaces[object.Name] = true
	l.apply(core.NamespaceSet{Namespace: namespace})
	l.managed.sawNamespace(object.Name)
	l.admission.askAgain(object.Name)
	l.outdate(l.cluster.early[object.Name])
}

func (l *loop) concludeBind(result write.Result) {
	outcome := core.Outcome{UID: result.Pod.UID, Attempt: result.Attempt}
	l.metrics.bindSeconds.Observe(result.Took.Seconds())
	if result.Err == nil {
		l.metrics.bound.Inc()
	} else {
		outcome.Failure = result.Err.Error()
		l.metrics.failed.Inc()
		l.log.Warn("A bind failed", "namespace", result.Pod.Namespace, "pod", result.Pod.Name, "node", result.Node, "error", result.Err)
		if result.Trial != nil {
			l.constraints.Unreserved(result.Pod)
		}
	}
	l.constraints.Devices().Conclude(result.Pod.UID, result.Err == nil)
	l.apply(outcome)
}
