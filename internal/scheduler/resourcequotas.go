package scheduler

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/resource"
)

const resourceQuotaKind = "ResourceQuota"

// resourceQuotas works out what each namespace's ResourceQuotas still admit.
// Without the right to read them there are none.
type resourceQuotas struct {
	api        *watch.Optional
	namespaces map[string]*quotaNamespace // those with a quota or a demand pod
	changed    map[string]bool
}

type quotaNamespace struct {
	quotas map[string]*v1.ResourceQuota
	// Demand pods stand for the very members that the quota is asked about, and make way for them.
	demandPods map[types.UID]*v1.Pod
	demand     translate.QuotaUsage
	left       resource.List // as the engine has it
}

func followResourceQuotas(watcher *watch.Watcher) resourceQuotas {
	return resourceQuotas{
		api:        watcher.FollowOptional(v1.Resource("resourcequotas"), v1.SchemeGroupVersion.Version),
		namespaces: map[string]*quotaNamespace{}, changed: map[string]bool{},
	}
}

// change returns a namespace whose quota is to be worked out again.
func (q *resourceQuotas) change(namespace string) *quotaNamespace {
	if q.namespaces[namespace] == nil {
		q.namespaces[namespace] = &quotaNamespace{quotas: map[string]*v1.ResourceQuota{}, demandPods: map[types.UID]*v1.Pod{}}
	}
	q.changed[namespace] = true
	return q.namespaces[namespace]
}

func (l *loop) setResourceQuota(object *unstructured.Unstructured, gone bool) {
	n := l.resourceQuotas.change(object.GetNamespace())
	delete(n.quotas, object.GetName())
	if gone {
		return
	}
	quota := &v1.ResourceQuota{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, quota); err != nil {
		l.log.Warn("A ResourceQuota cannot be read", "namespace", object.GetNamespace(), "name", object.GetName(), "error", err)
		return
	}
	n.quotas[quota.Name] = quota
}

func (q *resourceQuotas) noteDemand(pod *v1.Pod) {
	n := q.change(pod.Namespace)
	if n.demandPods[pod.UID] == nil {
		n.demandPods[pod.UID] = pod
		n.demand.Add(pod, 1)
	}
}

// forgetDemand leaves what the engine has been told. A quota counts a deleted pod
// until its controller has noticed, and that update brings the new figure.
func (q *resourceQuotas) forgetDemand(pod *v1.Pod) {
	n := q.namespaces[pod.Namespace]
	if n == nil || n.demandPods[pod.UID] == nil {
		return
	}
	n.demand.Add(n.demandPods[pod.UID], -1)
	delete(n.demandPods, pod.UID)
	if len(n.quotas) == 0 {
		q.changed[pod.Namespace] = true // so that the namespace can be forgotten
	}
}

// reportResourceQuotas tells the engine what has changed, once for a batch of updates.
func (l *loop) reportResourceQuotas() {
	q := &l.resourceQuotas
	if len(q.changed) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(q.changed)) {
		n := q.namespaces[name]
		left := translate.QuotaLeft(maps.Values(n.quotas), &n.demand)
		if !slices.Equal(left, n.left) {
			n.left = left
			l.apply(core.ResourceQuotaSet{Namespace: name, Left: left})
		}
		if len(n.quotas)+len(n.demandPods) == 0 {
			delete(q.namespaces, name)
		}
	}
	clear(q.changed)
}
