package mockcluster

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var definitionKind = schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}

// parseDefinition returns the kind that a CustomResourceDefinition adds: its storage version, and no other.
func (c *Cluster) parseDefinition(object Object) (*kind, field.ErrorList) {
	var definition struct {
		Spec struct {
			Group string `json:"group"`
			Scope string `json:"scope"`
			Names struct {
				Kind   string `json:"kind"`
				Plural string `json:"plural"`
			} `json:"names"`
			Versions []struct {
				Name         string         `json:"name"`
				Storage      bool           `json:"storage"`
				Subresources map[string]any `json:"subresources"`
			} `json:"versions"`
		} `json:"spec"`
	}
	path := field.NewPath("spec")
	spec := &definition.Spec
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.(*unstructured.Unstructured).Object, &definition); err != nil {
		return nil, field.ErrorList{field.TypeInvalid(path, field.OmitValueType{}, err.Error())}
	}
	if spec.Names.Kind == "" || object.GetName() != spec.Names.Plural+"."+spec.Group {
		return nil, field.ErrorList{field.Invalid(path.Child("names"), spec.Names, `must have a kind, and metadata.name must be plural+"."+group`)}
	}
	for _, k := range c.builtin {
		if k.gvk.Group == spec.Group {
			return nil, field.ErrorList{field.Invalid(path.Child("group"), spec.Group, "is built in")}
		}
	}
	for _, version := range spec.Versions {
		if !version.Storage {
			continue
		}
		t := generations | conditional
		if spec.Scope == "Namespaced" {
			t |= namespaced
		}
		if _, ok := version.Subresources["status"]; ok {
			t |= hasStatus
		}
		return newKind(schema.GroupVersionKind{Group: spec.Group, Version: version.Name, Kind: spec.Names.Kind}, spec.Names.Plural, t, nil), nil
	}
	return nil, field.ErrorList{field.Required(path.Child("versions"), "must have a storage version")}
}

// establish gives a new definition the status that clients wait for.
func establish(definition Object) {
	definition.(*unstructured.Unstructured).Object["status"] = map[string]any{"conditions": []any{
		map[string]any{"type": "NamesAccepted", "status": "True"},
		map[string]any{"type": "Established", "status": "True"},
	}}
}

// redefine follows a change to a CustomResourceDefinition. Objects survive it if their kind and version do.
func (c *Cluster) redefine(definitions *kind, before, after *record) {
	served := maps.Clone(*c.served.Load())
	var old, next *kind
	if before != nil {
		if k, _ := c.parseDefinition(definitions.decode(before)); k != nil {
			old = served[k.gvr()]
			delete(served, k.gvr())
		}
	}
	if after != nil {
		next, _ = c.parseDefinition(definitions.decode(after))
		if next != nil {
			served[next.gvr()] = next
		}
	}
	switch {
	case old == nil:
	case next != nil && next.gvk == old.gvk:
		next.table = old.table
	default:
		for _, r := range old.table.list(selector{}) {
			c.commit(old.table, r, nil)
		}
		for _, w := range old.table.watches {
			w.end(timedOut)
		}
	}
	c.served.Store(&served)
}
