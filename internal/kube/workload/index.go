package workload

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Index has the objects that are watched, and the pods that depend on each. The
// two may come in any order. It is not safe for concurrent use.
type Index struct {
	entries map[key]*entry
	byPod   map[types.UID]keys
	// outdated has the entries that have changed, and whether more has than the completions that are owed.
	outdated map[*entry]bool
}

// key names an object. The zero key names none.
type key struct {
	kind            *Kind
	namespace, name string
}

// entry lasts while its object exists, or a pod depends on it.
type entry struct {
	object  *Object // nil until it is seen
	deleted bool
	// id is settled by whichever comes first, the object or a pod, since a running pod cannot change its application.
	id   string
	pods map[types.UID]*v1.Pod
	// members are those of the pods that are in a gang.
	members map[types.UID]*v1.Pod
	// completions are those that a gang's pods were seen to make. A Job's status follows a second later.
	completions map[string]bool
	// told is the last thing that was said on the object.
	told string
}

// NewIndex returns an empty index.
func NewIndex() *Index {
	return &Index{entries: map[key]*entry{}, byPod: map[types.UID]keys{}, outdated: map[*entry]bool{}}
}

func (o *Object) key() key { return key{o.kind, o.Namespace, o.Name} }

func (x *Index) open(k key, id string) *entry {
	if x.entries[k] == nil {
		x.entries[k] = &entry{id: id}
	}
	return x.entries[k]
}

func (x *Index) prune(k key) {
	if e := x.entries[k]; len(e.pods) == 0 && (e.object == nil || e.deleted) {
		delete(x.entries, k)
	}
}

// Set takes in an object that is new or has changed.
func (x *Index) Set(object *Object) {
	id := object.ID()
	e := x.open(object.key(), id)
	old := e.object
	if old != nil && old.UID != object.UID {
		*e = entry{id: id, pods: e.pods, members: e.members}
	}
	switch {
	case e.object == nil || e.deleted || old.owner != object.owner || old.facts.butOwed() != object.facts.butOwed():
		x.outdate(e, true)
	case old.facts != object.facts:
		x.outdate(e, false)
	}
	e.object = object
	e.deleted = false
	if cluster := old.rayCluster(); cluster != nil && cluster.Name != object.facts.rayCluster {
		x.Delete(cluster)
	}
	if cluster := object.rayCluster(); cluster != nil {
		x.Set(cluster)
	}
}

func (f facts) butOwed() facts {
	f.job.Owed = 0
	f.job.winnable = 0
	return f
}

// Delete takes in the end of an object.
func (x *Index) Delete(object *Object) {
	e := x.entries[object.key()]
	if e == nil || e.object == nil {
		return
	}
	if cluster := e.object.rayCluster(); cluster != nil {
		x.Delete(cluster)
	}
	e.deleted = true
	x.outdate(e, true)
	x.prune(object.key())
}

func (x *Index) outdate(e *entry, allPods bool) {
	if len(e.pods) > 0 {
		x.outdated[e] = x.outdated[e] || allPods
	}
}

// TakeOutdated returns the pods whose Workload may have changed since the last call. A
// change of the completions that are owed counts only for the members of a gang.
func (x *Index) TakeOutdated() map[types.UID]*v1.Pod {
	if len(x.outdated) == 0 {
		return nil
	}
	pods := map[types.UID]*v1.Pod{}
	for e, allPods := range x.outdated {
		if allPods {
			maps.Copy(pods, e.pods)
		} else {
			maps.Copy(pods, e.members)
		}
	}
	x.outdated = map[*entry]bool{}
	return pods
}

// SetPod takes in the latest of a pod. It returns the kind of an object that the pod depends on and that has not been seen, or nil.
func (x *Index) SetPod(pod *v1.Pod, inGang bool) (missed *Kind) {
	now := x.keysOf(pod)
	if before, known := x.byPod[pod.UID]; known && before != now {
		defer x.leave(pod.UID, before, now)
	}
	if now == (keys{}) {
		delete(x.byPod, pod.UID)
		return nil
	}
	x.byPod[pod.UID] = now
	for k := range now.each {
		e := x.open(k, ID(k.kind.Name, k.name, ""))
		put(&e.pods, pod)
		delete(e.members, pod.UID)
		if inGang {
			put(&e.members, pod)
		}
		if e.object == nil {
			missed = k.kind
		}
	}
	if missed == rayClusters {
		return rayJobs
	}
	return missed
}

func put(pods *map[types.UID]*v1.Pod, pod *v1.Pod) {
	if *pods == nil {
		*pods = map[types.UID]*v1.Pod{}
	}
	(*pods)[pod.UID] = pod
}

// RemovePod takes in a pod that has finished or was deleted, in its last state.
func (x *Index) RemovePod(pod *v1.Pod) {
	before, known := x.byPod[pod.UID]
	if !known {
		return
	}
	job := x.controllerEntry(pod, before)
	if job != nil && job.object.facts.job.Owed > 0 && job.members[pod.UID] != nil && Succeeded(pod) {
		if job.completions == nil {
			job.completions = map[string]bool{}
		}
		job.completions[completionOf(pod)] = true
		x.outdate(job, false)
	}
	delete(x.byPod, pod.UID)
	x.leave(pod.UID, before, keys{})
}

// leave takes a pod out of the entries that it no longer depends on.
func (x *Index) leave(uid types.UID, before, now keys) {
	for k := range before.each {
		if k != now.controller && k != now.top {
			delete(x.entries[k].pods, uid)
			delete(x.entries[k].members, uid)
			x.prune(k)
		}
	}
}
