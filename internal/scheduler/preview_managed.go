package scheduler

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// resumedPrefix begins the UID of a pod that a preview makes for a workload. Such a pod has no fate beside its workload's.
const resumedPrefix = "resumed-"

// recordWorkload gives a managed workload a fate, under a name such as job/train.
func (p *Preview) recordWorkload(gang *ledger.GangSpec, course Course, why *reason.Reason) {
	spec := gang.StandIn("", gang.Declaration.Roles[0].Template)
	spec.Name = strings.ToLower(workload.ReferenceOf(translate.GangObject(gang)).Kind) + "/" + gang.Name
	p.record(spec, course, "", why)
}

// Resume makes a workload's pods at once.
func (w *previewWorld) Resume(d decision.Resume) {
	w.recordWorkload(d.Gang, Starts, nil)
	for _, role := range d.Gang.Declaration.Roles {
		for range role.Min {
			w.made++
			pod := *translate.Object(role.Template)
			pod.Kind = "Pod"
			pod.Name = fmt.Sprint(pod.Name, "-", w.made)
			pod.UID = types.UID(fmt.Sprint(resumedPrefix, w.made))
			pod.Spec.Priority = &role.Template.Priority
			w.take(watch.Change{New: &pod})
		}
	}
}

// Suspend deletes the pods of a workload that wait.
func (w *previewWorld) Suspend(d decision.Suspend) {
	w.recordWorkload(d.Gang, Waits, d.Why)
	var gone []*v1.Pod
	for _, spec := range w.loop.engine.Inspect().Unbound() {
		if spec.Namespace == d.Gang.Namespace && spec.Member != nil && spec.Member.Gang == d.Gang.Key {
			gone = append(gone, translate.Object(spec))
		}
	}
	for _, pod := range gone {
		w.take(watch.Change{Old: pod})
	}
}
