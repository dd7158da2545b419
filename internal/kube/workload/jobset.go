package workload

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	jobSetLabel        = "jobset.sigs.k8s.io/jobset-name"
	replicatedJobLabel = "jobset.sigs.k8s.io/replicatedjob-name"
)

// A TrainJob makes one JobSet at once and passes its suspension on, so it needs no watch of its own.
var jobSets = &Kind{
	Name: "JobSet", Resource: schema.GroupVersionResource{Group: "jobset.x-k8s.io", Version: "v1alpha2", Resource: "jobsets"},
	read:   readJobSet,
	nameOn: func(pod *v1.Pod) string { return pod.Labels[jobSetLabel] },
	within: "TrainJob",
	manager: &manager{
		suspend: []string{"spec", "suspend"}, plan: planJobSet, mayComeShort: true,
		roleOn: func(pod *v1.Pod) string { return pod.Labels[replicatedJobLabel] },
	},
}

func readJobSet(object any) facts {
	set := fieldsOf(object)
	read := facts{over: set.value("spec", "suspend") == true || jobSetEnded(set)}
	for _, job := range set.items("spec", "replicatedJobs") {
		read.most += job.count("replicas") * job.count("template", "spec", "parallelism")
	}
	return read
}

func jobSetEnded(set fields) bool { return set.hasCondition("Completed") || set.hasCondition("Failed") }

func planJobSet(object any) *plan {
	set := fieldsOf(object)
	if manager := set.text("spec", "managedBy"); jobSetEnded(set) || manager != "" && manager != "jobset.sigs.k8s.io/jobset-controller" {
		return nil
	}
	succeeded := map[string]int{}
	for _, status := range set.items("status", "replicatedJobsStatus") {
		if status.value("succeeded") != nil {
			succeeded[status.text("name")] = status.count("succeeded")
		}
	}
	p := &plan{suspended: set.value("spec", "suspend") == true}
	for i, job := range set.items("spec", "replicatedJobs") {
		name := job.text("name")
		width := job.count("template", "spec", "parallelism")
		if job.value("template", "spec", "completions") != nil {
			width = min(width, job.count("template", "spec", "completions"))
		}
		p.parts = append(p.parts, part{
			name: name, count: max(job.count("replicas")-succeeded[name], 0) * width,
			path: fmt.Sprintf("/spec/replicatedJobs/%d/template/spec/template", i), template: templateIn(job, "template", "spec", "template"),
			labels: map[string]string{jobSetLabel: set.text("metadata", "name"), replicatedJobLabel: name},
		})
	}
	return p
}
