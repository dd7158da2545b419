package workload

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// ManagedKey is the label that has a workload wait suspended, if its value is "true".
	ManagedKey = "allot.dev/managed"
	kueueKey   = "kueue.x-k8s.io/queue-name"
)

// manager is the part of an adapter that lets a kind wait without pods.
type manager struct {
	// suspend is the path of the field that suspends an object.
	suspend []string
	// plan says what an object will make. It returns nil for one that has ended, or cannot be suspended.
	plan func(object any) *plan
	// roleOn returns the name of a pod's part.
	roleOn func(*v1.Pod) string
	// mayComeShort is as in Managed.
	mayComeShort bool
	// divisible is as in Managed.
	divisible bool
}

// plan is what an object will make once it runs.
type plan struct {
	suspended bool
	parts     []part
	// neverRan is set if its status proves that.
	neverRan bool
}

// part is the pods that are made from one template.
type part struct {
	name  string
	count int
	// path is where the template is, as a JSON pointer. It is empty for one that the operator supplies.
	path     string
	template *v1.PodTemplateSpec
	// labels are those that the operator adds.
	labels map[string]string
}

// templateIn reads a template of an unstructured object. One that cannot be read is empty, and so names no scheduler.
func templateIn(f fields, path ...string) *v1.PodTemplateSpec {
	var template v1.PodTemplateSpec
	content, _ := f.value(path...).(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(content, &template) != nil {
		return &v1.PodTemplateSpec{}
	}
	return &template
}

// Managed is what is kept of a workload that allot suspends and resumes. It is not changed once made.
type Managed struct {
	Suspended bool
	// Note is what allot has last written on it.
	Note  Note
	Roles []Role
	// Annotations are those of the workload's own that are allot's.
	Annotations map[string]string
	// MayComeShort says that it may rightly make only some of its pods at first: it
	// runs in stages, or does not say which of its parts have finished.
	MayComeShort bool
	// Divisible says that it goes on when it loses a worker.
	Divisible bool

	neverRan bool
}

// Role is the pods that a managed workload makes from one template.
type Role struct {
	Name  string
	Count int
	// Template is trimmed, and shared with like workloads.
	Template *v1.PodTemplateSpec
}

// mayBeManaged reports that nobody else suspends an object: neither Kueue, nor a workload that it is part of.
func mayBeManaged(meta metav1.Object) bool {
	_, kueue := meta.GetLabels()[kueueKey]
	controller := metav1.GetControllerOfNoCopy(meta)
	isPart := controller != nil && slices.Contains([]string{"JobSet", "RayJob", "TrainJob"}, controller.Kind)
	return !kueue && !isPart && meta.GetDeletionTimestamp() == nil
}

// managed returns nil for an object that is not managed.
func (k *Kind) managed(whole any) *Managed {
	meta := whole.(metav1.Object)
	if k.manager == nil || meta.GetLabels()[ManagedKey] != "true" || !mayBeManaged(meta) {
		return nil
	}
	plan := k.manager.plan(whole)
	if plan == nil || len(plan.parts) == 0 {
		return nil
	}
	m := &Managed{
		Suspended: plan.suspended, Note: readNote(meta.GetAnnotations()[NoteKey]), Annotations: readAnnotations(meta.GetAnnotations()),
		MayComeShort: k.manager.mayComeShort, Divisible: k.manager.divisible, neverRan: plan.neverRan,
	}
	for i := range plan.parts {
		p := &plan.parts[i]
		m.Roles = append(m.Roles, Role{Name: p.name, Count: p.count, Template: k.trimTemplate(meta, p)})
	}
	return m
}

// Managed is nil unless allot suspends and resumes the object.
func (o *Object) Managed() *Managed { return o.managed }

// Kind is the object's adapter.
func (o *Object) Kind() *Kind { return o.kind }

// Reference is the object, as an event names it.
func (o *Object) Reference() *v1.ObjectReference {
	return &v1.ObjectReference{APIVersion: o.GetAPIVersion(), Kind: o.kind.Name, Namespace: o.Namespace, Name: o.Name, UID: o.UID}
}

// RoleOf returns the name of the role that a pod of a managed workload is in.
func (o *Object) RoleOf(pod *v1.Pod) string { return o.kind.manager.roleOn(pod) }
