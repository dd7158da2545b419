package workload

import (
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

var jobs = &Kind{
	Name: "Job", Resource: batchv1.SchemeGroupVersion.WithResource("jobs"), Example: &batchv1.Job{},
	Client:  func(client kubernetes.Interface) rest.Interface { return client.BatchV1().RESTClient() },
	read:    readJob,
	manager: &manager{suspend: []string{"spec", "suspend"}, plan: planJob, roleOn: func(*v1.Pod) string { return "" }},
}

// Job is what a Job means for its pods. It is zero for one that is not known.
type Job struct {
	// Width is how many pods it starts with.
	Width int
	// Owed is how many completions it still needs; 0 if it counts none.
	Owed int
	// DeadlineSeconds is its activeDeadlineSeconds, or 0. They run from Started, in seconds since 1970, or 0.
	DeadlineSeconds, Started int64
	// Forgiving says that an eviction is not to count as a failure: its podFailurePolicy asks for nothing else.
	Forgiving bool

	// winnable is its completions, less the indexes that have failed for good.
	winnable int
}

// InWaves reports whether it has more completions than pods at once.
func (j *Job) InWaves() bool { return j.winnable > j.Width }

// OfJob returns what the watch would keep of a Job.
func OfJob(job *batchv1.Job) *Object { return jobs.trim(job) }

func readJob(object any) facts {
	job := object.(*batchv1.Job)
	spec := &job.Spec
	status := &job.Status
	parallelism := ptr.Deref(spec.Parallelism, 1)
	read := Job{
		Width:           int(min(parallelism, ptr.Deref(spec.Completions, parallelism))),
		DeadlineSeconds: ptr.Deref(spec.ActiveDeadlineSeconds, 0),
		Forgiving:       forgives(spec.PodFailurePolicy),
	}
	if status.StartTime != nil {
		read.Started = status.StartTime.Unix()
	}
	if spec.Completions != nil {
		succeeded := int(status.Succeeded)
		if uncounted := status.UncountedTerminatedPods; uncounted != nil {
			succeeded += len(uncounted.Succeeded)
		}
		read.winnable = int(*spec.Completions) - countIndexes(ptr.Deref(status.FailedIndexes, ""))
		read.Owed = max(0, read.winnable-succeeded)
	}
	over := ptr.Deref(spec.Suspend, false) || slices.ContainsFunc(status.Conditions, endsJob)
	return facts{most: int(parallelism), over: over, job: read}
}

func planJob(object any) *plan {
	job := object.(*batchv1.Job)
	spec := &job.Spec
	if slices.ContainsFunc(job.Status.Conditions, endsJob) || ptr.Deref(spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return nil
	}
	read := readJob(job).job
	count := read.Width
	switch {
	case spec.Completions != nil:
		count = min(count, read.Owed)
	case job.Status.Succeeded > 0:
		count = 0 // A work queue gets no new pod after its first success.
	}
	return &plan{suspended: ptr.Deref(spec.Suspend, false), parts: []part{{count: count, path: "/spec/template", template: &spec.Template}}}
}

// endsJob counts the two conditions that come while the last pods are stopped, as well as the final ones.
func endsJob(condition batchv1.JobCondition) bool {
	switch condition.Type {
	case batchv1.JobComplete, batchv1.JobFailed, batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget:
		return condition.Status == v1.ConditionTrue
	}
	return false
}

// forgives follows the first rule that speaks of an evicted pod. A rule that ignores
// it is served too by forgiving, since an ignored failure still lengthens the back-off.
func forgives(policy *batchv1.PodFailurePolicy) bool {
	if policy == nil {
		return true
	}
	evicted := batchv1.PodFailurePolicyOnPodConditionsPattern{Type: v1.DisruptionTarget, Status: v1.ConditionTrue}
	for _, rule := range policy.Rules {
		if slices.Contains(rule.OnPodConditions, evicted) {
			return rule.Action == batchv1.PodFailurePolicyActionIgnore
		}
	}
	return true
}

// countIndexes counts those of a list such as "1,3-5".
func countIndexes(list string) int {
	count := 0
	for interval := range strings.SplitSeq(list, ",") {
		from, to, ranges := strings.Cut(interval, "-")
		if !ranges {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr == nil && lastErr == nil {
			count += max(0, last-first+1)
		}
	}
	return count
}

// completionOf tells a Job's successes apart. Two pods of one index are one completion.
func completionOf(pod *v1.Pod) string {
	if index, indexed := pod.Labels[batchv1.JobCompletionIndexAnnotation]; indexed {
		return index
	}
	return string(pod.UID)
}
