package webhook

import (
	"context"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// manage suspends a new workload that has the label. With all, which the chart asks for in
// the namespaces that it routes, it first gives the label to one that says nothing.
//
// It also names allot in the templates. Pods that went to another scheduler would never take their room.
func (a *Admitter) manage(ctx context.Context, r *request, all bool) (verdict, error) {
	if r.Operation != admissionv1.Create {
		return verdict{}, nil
	}
	w, err := workload.Admit(r.Kind, r.Object.Raw)
	if w == nil {
		return verdict{}, err
	}
	label, labelled := w.Meta.GetLabels()[workload.ManagedKey]
	edits, obstacle := a.suspension(r, w)
	adopted := all && !labelled && obstacle == "" && !w.Suspended && isSubmitted(w.Meta) && a.routes(ctx, r.Namespace)
	if label != "true" && !adopted {
		return verdict{}, nil
	}

	var answer verdict
	annotations := map[string]string{}
	if obstacle == "" {
		annotations[workload.NoteKey] = workload.Note{Generation: 1}.String()
	} else {
		answer.warnings = []string{"the workload has the label " + workload.ManagedKey + ", but allot cannot hold room for it: " + obstacle}
	}
	// A Job's template is stamped as any Job's is. The operators of other kinds could not pass such a stamp on.
	if r.Kind.Kind != "Job" && !a.trusts(r.UserInfo, nil) {
		annotations[userInfoKey] = stampOf(r.UserInfo)
	}
	top := &template{}
	answer.patch = slices.Concat(edits,
		top.set("labels", w.Meta.GetLabels(), map[string]string{workload.ManagedKey: "true"}),
		top.set("annotations", w.Meta.GetAnnotations(), annotations))
	return answer, nil
}

// suspension returns the edits of a workload's spec that have it wait for allot, or says why it cannot.
func (a *Admitter) suspension(r *request, w *workload.Admission) (edits []edit, obstacle string) {
	if !w.Manageable {
		return nil, "another controller manages it, or it cannot be suspended"
	}
	for _, path := range slices.Sorted(maps.Keys(w.SchedulerNames)) {
		name := w.SchedulerNames[path]
		switch {
		case slices.Contains(a.rules.SchedulerNames, name):
		case slices.Contains(a.rules.DefaultSchedulerNames, name):
			edits = append(edits, edit{"add", path + "/spec/schedulerName", a.rules.SchedulerNames[0]})
		default:
			return nil, "a template names another scheduler"
		}
	}
	return append(edits, setTrue(r.Object.Raw, w.Suspend)), ""
}

// isSubmitted reports that no controller has made a workload, other than a CronJob. Another might undo the suspension.
func isSubmitted(meta metav1.Object) bool {
	controller := metav1.GetControllerOfNoCopy(meta)
	return controller == nil || controller.Kind == "CronJob"
}

// routes reports whether YuniKorn's settings, if they are on, route a namespace that the chart's selector has chosen.
func (a *Admitter) routes(ctx context.Context, namespace string) bool {
	settings := a.settings.Load()
	if settings == nil {
		return true
	}
	routed, _ := settings.treatment(namespace, a.annotationsOf(ctx, namespace))
	return routed
}

// setTrue returns the edit that sets a field of an object, and adds what is missing above it.
func setTrue(object []byte, path []string) edit {
	var content map[string]any
	_ = json.Unmarshal(object, &content) // Admit has parsed it.
	var value any = true
	for len(path) > 1 {
		parent, _, _ := unstructured.NestedFieldNoCopy(content, path[:len(path)-1]...)
		if parent != nil {
			break
		}
		value = map[string]any{path[len(path)-1]: value}
		path = path[:len(path)-1]
	}
	return edit{"add", "/" + strings.Join(path, "/"), value}
}
