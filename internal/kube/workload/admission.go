package workload

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// Admission is what the webhook needs to know of a new object.
type Admission struct {
	Meta metav1.Object
	// Manageable is false if the label would be ignored. The rest is then zero.
	Manageable bool
	Suspended  bool
	// Suspend is the path of the field that suspends it.
	Suspend []string
	// SchedulerNames has the scheduler that each template names, by the JSON pointer of the template.
	SchedulerNames map[string]string
}

// Admit reads a new object of some kind from JSON. It returns nil for a kind that never waits without pods.
func Admit(kind metav1.GroupVersionKind, data []byte) (*Admission, error) {
	at := slices.IndexFunc(Kinds, func(k *Kind) bool {
		return k.manager != nil && k.Name == kind.Kind && k.Resource.Group == kind.Group && k.Resource.Version == kind.Version
	})
	if at < 0 {
		return nil, nil
	}
	k := Kinds[at]
	object, err := k.decode(data)
	if err != nil {
		return nil, fmt.Errorf("read the %s: %w", k.Name, err)
	}
	plan := k.manager.plan(object)
	if plan == nil || len(plan.parts) == 0 || !mayBeManaged(object) {
		return &Admission{Meta: object}, nil
	}
	admission := &Admission{Meta: object, Manageable: true, Suspended: plan.suspended, Suspend: k.manager.suspend, SchedulerNames: map[string]string{}}
	for _, p := range plan.parts {
		if p.path != "" {
			admission.SchedulerNames[p.path] = cmp.Or(p.template.Spec.SchedulerName, v1.DefaultSchedulerName)
		}
	}
	return admission, nil
}

// decode reads an object of the kind from JSON.
func (k *Kind) decode(data []byte) (metav1.Object, error) {
	if k.Example != nil {
		object := k.Example.DeepCopyObject()
		return object.(metav1.Object), json.Unmarshal(data, object)
	}
	object := &unstructured.Unstructured{}
	return object, json.Unmarshal(data, &object.Object)
}
