package workload

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A TrainJob makes one JobSet at once and passes its suspension on, so it needs no watch of its own.
var jobSets = &Kind{
	Name: "JobSet", Resource: schema.GroupVersionResource{Group: "jobset.x-k8s.io", Version: "v1alpha2", Resource: "jobsets"},
	read:   readJobSet,
	nameOn: func(pod *v1.Pod) string { return pod.Labels["jobset.sigs.k8s.io/jobset-name"] },
	within: "TrainJob",
}

func readJobSet(object any) facts {
	set := fieldsOf(object)
	read := facts{over: set.value("spec", "suspend") == true || set.hasCondition("Completed") || set.hasCondition("Failed")}
	for _, job := range set.items("spec", "replicatedJobs") {
		read.most += job.count("replicas") * job.count("template", "spec", "parallelism")
	}
	return read
}
