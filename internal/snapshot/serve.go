package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/allot-scheduler/allot/internal/mockcluster"
)

// Gaps says what a preview of the snapshot cannot see.
func (s *Snapshot) Gaps() []string {
	var gaps []string
	for _, r := range s.Resources {
		switch k := kindOf(r.gvk()); {
		case k == nil && len(r.Items) > 0:
			gaps = append(gaps, fmt.Sprintf("The objects of kind %.100q are left out: this release does not know %.100q.", r.Kind, r.APIVersion+" "+r.Kind))
		case k != nil && r.Forbidden:
			gaps = append(gaps, fmt.Sprintf("There was no right to list %s, so they count as none.", k.in("").GroupResource()))
		}
	}
	return gaps
}

func (r *Resource) gvk() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// Serve returns a cluster in memory that serves the snapshot's kinds, with
// those of its objects that keep is true for. It has no ConfigMap.
func (s *Snapshot) Serve(keep func(mockcluster.Object) bool) (*mockcluster.Cluster, error) {
	cluster := mockcluster.New(mockcluster.Options{Without: s.unserved(), History: 1})
	for _, class := range mockcluster.List[schedulingv1.PriorityClass](cluster, "") {
		_ = mockcluster.Delete[schedulingv1.PriorityClass](cluster, "", class.Name) // It was just listed.
	}
	for _, namespace := range mockcluster.List[v1.Namespace](cluster, "") {
		_ = mockcluster.Delete[v1.Namespace](cluster, "", namespace.Name)
	}
	// What others need comes first.
	for _, first := range []bool{true, false} {
		for _, r := range s.Resources {
			if k := kindOf(r.gvk()); k != nil && first == (k.name == "Namespace" || k.name == "PriorityClass") {
				if err := r.addTo(cluster, k, keep); err != nil {
					return nil, err
				}
			}
		}
	}
	return cluster, nil
}

// unserved lists the optional APIs that the snapshot's cluster lacked.
func (s *Snapshot) unserved() []string {
	var without []string
	for i := range kinds {
		k := &kinds[i]
		if k.group == devicesGroup && !slices.ContainsFunc(s.Resources, func(r Resource) bool { return kindOf(r.gvk()) == k }) {
			without = append(without, k.in(k.versions[0]).GroupVersion().String()+"/"+k.resource)
		}
	}
	return without
}

// asServed gives Kubernetes' own PodGroup the one version that the cluster in
// memory has. What the scheduler reads is the same in all.
func asServed(gvk schema.GroupVersionKind) schema.GroupVersionKind {
	if gvk.Group == schedulingGroup && gvk.Kind == "PodGroup" {
		gvk.Version = "v1beta1"
	}
	return gvk
}

func (r *Resource) addTo(cluster *mockcluster.Cluster, k *kind, keep func(mockcluster.Object) bool) error {
	gvk := asServed(r.gvk())
	if !scheme.Scheme.Recognizes(gvk) {
		if err := cluster.Add(k.definition(gvk.Version)); err != nil {
			return err
		}
	}
	for i, item := range r.Items {
		object, err := Decode(gvk, item)
		if err == nil && keep(object) {
			err = add(cluster, object)
		}
		if err != nil {
			return fmt.Errorf("%s number %d of the snapshot: %w", k.name, i+1, err)
		}
	}
	return nil
}

// Decode reads an object of a kind, as the Go type that it has if it is built in.
func Decode(gvk schema.GroupVersionKind, text []byte) (mockcluster.Object, error) {
	if typed, err := scheme.Scheme.New(asServed(gvk)); err == nil {
		if object, ok := typed.(mockcluster.Object); ok {
			err := json.Unmarshal(text, object)
			object.GetObjectKind().SetGroupVersionKind(asServed(gvk))
			return object, err
		}
	}
	object := &unstructured.Unstructured{}
	err := json.Unmarshal(text, &object.Object)
	object.SetGroupVersionKind(gvk)
	return object, err
}

func add(cluster *mockcluster.Cluster, object mockcluster.Object) error {
	if object.GetName() == "" {
		return errors.New("it has no name")
	}
	if _, ok := object.(*v1.Namespace); ok {
		object.SetDeletionTimestamp(nil) // or it would take none of its objects
	}
	err := cluster.Add(object)
	if apierrors.IsNotFound(err) { // The namespace went while the snapshot was taken.
		namespace := cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
		err = errors.Join(cluster.Add(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}), cluster.Add(object))
	}
	return err
}

// definition returns the CustomResourceDefinition of a kind that is not built in.
func (k *kind) definition(version string) *unstructured.Unstructured {
	scope := "Cluster"
	if k.namespaced {
		scope = "Namespaced"
	}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": map[string]any{"name": k.resource + "." + k.group},
		"spec": map[string]any{
			"group": k.group, "scope": scope, "names": map[string]any{"kind": k.name, "plural": k.resource},
			"versions": []any{map[string]any{"name": version, "storage": true}},
		},
	}}
}
