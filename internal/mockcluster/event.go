package mockcluster

import (
	"time"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	eventsconversion "k8s.io/kubernetes/pkg/apis/events/v1"
)

// eventLifetime limits the memory of a long run.
const eventLifetime = time.Hour

// expiry is the end of one event.
type expiry struct {
	key key
	uid types.UID
	at  time.Time
}

// joinEventKinds makes the core group's events a view of those of events.k8s.io.
func joinEventKinds(stored, legacy *kind) {
	legacy.table = stored.table
	legacy.toStored = func(object Object) Object {
		var event eventsv1.Event
		utilruntime.Must(eventsconversion.Convert_core_Event_To_v1_Event(internalEvent(object), &event, nil))
		return &event
	}
	legacy.fromStored = func(object Object) Object {
		var event v1.Event
		utilruntime.Must(corev1.Convert_core_Event_To_v1_Event(internalEvent(object), &event, nil))
		return &event
	}
	event := func(r *record) *eventsv1.Event { return stored.decode(r).(*eventsv1.Event) }
	for k, subject := range map[*kind]string{stored: "regarding", legacy: "involvedObject"} {
		k.fields = map[string]func(*record) string{
			"reason":               func(r *record) string { return event(r).Reason },
			"type":                 func(r *record) string { return event(r).Type },
			subject + ".kind":      func(r *record) string { return event(r).Regarding.Kind },
			subject + ".name":      func(r *record) string { return event(r).Regarding.Name },
			subject + ".namespace": func(r *record) string { return event(r).Regarding.Namespace },
			subject + ".uid":       func(r *record) string { return string(event(r).Regarding.UID) },
		}
	}
}

func internalEvent(object Object) *core.Event {
	var internal core.Event
	switch event := object.(type) {
	case *v1.Event:
		utilruntime.Must(corev1.Convert_v1_Event_To_core_Event(event, &internal, nil))
	case *eventsv1.Event:
		utilruntime.Must(eventsconversion.Convert_v1_Event_To_core_Event(event, &internal, nil))
	}
	return &internal
}

// validateEvent applies the API server's own rules. In a creation old is nil.
func validateEvent(k *kind, event, old Object) field.ErrorList {
	if old == nil {
		return validation.ValidateEventCreate(internalEvent(event), k.gvk.GroupVersion())
	}
	return validation.ValidateEventUpdate(internalEvent(event), internalEvent(old), k.gvk.GroupVersion())
}

// expireEvents notes the end of a new object that is an event, and removes the events whose end has come.
func (w write) expireEvents(object Object) {
	t := w.kind.table
	if w.dryRun || t.kind.gvk.Group != eventsv1.GroupName {
		return
	}
	for len(w.expiring) > 0 && !time.Now().Before(w.expiring[0].at) {
		if r := t.records[w.expiring[0].key]; r != nil && r.uid == w.expiring[0].uid {
			w.remove(r)
		}
		w.expiring = w.expiring[1:]
	}
	w.expiring = append(w.expiring, expiry{w.key, object.GetUID(), time.Now().Add(eventLifetime)})
}
