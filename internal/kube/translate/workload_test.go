package translate

import (
	"fmt"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/allot-scheduler/allot/internal/kube/workload"
)

func TestAPodHasWhatItsJobSays(t *testing.T) {
	const (
		job = `
metadata: {name: j, uid: u, creationTimestamp: "1970-01-01T00:01:00Z"}
spec: {parallelism: 3, completions: 5, activeDeadlineSeconds: 600}
status: {succeeded: 3, startTime: "1970-01-01T00:02:00Z"}`
		timed = "submitted=1m0s runtime=10m30s deadline=12m30s"
		set   = "labels: {jobset.sigs.k8s.io/jobset-name: s}, "
	)
	gangOf := func(size int) string { return fmt.Sprintf("annotations: {allot.dev/gang-size: '%d'}", size) }
	for _, c := range []struct {
		grouping       Grouping
		metadata, want string
	}{
		{ByController, "", "job-j-u " + timed},
		{ByController, "labels: {applicationId: own}", "own " + timed},
		{ByController, "annotations: {allot.dev/max-runtime: 1m}", "job-j-u submitted=1m0s runtime=1m0s deadline=12m30s"},
		{ByNamespace, "", "yunikorn--autogen submitted=0s runtime=10m30s deadline=12m30s"},
		{ByNamespace, gangOf(4), "job-j-u " + timed + " owed=2 most=3"},
		{ByController, "labels: {applicationId: own}, " + gangOf(3), "own " + timed + " owed=2 most=0"},
		// These two gangs are larger than the Job, so they must have other pods.
		{ByController, "labels: {applicationId: own}, " + gangOf(4), "own " + timed + " owed=0 most=0"},
		{ByController, set + gangOf(4), "jobset-s submitted=0s runtime=10m30s deadline=12m30s owed=0 most=0"},
		{ByController, set + gangOf(3), "jobset-s submitted=0s runtime=10m30s deadline=12m30s owed=2 most=0"},
		{ByController, "annotations: {" + taskGroupsKey + ": '" + twoWorkers + "'}", "job-j-u " + timed + " owed=0 most=3"},
	} {
		var whole batchv1.Job
		var pod v1.Pod
		manifest := "spec: {schedulerName: allot}\nmetadata: {ownerReferences: [{kind: Job, name: j, uid: u, controller: true}], " + c.metadata + "}"
		if yaml.Unmarshal([]byte(job), &whole) != nil || yaml.Unmarshal([]byte(manifest), &pod) != nil {
			t.Fatalf("%s does not parse", c.metadata)
		}
		translator := New([]string{"allot"}, c.grouping)
		translator.Workloads().Set(workload.OfJob(&whole))
		spec := translator.Pod(&pod)
		got := fmt.Sprintf("%s submitted=%s runtime=%s deadline=%s", spec.Submission.ID,
			time.Duration(spec.Submitted)*time.Microsecond, spec.MaxRuntime, time.Duration(spec.Deadline)*time.Microsecond)
		if member := spec.Member; member != nil {
			got += fmt.Sprintf(" owed=%d most=%d", member.Owed, member.Most)
		}
		if got != c.want {
			t.Errorf("%s by %s:\ngot  %s\nwant %s", c.metadata, c.grouping, got, c.want)
		}
	}
}
