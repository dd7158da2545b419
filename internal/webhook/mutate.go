package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
)

// template is a pod, or a workload's template for pods, as far as admission reads it.
type template struct {
	Metadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		SchedulerName string `json:"schedulerName"`
	} `json:"spec"`

	raw  json.RawMessage
	path string // from the top of the object, as a JSON pointer
}

func readTemplate(kind string, object []byte) (*template, error) {
	t := &template{raw: object}
	var steps []string
	switch kind {
	case "Pod":
	case "CronJob":
		steps = []string{"spec", "jobTemplate", "spec", "template"}
	default:
		steps = []string{"spec", "template"}
	}
	for _, step := range steps {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(t.raw, &fields); err != nil {
			return nil, fmt.Errorf("read the %s: %w", kind, err)
		}
		t.raw = fields[step]
		t.path += "/" + step
		if t.raw == nil {
			return nil, fmt.Errorf("the %s has no %s", kind, strings.Join(steps, "."))
		}
	}
	if err := json.Unmarshal(t.raw, t); err != nil {
		return nil, fmt.Errorf("read the %s: %w", kind, err)
	}
	return t, nil
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// set returns the edits that give some labels or annotations new values.
func (t *template) set(field string, present, wanted map[string]string) []edit {
	path := t.path + "/metadata/" + field
	if present == nil && len(wanted) > 0 {
		return []edit{{"add", path, wanted}}
	}
	var edits []edit
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		if present[key] != wanted[key] {
			edits = append(edits, edit{"add", path + "/" + pointerEscapes.Replace(key), wanted[key]})
		}
	}
	return edits
}

// mutate routes and stamps. Selected says that the chart's selector chose the
// namespace for routing. A workload is stamped but not routed, so that its pods
// follow the namespace as it is when they are made.
func (a *Admitter) mutate(ctx context.Context, r *request, selected bool) (verdict, error) {
	isPod := r.Kind.Kind == "Pod"
	if isPod && r.Operation != admissionv1.Create {
		return verdict{}, nil
	}
	t, err := readTemplate(r.Kind.Kind, r.Object.Raw)
	if err != nil {
		return verdict{}, err
	}
	settings := a.settings.Load()
	routed := selected
	labelled := false
	if selected && settings != nil {
		routed, labelled = settings.treatment(r.Namespace, a.annotationsOf(ctx, r.Namespace))
	}
	ours := slices.Contains(a.rules.SchedulerNames, t.Spec.SchedulerName)
	routable := !ours && slices.Contains(a.rules.DefaultSchedulerNames, t.Spec.SchedulerName)
	// The policy checks a workload's identity in every namespace that might one day be routed,
	// so an identity that a workload names is kept correct even where nothing is routed now.
	if concerned := ours || routable && (routed || !isPod && t.namesUser()); !concerned {
		return verdict{}, nil
	}

	var patch []edit
	identity, err := a.identityFor(r, t, settings)
	if err != nil {
		return verdict{}, err
	}
	if identity != "" {
		patch = t.set("annotations", t.Metadata.Annotations, map[string]string{userInfoKey: identity})
	}
	if isPod && routable {
		patch = append(patch, edit{"add", "/spec/schedulerName", a.rules.SchedulerNames[0]})
	}
	if isPod && routed && labelled {
		patch = append(patch, t.set("labels", t.Metadata.Labels, settings.labelsFor(r.Namespace, t))...)
	}
	return verdict{patch: patch}, nil
}
