package snapshot

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/allot-scheduler/allot/internal/kube/workload"
)

// podTemplate keeps no more of a template than is kept of a pod.
var podTemplate = allowed{"metadata": {"labels annotations": nil}, "spec": pod["spec"]}

// managedFields has, by kind, what more is kept of a workload that waits without pods.
var managedFields = map[string]allowed{
	"Job": {"spec": {"managedBy": nil, "template": podTemplate}},
	"JobSet": {
		"spec":   {"managedBy": nil, "replicatedJobs": {"template": {"spec": {"completions": nil, "template": podTemplate}}}},
		"status": {"replicatedJobsStatus": {"name succeeded": nil}},
	},
	"RayJob": {"spec": {
		"managedBy shutdownAfterJobFinishes submissionMode": nil, "submitterPodTemplate": podTemplate,
		"rayClusterSpec": {
			"headGroupSpec":    {"template": podTemplate},
			"workerGroupSpecs": {"groupName replicas minReplicas maxReplicas numOfHosts suspend": nil, "template": podTemplate},
		},
	}, "status": {"startTime": nil}},
	"PyTorchJob": {"spec": {"runPolicy": {"managedBy": nil}, "pytorchReplicaSpecs": {"Master Worker": {"template": podTemplate}}}},
}

// allowedOf returns what is kept of an object.
func (k *kind) allowedOf(whole *unstructured.Unstructured) allowed {
	more := managedFields[k.name]
	if more == nil || whole.GetLabels()[workload.ManagedKey] != "true" {
		return k.allowed
	}
	return k.allowed.merged(more).merged(allowed{"metadata": {"generation": nil}})
}

// merged allows what either does. Where both have a key, neither may keep its field whole.
func (a allowed) merged(more allowed) allowed {
	both := a.and(more)
	for key, within := range more {
		if a[key] != nil {
			both[key] = a[key].merged(within)
		}
	}
	return both
}

// trimTemplates trims the annotations of each template within a value.
func trimTemplates(value any) {
	switch value := value.(type) {
	case map[string]any:
		if metadata, _ := value["metadata"].(map[string]any); metadata["annotations"] != nil {
			trimAnnotations(&unstructured.Unstructured{Object: value})
		}
		for _, field := range value {
			trimTemplates(field)
		}
	case []any:
		for _, item := range value {
			trimTemplates(item)
		}
	}
}
