package scheduler

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

// podGroups knows which pods name which PodGroup, whether or not it exists.
type podGroups struct {
	members map[translate.GroupKey]map[types.UID]*v1.Pod
	byPod   map[types.UID]translate.GroupKey
	apis    map[string]*groupAPI
}

type groupAPI struct {
	*watch.Optional
	pods int
}

func followPodGroups(watcher *watch.Watcher) podGroups {
	g := podGroups{members: map[translate.GroupKey]map[types.UID]*v1.Pod{}, byPod: map[types.UID]translate.GroupKey{}, apis: map[string]*groupAPI{}}
	for api, versions := range map[string][]string{
		translate.NativeGroups: {"v1", "v1beta1", "v1alpha3", "v1alpha2"},
		translate.PluginGroups: {"v1alpha1"},
	} {
		g.apis[api] = &groupAPI{Optional: watcher.FollowOptional(schema.GroupResource{Group: api, Resource: "podgroups"}, versions...)}
	}
	return g
}

// note takes in the latest of a pod.
func (g *podGroups) note(spec *ledger.PodSpec) {
	pod := translate.Object(spec)
	g.forget(pod.UID)
	key, named := translate.GroupOf(pod)
	if !named || spec.Foreign {
		return
	}
	if g.members[key] == nil {
		g.members[key] = map[types.UID]*v1.Pod{}
	}
	g.members[key][pod.UID] = pod
	g.byPod[pod.UID] = key
	g.apis[key.API].count(1)
}

func (g *podGroups) forget(uid types.UID) {
	key, named := g.byPod[uid]
	if !named {
		return
	}
	delete(g.byPod, uid)
	delete(g.members[key], uid)
	if len(g.members[key]) == 0 {
		delete(g.members, key)
	}
	g.apis[key.API].count(-1)
}

func (a *groupAPI) count(pods int) {
	a.pods += pods
	a.Missed.Store(a.pods > 0)
}

func (l *loop) setPodGroup(object *unstructured.Unstructured, gone bool) {
	if key, changed := l.translator.SetPodGroup(object, gone); changed {
		l.outdate(l.podGroups.members[key])
	}
}
