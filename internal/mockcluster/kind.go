package mockcluster

import (
	"errors"
	"reflect"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	admissionv1beta1 "k8s.io/api/admissionregistration/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	appsdefaults "k8s.io/kubernetes/pkg/apis/apps/v1"
	batchdefaults "k8s.io/kubernetes/pkg/apis/batch/v1"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	resourcedefaults "k8s.io/kubernetes/pkg/apis/resource/v1"
	schedulingdefaults "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	storagedefaults "k8s.io/kubernetes/pkg/apis/storage/v1"
)

// traits are the ways in which the API treats kinds differently.
type traits uint8

const (
	namespaced  traits = 1 << iota
	hasStatus          // the status is written through its own subresource
	generations        // metadata.generation counts the changes of the spec
	conditional        // an update must name a resource version
)

// kind is one resource that the cluster serves.
type kind struct {
	gvk      schema.GroupVersionKind
	resource string
	traits   traits
	goType   reflect.Type // nil where objects are unstructured, and stored as JSON
	table    *table
	// fields are what a field selector may name, besides the name and the namespace.
	fields map[string]func(*record) string
	// toStored and fromStored are set where the table belongs to another kind.
	toStored, fromStored func(Object) Object
}

var builtinKinds = []struct {
	object   Object
	resource string
	traits   traits
}{
	{&v1.Pod{}, "pods", namespaced | hasStatus | generations},
	{&v1.Node{}, "nodes", hasStatus},
	{&v1.Namespace{}, "namespaces", hasStatus},
	{&v1.ConfigMap{}, "configmaps", namespaced},
	{&v1.Secret{}, "secrets", namespaced},
	{&v1.Service{}, "services", namespaced | hasStatus},
	{&v1.ServiceAccount{}, "serviceaccounts", namespaced},
	{&v1.ReplicationController{}, "replicationcontrollers", namespaced | hasStatus | generations},
	{&v1.ResourceQuota{}, "resourcequotas", namespaced | hasStatus},
	{&v1.Event{}, "events", namespaced},
	{&v1.PersistentVolume{}, "persistentvolumes", hasStatus},
	{&v1.PersistentVolumeClaim{}, "persistentvolumeclaims", namespaced | hasStatus},
	{&admissionv1.ValidatingAdmissionPolicy{}, "validatingadmissionpolicies", hasStatus | generations | conditional},
	{&admissionv1.ValidatingAdmissionPolicyBinding{}, "validatingadmissionpolicybindings", generations | conditional},
	{&admissionv1beta1.MutatingAdmissionPolicy{}, "mutatingadmissionpolicies", generations | conditional},
	{&admissionv1beta1.MutatingAdmissionPolicyBinding{}, "mutatingadmissionpolicybindings", generations | conditional},
	{&appsv1.Deployment{}, "deployments", namespaced | hasStatus | generations},
	{&appsv1.ReplicaSet{}, "replicasets", namespaced | hasStatus | generations},
	{&appsv1.StatefulSet{}, "statefulsets", namespaced | hasStatus | generations},
	{&batchv1.Job{}, "jobs", namespaced | hasStatus | generations},
	{&coordinationv1.Lease{}, "leases", namespaced | conditional},
	{&eventsv1.Event{}, "events", namespaced},
	{&policyv1.PodDisruptionBudget{}, "poddisruptionbudgets", namespaced | hasStatus | generations | conditional},
	{&resourcev1.DeviceClass{}, "deviceclasses", generations},
	{&resourcev1.DeviceTaintRule{}, "devicetaintrules", hasStatus | generations},
	{&resourcev1.ResourceClaim{}, "resourceclaims", namespaced | hasStatus},
	{&resourcev1.ResourceClaimTemplate{}, "resourceclaimtemplates", namespaced},
	{&resourcev1.ResourceSlice{}, "resourceslices", generations},
	{&schedulingv1.PriorityClass{}, "priorityclasses", generations},
	{&schedulingv1beta1.PodGroup{}, "podgroups", namespaced | hasStatus | generations},
	{&storagev1.CSIDriver{}, "csidrivers", conditional},
	{&storagev1.CSINode{}, "csinodes", conditional},
	{&storagev1.CSIStorageCapacity{}, "csistoragecapacities", namespaced | conditional},
	{&storagev1.StorageClass{}, "storageclasses", 0},
	{&storagev1.VolumeAttachment{}, "volumeattachments", hasStatus | conditional},
	{&storagev1.VolumeAttributesClass{}, "volumeattributesclasses", 0},
}

// defaults has the API server's own defaulting functions.
var defaults = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(errors.Join(corev1.RegisterDefaults(s), appsdefaults.RegisterDefaults(s), batchdefaults.RegisterDefaults(s),
		resourcedefaults.RegisterDefaults(s), schedulingdefaults.RegisterDefaults(s), storagedefaults.RegisterDefaults(s)))
	return s
})

func (c *Cluster) serveBuiltinKinds() {
	c.builtin = map[reflect.Type]*kind{}
	all := []*kind{newKind(definitionKind, "customresourcedefinitions", hasStatus|generations|conditional, nil)}
	for _, b := range builtinKinds {
		gvks, _, err := scheme.Scheme.ObjectKinds(b.object)
		utilruntime.Must(err)
		k := newKind(gvks[0], b.resource, b.traits, reflect.TypeOf(b.object).Elem())
		c.builtin[k.goType] = k
		all = append(all, k)
	}
	c.pods = kindFor[v1.Pod](c)
	c.nodes = kindFor[v1.Node](c)
	c.namespaces = kindFor[v1.Namespace](c)
	c.priorityClasses = kindFor[schedulingv1.PriorityClass](c)
	c.budgets = kindFor[policyv1.PodDisruptionBudget](c)
	c.policies = kindFor[admissionv1.ValidatingAdmissionPolicy](c)
	c.policyBindings = kindFor[admissionv1.ValidatingAdmissionPolicyBinding](c)
	c.pods.fields = podFields
	joinEventKinds(kindFor[eventsv1.Event](c), kindFor[v1.Event](c))

	served := map[schema.GroupVersionResource]*kind{}
	for _, k := range all {
		version := k.gvk.GroupVersion().String()
		if !slices.ContainsFunc(c.options.Without, func(s string) bool {
			return s == k.gvk.Group || s == version || s == version+"/"+k.resource
		}) {
			served[k.gvr()] = k
		}
	}
	c.served.Store(&served)
}

func newKind(gvk schema.GroupVersionKind, resource string, t traits, goType reflect.Type) *kind {
	k := &kind{gvk: gvk, resource: resource, traits: t, goType: goType}
	k.table = &table{kind: k, records: map[key]*record{}}
	return k
}

// kindFor returns nil for a type that is not built in.
func kindFor[T any](c *Cluster) *kind { return c.builtin[reflect.TypeFor[T]()] }

func (k *kind) is(t traits) bool { return k.traits&t != 0 }
func (k *kind) gvr() schema.GroupVersionResource {
	return k.gvk.GroupVersion().WithResource(k.resource)
}
func (k *kind) gr() schema.GroupResource { return k.gvr().GroupResource() }

func (k *kind) newObject() Object {
	if k.goType == nil {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(k.gvk)
		return object
	}
	return reflect.New(k.goType).Interface().(Object)
}

// subresources lists the kind's subresources by name.
func (k *kind) subresources() []string {
	switch {
	case k.goType == reflect.TypeFor[v1.Pod]():
		return podSubresources
	case k.is(hasStatus):
		return []string{"status"}
	}
	return nil
}
