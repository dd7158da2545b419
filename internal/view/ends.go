package view

import (
	"time"

	"github.com/allot-scheduler/allot/internal/usage"

	corev1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// Ends says how the pods of an application have ended.
type Ends struct {
	SucceededPods, FailedPods, EvictedPods, DeletedPods int
	usage.Failure
}

// removal is how a pod that the engine is about to lose has ended. The engine itself does not tell a failure from a deletion.
type removal struct {
	uid               string
	succeeded, failed bool
}

// Removing comes just before the engine is told that a pod has gone.
func (r *Recorder) Removing(pod *corev1.Pod) {
	r.ForgetGated(string(pod.UID))
	r.removing = removal{string(pod.UID), workload.Succeeded(pod), workload.Failed(pod)}
}

func (r *Recorder) podEnded(now time.Time, c *course, entry *ledger.PodEntry) {
	c.Ended = now
	switch end := r.removing; {
	case end.uid != entry.Pod.UID: // It has moved to another application.
	case end.succeeded:
		c.SucceededPods++
		c.EndedByItself(entry.Pod, false)
	case entry.Cause != nil:
		c.EvictedPods++
	case end.failed:
		c.FailedPods++
		c.EndedByItself(entry.Pod, true)
	default:
		c.DeletedPods++
	}
}
