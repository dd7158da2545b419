package workload

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Kind is the adapter for one kind of workload.
type Kind struct {
	Name     string
	Resource schema.GroupVersionResource
	// Example and Client are set for a kind that Kubernetes itself serves, which is
	// watched in protobuf. The objects of other kinds are unstructured.
	Example runtime.Object
	Client  func(kubernetes.Interface) rest.Interface

	// read takes what is needed from an object.
	read func(object any) facts
	// nameOn returns the name of the object that a pod's labels point to, or nothing.
	// It is nil for a kind that controls its pods itself.
	nameOn func(*v1.Pod) string
	// groupOn is set for a kind whose pods form several applications, and returns which one a pod is in.
	groupOn func(*v1.Pod) string
	// within is a kind whose objects each make one of this kind, and are then the workload.
	within string
	// manager is set for a kind that can wait without pods.
	manager *manager
}

// Kinds are all that are watched. Of several whose name a pod bears, the first counts. A new
// kind also needs a right in the chart and in doctor/rights.go, and a row in snapshot/kinds.go.
var Kinds = []*Kind{leaderWorkerSets, jobSets, rayJobs, deployments, jobs, statefulSets, pyTorchJobs}

// Is reports whether a kind is one of Kinds.
func Is(kind schema.GroupKind) bool {
	return slices.ContainsFunc(Kinds, func(k *Kind) bool { return k.Resource.Group == kind.Group && k.Name == kind.Kind })
}

// Object is what is kept of a workload, or of a part of one. It is not changed once made.
type Object struct {
	metav1.ObjectMeta
	kind    *Kind
	owner   owner
	facts   facts
	managed *Managed
}

// owner is an object's controller, or zero.
type owner struct {
	apiVersion, kind, name string
	uid                    types.UID
}

// facts are all of an object that bears on its pods and may change.
type facts struct {
	most    int
	over    bool
	managed bool
	job     Job
	// rayCluster is the one that a RayJob has made.
	rayCluster string
}

// Trim turns an object of the kind into an [Object]. It is an informer's transform.
func (k *Kind) Trim(whole any) (any, error) {
	if trimmed, ok := whole.(*Object); ok {
		return trimmed, nil
	}
	return k.trim(whole), nil
}

func (k *Kind) trim(whole any) *Object {
	meta := whole.(metav1.Object)
	object := &Object{kind: k, facts: k.read(whole), ObjectMeta: metav1.ObjectMeta{
		Namespace: meta.GetNamespace(), Name: meta.GetName(), UID: meta.GetUID(),
		ResourceVersion: meta.GetResourceVersion(), CreationTimestamp: meta.GetCreationTimestamp(), Generation: meta.GetGeneration(),
	}}
	object.managed = k.managed(whole)
	object.facts.managed = object.managed != nil
	if meta.GetDeletionTimestamp() != nil {
		object.facts.over = true
	}
	if controller := metav1.GetControllerOfNoCopy(meta); controller != nil {
		object.owner = owner{controller.APIVersion, controller.Kind, controller.Name, controller.UID}
	}
	return object
}

// GetAPIVersion is as for an unstructured object.
func (o *Object) GetAPIVersion() string { return o.kind.Resource.GroupVersion().String() }

// GetKind is as for an unstructured object.
func (o *Object) GetKind() string { return o.kind.Name }

// top returns the object that a person submitted: this one, or the one that it is within.
func (o *Object) top() owner {
	if o.kind.within != "" && o.owner.kind == o.kind.within {
		return o.owner
	}
	return owner{o.GetAPIVersion(), o.kind.Name, o.Name, o.UID}
}

// fields is an unstructured object, or a part of one. A field that is missing, or has another type, reads as unset.
type fields map[string]any

func fieldsOf(object any) fields { return object.(*unstructured.Unstructured).Object }

func (f fields) value(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(f, path...)
	return value
}

func (f fields) text(path ...string) string {
	text, _ := f.value(path...).(string)
	return text
}

// count returns a number of pods, which is 1 if it is unset. The cap keeps sums of products from overflowing.
func (f fields) count(path ...string) int {
	const most = 1 << 20
	n, set := f.value(path...).(int64)
	if !set {
		return 1
	}
	return int(min(max(n, 0), most))
}

func (f fields) items(path ...string) (items []fields) {
	list, _ := f.value(path...).([]any)
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			items = append(items, object)
		}
	}
	return items
}

func (f fields) hasCondition(name string) bool {
	for _, condition := range f.items("status", "conditions") {
		if condition.text("type") == name && condition.text("status") == string(metav1.ConditionTrue) {
			return true
		}
	}
	return false
}

// ID names the application of the object's pods, unless they name one.
func (o *Object) ID() string {
	top := o.top()
	return ID(top.kind, top.name, top.uid)
}

// Over reports that the object has ended, is suspended or is being deleted.
func (o *Object) Over() bool { return o.facts.over }
