package workload

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const replicaTypeLabel = "training.kubeflow.org/replica-type"

var pyTorchJobs = &Kind{
	Name: "PyTorchJob", Resource: schema.GroupVersionResource{Group: "kubeflow.org", Version: "v1", Resource: "pytorchjobs"},
	read: readPyTorchJob,
	manager: &manager{
		suspend: []string{"spec", "runPolicy", "suspend"}, plan: planPyTorchJob,
		roleOn: func(pod *v1.Pod) string { return pod.Labels[replicaTypeLabel] },
	},
}

func readPyTorchJob(object any) facts {
	job := fieldsOf(object)
	read := facts{over: job.value("spec", "runPolicy", "suspend") == true || pyTorchJobEnded(job)}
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

func pyTorchJobEnded(job fields) bool {
	return job.hasCondition("Succeeded") || job.hasCondition("Failed")
}

func planPyTorchJob(object any) *plan {
	job := fieldsOf(object)
	if manager := job.text("spec", "runPolicy", "managedBy"); pyTorchJobEnded(job) || manager != "" && manager != "kubeflow.org/training-operator" {
		return nil
	}
	p := &plan{suspended: job.value("spec", "runPolicy", "suspend") == true}
	for _, role := range []string{"Master", "Worker"} {
		replicas, _ := job.value("spec", "pytorchReplicaSpecs", role).(map[string]any)
		if replicas == nil {
			continue
		}
		name := strings.ToLower(role)
		p.parts = append(p.parts, part{
			name: name, count: fields(replicas).count("replicas"),
			path: "/spec/pytorchReplicaSpecs/" + role + "/template", template: templateIn(replicas, "template"),
			labels: map[string]string{replicaTypeLabel: name},
		})
	}
	return p
}
