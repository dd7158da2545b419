package mockcluster

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

func (w write) patch(patchType types.PatchType, patch []byte) (Object, error) {
	before, err := w.kind.find(w.key)
	if err != nil {
		return nil, err
	}
	return w.patchText(before, formatJSON.appendRecord(nil, w.kind, before, before.revision), patchType, patch)
}

// patchText updates a record to the patched form of the given JSON.
func (w write) patchText(before *record, text []byte, patchType types.PatchType, patch []byte) (Object, error) {
	var err error
	switch {
	case patchType == types.MergePatchType:
		text, err = jsonpatch.MergePatch(text, patch)
	case patchType == types.StrategicMergePatchType && w.kind.goType != nil:
		text, err = strategicpatch.StrategicMergePatch(text, patch, w.kind.newObject())
	case patchType == types.JSONPatchType:
		var steps jsonpatch.Patch
		steps, err = jsonpatch.DecodePatch(patch)
		if err == nil {
			text, err = steps.Apply(text)
			if err != nil {
				return nil, failure(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, err.Error())
			}
		}
	default:
		return nil, failure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
			"the body of the request was in an unknown format: "+string(patchType))
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	object := w.kind.newObject()
	if err := utiljson.Unmarshal(text, object); err != nil {
		return nil, w.invalid(field.Invalid(field.NewPath("patch"), string(patch), err.Error()))
	}
	return w.update(before, object)
}

// apply is a simple server-side apply: it creates the object or merges the manifest into it, and removes the fields
// that the same manager applied last time and now leaves out. It is always forced, keeps no managed fields, and
// removes no single item from a list that is merged by key.
func (w write) apply(manager string, body []byte) (Object, error) {
	if manager == "" {
		return nil, w.invalid(field.Required(field.NewPath("fieldManager"), "is required for apply patch"))
	}
	manager = joinResource(manager, w.subresource)
	object := w.kind.newObject()
	patch, manifest, err := parseManifest(body, object)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	w.applied = map[string]map[string]any{}
	before, err := w.kind.find(w.key)
	if err != nil {
		if w.subresource != "" {
			return nil, err
		}
		w.applied[manager] = manifest
		return w.create(object)
	}
	maps.Copy(w.applied, before.applied)
	w.applied[manager] = manifest

	var current map[string]any
	if err := utiljson.Unmarshal(formatJSON.appendRecord(nil, w.kind, before, before.revision), &current); err != nil {
		return nil, err
	}
	prune(current, before.applied[manager], manifest)
	text, err := json.Marshal(current)
	if err != nil {
		return nil, err
	}
	if w.kind.goType == nil {
		return w.patchText(before, text, types.MergePatchType, patch)
	}
	return w.patchText(before, text, types.StrategicMergePatchType, patch)
}

// parseManifest reads YAML into the object, refusing unknown fields, and returns it as JSON and as a tree too.
func parseManifest(body []byte, object Object) (text []byte, tree map[string]any, err error) {
	text, err = yaml.YAMLToJSON(body)
	if err != nil {
		return nil, nil, err
	}
	unknown, err := strictjson.UnmarshalStrict(text, object)
	if err := errors.Join(append(unknown, err)...); err != nil {
		return nil, nil, err
	}
	err = utiljson.Unmarshal(text, &tree)
	return text, tree, err
}

// prune removes from current the values that were in the last manifest and are not in the next.
func prune(current, last, next map[string]any) {
	for name, value := range last {
		if inLast, ok := value.(map[string]any); ok {
			inCurrent, _ := current[name].(map[string]any)
			inNext, _ := next[name].(map[string]any)
			prune(inCurrent, inLast, inNext)
		}
		_, kept := next[name]
		if rest, _ := current[name].(map[string]any); !kept && len(rest) == 0 {
			delete(current, name)
		}
	}
}
