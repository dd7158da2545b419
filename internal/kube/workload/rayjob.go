package workload

import (
	"cmp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const rayClusterLabel = "ray.io/cluster"

// A RayJob's pods have two controllers: a RayCluster, and the Job of the submitter.
var rayJobs = &Kind{
	Name: "RayJob", Resource: schema.GroupVersionResource{Group: "ray.io", Version: "v1", Resource: "rayjobs"},
	read:   readRayJob,
	nameOn: rayJobOn,
}

// rayClusters are not watched. A RayJob's status names the one that it has made.
var rayClusters = &Kind{Name: "RayCluster"}

// readRayJob gives no most, since Ray's autoscaler may add workers.
func readRayJob(object any) facts {
	job := fieldsOf(object)
	ended := slices.Contains([]string{"Complete", "Failed"}, job.text("status", "jobDeploymentStatus"))
	read := facts{over: ended || job.value("spec", "suspend") == true}
	if selector, _ := job.value("spec", "clusterSelector").(map[string]any); len(selector) == 0 {
		read.rayCluster = job.text("status", "rayClusterName")
	}
	return read
}

// rayCluster returns the part that stands for a RayJob's cluster, or nil.
func (o *Object) rayCluster() *Object {
	if o == nil || o.facts.rayCluster == "" {
		return nil
	}
	return &Object{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.facts.rayCluster}, kind: rayClusters, owner: o.top()}
}

// rayJobOn knows a RayJob's pods by their task groups, before any object is known. KubeRay names
// the submitter's Job after the RayJob, and adds a dash and five characters for its cluster.
func rayJobOn(pod *v1.Pod) string {
	const submitter = "submittergroup"
	if !strings.Contains(pod.Annotations["yunikorn.apache.org/task-groups"], `"`+submitter+`"`) {
		return ""
	}
	if strings.TrimSpace(pod.Annotations["yunikorn.apache.org/task-group-name"]) == submitter {
		return cmp.Or(pod.Labels["ray.io/originated-from-cr-name"], pod.Labels[batchv1.JobNameLabel], pod.Labels["job-name"])
	}
	cluster := pod.Labels[rayClusterLabel]
	return cluster[:max(0, strings.LastIndexByte(cluster, '-'))]
}
