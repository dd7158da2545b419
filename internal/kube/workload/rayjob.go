package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	rayClusterLabel = "ray.io/cluster"
	rayTypeLabel    = "ray.io/node-type"
	rayGroupLabel   = "ray.io/group"
)

// A RayJob's pods have two controllers: a RayCluster, and the Job of the submitter.
var rayJobs = &Kind{
	Name: "RayJob", Resource: schema.GroupVersionResource{Group: "ray.io", Version: "v1", Resource: "rayjobs"},
	read:    readRayJob,
	nameOn:  rayJobOn,
	manager: &manager{suspend: []string{"spec", "suspend"}, plan: planRayJob, roleOn: rayRoleOn, mayComeShort: true, divisible: true},
}

// rayClusters are not watched. A RayJob's status names the one that it has made.
var rayClusters = &Kind{Name: "RayCluster"}

// readRayJob gives no most, since Ray's autoscaler may add workers.
func readRayJob(object any) facts {
	job := fieldsOf(object)
	read := facts{over: rayJobEnded(job) || job.value("spec", "suspend") == true}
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

func rayJobEnded(job fields) bool {
	return slices.Contains([]string{"Complete", "Failed", "ValidationFailed"}, job.text("status", "jobDeploymentStatus"))
}

// planRayJob returns nil for what KubeRay does not suspend: a RayJob that keeps its cluster, or uses another's.
func planRayJob(object any) *plan {
	job := fieldsOf(object)
	selector, _ := job.value("spec", "clusterSelector").(map[string]any)
	manager := cmp.Or(job.text("spec", "managedBy"), "ray.io/kuberay-operator")
	if rayJobEnded(job) || len(selector) > 0 || job.value("spec", "shutdownAfterJobFinishes") != true || manager != "ray.io/kuberay-operator" {
		return nil
	}
	head := part{
		name: "head", count: 1, labels: map[string]string{rayTypeLabel: "head"},
		path: "/spec/rayClusterSpec/headGroupSpec/template", template: templateIn(job, "spec", "rayClusterSpec", "headGroupSpec", "template"),
	}
	// KubeRay rewrites the spec as it adds its finalizer, so the generation does not tell that a RayJob was created suspended.
	p := &plan{suspended: job.value("spec", "suspend") == true, parts: []part{head}, neverRan: job.value("status", "startTime") == nil}
	for i, group := range job.items("spec", "rayClusterSpec", "workerGroupSpecs") {
		name := group.text("groupName")
		p.parts = append(p.parts, part{
			name: "worker-" + name, count: rayWorkers(group), labels: map[string]string{rayTypeLabel: "worker", rayGroupLabel: name},
			path: fmt.Sprintf("/spec/rayClusterSpec/workerGroupSpecs/%d/template", i), template: templateIn(group, "template"),
		})
	}
	if cmp.Or(job.text("spec", "submissionMode"), "K8sJobMode") == "K8sJobMode" {
		p.parts = append(p.parts, raySubmitter(job, head.template.Spec.SchedulerName))
	}
	return p
}

// rayWorkers keeps a group's replicas between its least and its most, as KubeRay does.
func rayWorkers(group fields) int {
	replicas := 0
	for _, field := range []string{"replicas", "minReplicas"} {
		if group.value(field) != nil {
			replicas = max(replicas, group.count(field))
		}
	}
	if group.value("maxReplicas") != nil {
		replicas = min(replicas, group.count("maxReplicas"))
	}
	if group.value("suspend") == true {
		return 0
	}
	return replicas * group.count("numOfHosts")
}

// raySubmitter has KubeRay's default size, unless the RayJob has a template for it.
func raySubmitter(job fields, scheduler string) part {
	submitter := part{name: "submitter", count: 1}
	if job.value("spec", "submitterPodTemplate") != nil {
		submitter.path = "/spec/submitterPodTemplate"
		submitter.template = templateIn(job, "spec", "submitterPodTemplate")
		return submitter
	}
	requests := v1.ResourceList{v1.ResourceCPU: resource.MustParse("500m"), v1.ResourceMemory: resource.MustParse("200Mi")}
	submitter.template = &v1.PodTemplateSpec{Spec: v1.PodSpec{
		SchedulerName: scheduler, Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: requests}}},
	}}
	return submitter
}

func rayRoleOn(pod *v1.Pod) string {
	switch pod.Labels[rayTypeLabel] {
	case "head":
		return "head"
	case "worker":
		return "worker-" + pod.Labels[rayGroupLabel]
	}
	return "submitter"
}
