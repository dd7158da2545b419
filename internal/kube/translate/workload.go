package translate

import (
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// Workloads is where the translator looks up a pod's workload. Its caller keeps it up to date.
func (t *Translator) Workloads() *workload.Index { return t.workloads }

// enrol gives a pod its gang and its application, and what its workload says of both.
func (t *Translator) enrol(spec *ledger.PodSpec, pod *v1.Pod) {
	w := t.workloads.Of(pod)
	managed := t.joinManaged(spec, pod, &w)
	if !managed {
		t.join(spec, pod, &w)
	}
	// An application of one pod, or of a whole namespace, is not as old as any workload.
	ownAge := spec.Submission.ID == "" && (t.grouping == ByPod || t.grouping == ByNamespace)
	if spec.Submission.ID == "" {
		spec.Submission.ID = t.generatedID(pod, &w)
	}
	if !ownAge && !w.Created.IsZero() {
		spec.Submitted = w.Created.UnixMicro()
	}
	spec.Likeness = t.likeness(pod, w.Name)
	setDeadline(spec, &w.Job)
	if spec.Member != nil && !managed {
		limitGang(spec, &w)
	}
}

// limitGang tells a member how large its gang can be. A gang that is held together by
// an ID or a PodGroup may have the pods of other workloads too.
func limitGang(spec *ledger.PodSpec, w *workload.Workload) {
	member := spec.Member
	member.Over = w.Over
	own := spec.Submission.ID == w.ID
	if own {
		member.Most = w.Most
	}
	declared := member.Declares
	if declared == nil || len(declared.Roles) != 1 || declared.Roles[0].Template != nil {
		return
	}
	if own && !w.Composite || w.Job.Width >= declared.Minimum() {
		member.Owed = w.Job.Owed
		member.InWaves = w.Job.InWaves()
	}
}

// setDeadline makes a Job's deadline a known end of its pod. A pod begins no earlier
// than its Job, so the whole of the deadline bounds it whenever it is placed.
func setDeadline(spec *ledger.PodSpec, job *workload.Job) {
	if job.DeadlineSeconds == 0 {
		return
	}
	runtime := seconds(job.DeadlineSeconds) + spec.Grace
	if spec.MaxRuntime == 0 || runtime < spec.MaxRuntime {
		spec.MaxRuntime = runtime
		// The Job's owner may raise the deadline, so a pod that overruns on lent room must be evicted.
		spec.Enforced = false
	}
	if job.Started != 0 {
		spec.Deadline = time.Unix(job.Started, 0).Add(runtime).UnixMicro()
	}
}
