package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/translate"
)

const (
	// Each auditEvery, about auditSlice records are audited. A round begins at most each auditRound.
	auditEvery = time.Second
	auditSlice = 2000
	auditRound = 20 * time.Second
)

// errDrift ends a loop whose books are wrong. The next is built from nothing.
var errDrift = errors.New("the books differ from the pods")

// selfAudit compares the books with the records, and the records with the informer's pods.
type selfAudit struct {
	cache listers.PodLister
	at    time.Time // of the next slice
	books ledger.Auditor
	// What is left of this round, once the books are done. Objects or specs would keep outdated pods in memory.
	pods    []cache.ObjectName
	records *inspect.Cursor // nil once it has been read
	// A difference may only be a change that is on its way to the inbox. So the pod is a
	// suspect first, and counts as drift if it still differs at the next slice.
	suspectPods    []*v1.Pod
	suspectRecords []*ledger.PodSpec
}

// audit does the next slice, if it is time. The inbox must have been taken in.
func (l *loop) audit(now time.Time) error {
	a := &l.selfAudit
	if now.Before(a.at) {
		return nil
	}
	var faults []error
	for _, pod := range a.suspectPods {
		if l.unrecorded(pod) {
			faults = append(faults, fmt.Errorf("pod %s/%s is not on the books as it is in the cluster", pod.Namespace, pod.Name))
		}
	}
	for _, spec := range a.suspectRecords {
		if l.outlived(spec) {
			faults = append(faults, fmt.Errorf("pod %s/%s is on the books, and not in the cluster", spec.Namespace, spec.Name))
		}
	}
	a.suspectPods = l.suspectPods()
	a.suspectRecords = l.suspectRecords()
	a.at = time.Now().Add(auditEvery)
	if len(a.pods) == 0 && a.records == nil && len(a.suspectPods)+len(a.suspectRecords) == 0 {
		faults = append(faults, l.auditBooks(now)...)
	}
	if len(faults) == 0 {
		return nil
	}
	const named = 10
	l.Views().AddDrift(len(faults))
	l.log.Error("The books have drifted, and will be rebuilt", "differences", len(faults), "error", errors.Join(faults[:min(named, len(faults))]...))
	return errDrift
}

// auditBooks does a slice of the books, and after the last lists the pods for the rest of the round.
func (l *loop) auditBooks(now time.Time) []error {
	a := &l.selfAudit
	faults, ended := l.engine.AuditSlice(&a.books, auditSlice)
	if !ended {
		return faults
	}
	pods, _ := a.cache.List(labels.Everything()) // It cannot fail.
	a.pods = make([]cache.ObjectName, len(pods))
	for i, pod := range pods {
		a.pods[i] = cache.MetaObjectToName(pod)
	}
	a.records = l.engine.Inspect().Pods()
	a.at = now.Add(auditRound)
	return faults
}

// current returns a pod as the informer has it, or nil.
func (a *selfAudit) current(name cache.ObjectName) *v1.Pod {
	pod, _ := a.cache.Pods(name.Namespace).Get(name.Name)
	return pod
}

// suspectPods goes through one slice of the informer's pods, and returns those that differ from their records.
func (l *loop) suspectPods() (suspects []*v1.Pod) {
	a := &l.selfAudit
	count := min(len(a.pods), auditSlice/2)
	for _, name := range a.pods[:count] {
		if pod := a.current(name); pod != nil && l.unrecorded(pod) {
			suspects = append(suspects, pod)
		}
	}
	a.pods = a.pods[count:]
	if len(a.pods) == 0 {
		a.pods = nil // It lets go of the whole list.
	}
	return suspects
}

// suspectRecords goes through one slice of the records, and returns those whose pod the informer does not have.
func (l *loop) suspectRecords() (suspects []*ledger.PodSpec) {
	a := &l.selfAudit
	if a.records == nil {
		return nil
	}
	more := a.records.Read(auditSlice/2, func(record inspect.Pod) {
		if !record.Spec.StandIn && !record.Spec.LoneClaim && l.outlived(record.Spec) {
			suspects = append(suspects, record.Spec)
		}
	})
	if !more {
		a.records = nil
	}
	return suspects
}

// unrecorded reports whether the informer still has this version of a pod, while the engine's record differs from it.
func (l *loop) unrecorded(pod *v1.Pod) bool {
	if l.selfAudit.current(cache.MetaObjectToName(pod)) != pod {
		return false
	}
	spec := l.translator.Pod(pod)
	record, recorded := l.engine.Inspect().Pod(string(pod.UID))
	switch {
	case spec == nil:
		return recorded
	case spec.Node == "" && (translate.IsPlaceholder(pod) || l.cluster.early[pod.Namespace][pod.UID] != nil || l.admission.keepsOut(pod.UID)):
		return false
	}
	return !recorded || spec.Node != "" && record.Node != spec.Node || !slices.Equal(record.Spec.Request, l.constraints.Devices().RequestOf(spec))
}

// outlived reports that a pod is still on the books, and the informer does not have it.
func (l *loop) outlived(spec *ledger.PodSpec) bool {
	pod := l.selfAudit.current(cache.NewObjectName(spec.Namespace, spec.Name))
	_, recorded := l.engine.Inspect().Pod(spec.UID)
	return recorded && (pod == nil || string(pod.UID) != spec.UID)
}
