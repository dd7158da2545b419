package workload

import "k8s.io/apimachinery/pkg/runtime/schema"

var pyTorchJobs = &Kind{
	Name: "PyTorchJob", Resource: schema.GroupVersionResource{Group: "kubeflow.org", Version: "v1", Resource: "pytorchjobs"},
	read: readPyTorchJob,
}

func readPyTorchJob(object any) facts {
	job := fieldsOf(object)
	read := facts{over: job.value("spec", "runPolicy", "suspend") == true || job.hasCondition("Succeeded") || job.hasCondition("Failed")}
	if job.value("spec", "elasticPolicy") != nil {
		return read // It may grow.
	}
	for _, role := range []string{"Master", "Worker"} {
		if job.value("spec", "pytorchReplicaSpecs", role) != nil {
			read.most += job.count("spec", "pytorchReplicaSpecs", role, "replicas")
		}
	}
	return read
}
