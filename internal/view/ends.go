package view

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// Ends says how the pods of an application have ended.
type Ends struct {
	SucceededPods, FailedPods, EvictedPods, DeletedPods int
	// Failed is set if the last pod to end by itself has failed, or the last driver. So a retry that succeeds makes up for a failure.
	Failed bool

	driverFailed bool
}

// removal is how a pod that the engine is about to lose has ended. The engine itself does not tell a failure from a deletion.
type removal struct {
	uid               string
	succeeded, failed bool
}

// Removing comes just before the engine is told that a pod has gone.
func (r *Recorder) Removing(pod *corev1.Pod) {
	r.ForgetGated(string(pod.UID))
	// A pod that is deleted while it runs is often failed by its kubelet on the way out.
	r.removing = removal{string(pod.UID), workload.Succeeded(pod), pod.Status.Phase == corev1.PodFailed && pod.DeletionTimestamp == nil}
}

func (r *Recorder) podEnded(now time.Time, c *course, entry *ledger.PodEntry) {
	c.Ended = now
	switch end := r.removing; {
	case end.uid != entry.Pod.UID: // It has moved to another application.
	case end.succeeded:
		c.SucceededPods++
		c.endedByItself(entry.Pod, false)
	case entry.Cause != nil:
		c.EvictedPods++
	case end.failed:
		c.FailedPods++
		c.endedByItself(entry.Pod, true)
	default:
		c.DeletedPods++
	}
}

func (e *Ends) endedByItself(pod *ledger.PodSpec, failed bool) {
	if pod.Driver {
		e.driverFailed = failed
	}
	e.Failed = failed || e.driverFailed
}
