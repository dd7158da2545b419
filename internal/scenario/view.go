package scenario

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	eventinformers "k8s.io/client-go/informers/events/v1"
	"k8s.io/client-go/tools/cache"
)

// view is what the player knows of the cluster. Pods and counts change under one lock, so that an expectation never
// sees a pod that is gone and not yet counted as evicted.
type view struct {
	events cache.Store

	mu            sync.Mutex
	pods          map[types.UID]*v1.Pod
	evicted       map[string]int
	deleted       map[types.UID]bool // by the scenario itself, which is no eviction
	stopped       map[types.UID]bool // told to go before they had finished
	sets          map[string]*PodSet
	made          map[string]int
	written, seen uint64 // resource versions of pods
}

func newView() *view {
	return &view{
		pods: map[types.UID]*v1.Pod{}, evicted: map[string]int{}, deleted: map[types.UID]bool{}, stopped: map[types.UID]bool{},
		sets: map[string]*PodSet{}, made: map[string]int{},
	}
}

func (p *player) startWatching(ctx context.Context) error {
	pods := coreinformers.NewPodInformer(p.client, metav1.NamespaceAll, 0, nil)
	events := eventinformers.NewEventInformer(p.client, metav1.NamespaceAll, 0, nil)
	p.events = events.GetStore()
	changed := func(object any) {
		pod := object.(*v1.Pod)
		p.noteChange(pod)
		p.actAsKubelet(ctx, pod)
	}
	gone := func(object any) {
		if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = missed.Obj
		}
		if set := p.noteGone(object.(*v1.Pod)); set != nil {
			p.replace(ctx, set)
		}
	}
	_, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: changed,
		UpdateFunc: func(old, object any) {
			if old.(*v1.Pod).UID != object.(*v1.Pod).UID {
				gone(old)
			}
			changed(object)
		},
		DeleteFunc: gone,
	})
	if err != nil {
		return err
	}
	p.background.Go(func() { pods.RunWithContext(ctx) })
	p.background.Go(func() { events.RunWithContext(ctx) })
	return poll(ctx, settleTime, func() error {
		if !pods.HasSynced() || !events.HasSynced() {
			return errors.New("cannot list pods and events")
		}
		return nil
	})
}

func revision(object metav1.Object) uint64 {
	n, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return n
}

func (v *view) noteChange(pod *v1.Pod) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.pods[pod.UID] = pod
	if pod.DeletionTimestamp != nil && !isFinished(pod) {
		v.stopped[pod.UID] = true
	}
	v.seen = max(v.seen, revision(pod))
}

// noteGone returns the pod's set if the pod is to be replaced.
func (v *view) noteGone(pod *v1.Pod) *PodSet {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.pods, pod.UID)
	v.seen = max(v.seen, revision(pod))
	if isFinished(pod) && !v.stopped[pod.UID] || v.deleted[pod.UID] {
		return nil
	}
	name := setOf(pod)
	v.evicted[name]++
	if set := v.sets[name]; set != nil && set.Recreate {
		return set
	}
	return nil
}

func (v *view) noteWrite(pod metav1.Object) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.written = max(v.written, revision(pod))
}

func (v *view) noteDeletion(uid types.UID) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.deleted[uid] = true
}

func (v *view) nextIndex(set *PodSet) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sets[set.Name] = set
	v.made[set.Name]++
	return v.made[set.Name] - 1
}

// catchUp waits until the view shows the player's own writes, so that no step is judged by the state before it.
func (v *view) catchUp(ctx context.Context) error {
	return poll(ctx, settleTime, func() error {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.seen < v.written {
			return errors.New("the watch on pods lags behind")
		}
		return nil
	})
}

// snapshot is the view at one moment.
type snapshot struct {
	pods    []*v1.Pod // by namespace and name
	evicted map[string]int
}

func (v *view) snapshot() snapshot {
	v.mu.Lock()
	defer v.mu.Unlock()
	return snapshot{evicted: maps.Clone(v.evicted), pods: slices.SortedFunc(maps.Values(v.pods), func(a, b *v1.Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})}
}

// podsOf returns those pods of a sum of sets that pass the test.
func (s snapshot) podsOf(sum string, test func(*v1.Pod) bool) []*v1.Pod {
	sets := strings.Split(sum, "+")
	var pods []*v1.Pod
	for _, pod := range s.pods {
		if slices.Contains(sets, setOf(pod)) && test(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func isFinished(pod *v1.Pod) bool {
	return pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed
}

// isBound reports whether the pod takes room on a node, as a terminating one still does.
func isBound(pod *v1.Pod) bool { return pod.Spec.NodeName != "" && !isFinished(pod) }
