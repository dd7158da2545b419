package workload

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// keys name the objects that a pod depends on: its controller, if that is of a
// known kind, and the workload above that, if there is one. Either may be zero.
type keys struct{ controller, top key }

// each yields the keys that are not zero. A pod may name one object in both ways, and that comes once.
func (ks keys) each(yield func(key) bool) {
	if ks.controller.kind != nil && !yield(ks.controller) {
		return
	}
	if ks.top.kind != nil && ks.top != ks.controller {
		yield(ks.top)
	}
}

func controllerKey(pod *v1.Pod) key {
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		if controller.Kind == rayClusters.Name {
			return key{rayClusters, pod.Namespace, controller.Name}
		}
		for _, kind := range Kinds {
			if (kind.nameOn == nil || kind.manager != nil) && kind.Name == controller.Kind {
				return key{kind, pod.Namespace, controller.Name}
			}
		}
	}
	return key{}
}

func labelledKey(pod *v1.Pod) key {
	for _, kind := range Kinds {
		if kind.nameOn == nil {
			continue
		}
		if name := kind.nameOn(pod); name != "" {
			return key{kind, pod.Namespace, name}
		}
	}
	return key{}
}

func (x *Index) keysOf(pod *v1.Pod) keys {
	ks := keys{controller: controllerKey(pod)}
	if e := x.controllerEntry(pod, ks); e != nil && e.object.owner.kind == rayJobs.Name {
		ks.top = key{rayJobs, pod.Namespace, e.object.owner.name}
	} else {
		ks.top = labelledKey(pod)
	}
	return ks
}

// controllerEntry returns nil unless the pod's controller has been seen. Another object of its name does not count.
func (x *Index) controllerEntry(pod *v1.Pod, ks keys) *entry {
	controller := metav1.GetControllerOfNoCopy(pod)
	e := x.entries[ks.controller]
	if controller == nil || e == nil || e.object == nil || e.object.kind != rayClusters && e.object.UID != controller.UID {
		return nil
	}
	return e
}

// topEntry returns the entry of a pod's workload, or nil. A pod that is older than the object belongs to an earlier one of its name.
func (x *Index) topEntry(pod *v1.Pod, ks keys) *entry {
	if ks.top.kind == nil {
		return x.controllerEntry(pod, ks)
	}
	e := x.entries[ks.top]
	if e != nil && e.object != nil && pod.CreationTimestamp.Before(&e.object.CreationTimestamp) {
		return nil
	}
	return e
}

// Of returns a pod's workload, as far as it is known. It changes nothing.
func (x *Index) Of(pod *v1.Pod) Workload {
	ks := x.keysOf(pod)
	top := x.topEntry(pod, ks)
	w := Workload{ID: idOf(pod, ks, top), Name: nameOf(pod, ks), Composite: ks.top.kind != nil && ks.top.kind != deployments}
	if top != nil && top.object != nil {
		w.Created = top.object.CreationTimestamp.Time
		w.Most = top.object.facts.most
		w.Over = top.deleted || top.object.facts.over
		if top.object.managed != nil && !top.deleted {
			w.Managed = top.object
		}
	}
	if e := x.controllerEntry(pod, ks); e != nil {
		w.Job = e.object.facts.job
		w.Job.Owed = max(0, min(w.Job.Owed, w.Job.winnable-len(e.completions)))
	}
	return w
}

func nameOf(pod *v1.Pod, ks keys) string {
	controller := metav1.GetControllerOfNoCopy(pod)
	if ks.top.kind == nil && controller != nil {
		return controller.Name
	}
	return ks.top.name
}

func idOf(pod *v1.Pod, ks keys, top *entry) string {
	if kind := ks.top.kind; kind != nil {
		id := ID(kind.Name, ks.top.name, "")
		if top != nil {
			id = top.id
		}
		if kind.groupOn != nil {
			id += "-" + kind.groupOn(pod)
		}
		return id
	}
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		return ID(controller.Kind, controller.Name, controller.UID)
	}
	return ""
}

// Granted takes in the application that a pod was bound in. If that was before the pod's workload
// was seen, the ID has no UID, and the workload's other pods must have the same after a restart.
func (x *Index) Granted(pod *v1.Pod, application string) {
	ks := x.keysOf(pod)
	if ks.top.kind == nil {
		return
	}
	top := x.topEntry(pod, ks)
	plain := ID(ks.top.kind.Name, ks.top.name, "")
	if top != nil && top.id != plain && application == idOf(pod, ks, nil) {
		top.id = plain
		x.outdate(top, true)
	}
}

// Tell returns the workload of a pod, for an event that is to say something on it. It
// returns nil if the pod has none, or if that was the last thing to be said there.
func (x *Index) Tell(pod *v1.Pod, message string) *v1.ObjectReference {
	e := x.topEntry(pod, x.keysOf(pod))
	if e == nil || e.object == nil || e.deleted || e.told == message {
		return nil
	}
	e.told = message
	top := e.object.top()
	return &v1.ObjectReference{APIVersion: top.apiVersion, Kind: top.kind, Namespace: pod.Namespace, Name: top.name, UID: top.uid}
}
