package snapshot

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const taskGroupsKey = "yunikorn.apache.org/task-groups"

// allowed names the fields that are kept, several to a key. A nil value keeps a
// field whole; any other says what is kept within it, or within each of its items.
type allowed map[string]allowed

func (a allowed) and(more allowed) allowed {
	both := maps.Clone(a)
	maps.Copy(both, more)
	return both
}

func object(rest allowed) allowed { return allowed{"metadata": metadata}.and(rest) }

// of returns what is allowed of a value, with which it shares memory.
func (a allowed) of(value any) any {
	if a == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for names, within := range a {
			for name := range strings.FieldsSeq(names) {
				if field := within.of(value[name]); field != nil {
					kept[name] = field
				}
			}
		}
		return kept
	case []any:
		var kept []any
		for _, item := range value {
			if fields, _ := a.of(item).(map[string]any); len(fields) > 0 {
				kept = append(kept, fields)
			}
		}
		if kept != nil {
			return kept
		}
	}
	return nil
}

// trim returns what a snapshot keeps of an object.
func (k *kind) trim(whole *unstructured.Unstructured) (json.RawMessage, error) {
	kept := unstructured.Unstructured{Object: k.allowedOf(whole).of(whole.Object).(map[string]any)}
	trimAnnotations(&kept)
	trimTemplates(kept.Object["spec"])
	if spec, _ := kept.Object["spec"].(map[string]any); spec["volumes"] != nil {
		// Of a volume that no node is chosen for, only the name is left.
		volumes, _ := spec["volumes"].([]any)
		spec["volumes"] = slices.DeleteFunc(volumes, func(volume any) bool { return len(volume.(map[string]any)) == 1 })
	}
	return json.Marshal(kept.Object)
}

func trimAnnotations(kept *unstructured.Unstructured) {
	annotations := kept.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !allowsAnnotation(key) })
	if text, ok := annotations[taskGroupsKey]; ok {
		annotations[taskGroupsKey] = withoutAnnotations(text)
	}
	if len(annotations) == 0 {
		annotations = nil
	}
	kept.SetAnnotations(annotations)
}

// withoutAnnotations drops from task groups the annotations for their members,
// which may be anything. A text that does not parse is replaced by another that does not.
func withoutAnnotations(taskGroups string) string {
	if !strings.Contains(strings.ToLower(taskGroups), `"annotations"`) {
		return taskGroups
	}
	var groups []map[string]json.RawMessage
	if json.Unmarshal([]byte(taskGroups), &groups) != nil {
		return "(not a JSON list of task groups)"
	}
	for _, group := range groups {
		maps.DeleteFunc(group, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, "annotations") })
	}
	text, _ := json.Marshal(groups) // It was JSON a moment ago.
	return string(text)
}
