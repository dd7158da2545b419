package doctor

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// managed looks for workloads that are suspended for allot to resume, and that it will not.
func (e *exam) managed(ctx context.Context) error {
	var suspended, foreign podCount
	count := func(into *podCount, kind *workload.Kind, w *workload.Admission) {
		into.count++
		into.example = kind.Name + " " + w.Meta.GetNamespace() + "/" + w.Meta.GetName()
	}
	isOurs := func(scheduler string) bool { return slices.Contains(e.SchedulerNames, scheduler) }
	for _, kind := range workload.Kinds {
		err := e.eachManaged(ctx, kind, func(w *workload.Admission) {
			switch {
			case !w.Suspended:
			case slices.ContainsFunc(slices.Collect(maps.Values(w.SchedulerNames)), isOurs):
				count(&suspended, kind, w)
			default:
				count(&foreign, kind, w)
			}
		})
		if err != nil {
			return err
		}
	}
	if foreign.count > 0 {
		e.report(Warning, "Create them again with schedulerName: "+e.SchedulerNames[0]+" in their templates, or resume them yourself.",
			"Suspended workloads that have the label %s and name another scheduler, so that allot never resumes them: %d, such as %s.",
			workload.ManagedKey, foreign.count, foreign.example)
	}
	if suspended.count > 0 && e.absent && !e.leading {
		e.report(Warning, `Install allot, or see "Resume everything after an uninstall" in docs/managed.md.`,
			"Suspended workloads that wait for allot, which is not installed: %d, such as %s.", suspended.count, suspended.example)
	}
	e.otherwiseOK("Managed workloads that are suspended: %d.", suspended.count)
	return nil
}

// eachManaged visits the workloads of a kind that have the label. A kind that is not served, or cannot be managed, has none.
func (e *exam) eachManaged(ctx context.Context, kind *workload.Kind, visit func(*workload.Admission)) error {
	resource := kind.Resource
	groupKind := metav1.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: kind.Name}
	if blank, err := workload.Admit(groupKind, []byte("{}")); blank == nil {
		return err
	}
	for next := ""; ; {
		body, err := e.client.Discovery().RESTClient().Get().AbsPath("/apis", resource.Group, resource.Version, resource.Resource).
			SetHeader("Accept", "application/json").
			Param("labelSelector", workload.ManagedKey+"=true").Param("limit", "500").Param("continue", next).Do(ctx).Raw()
		if apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		var page struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		if err := json.Unmarshal(body, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			w, err := workload.Admit(groupKind, item)
			if err != nil {
				return err
			}
			visit(w)
		}
		next = page.Metadata.Continue
		if next == "" {
			return nil
		}
	}
}
