package workload

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
)

var deployments = &Kind{
	Name: "Deployment", Resource: appsv1.SchemeGroupVersion.WithResource("deployments"), Example: &appsv1.Deployment{}, Client: appsClient,
	read:   func(object any) facts { return replicated(object.(*appsv1.Deployment).Spec.Replicas) },
	nameOn: deploymentOn,
}

func appsClient(client kubernetes.Interface) rest.Interface { return client.AppsV1().RESTClient() }

// replicated takes a scale of 0 for a suspension. A rollout's surge is left out, since it passes.
func replicated(replicas *int32) facts {
	count := int(ptr.Deref(replicas, 1))
	return facts{most: count, over: count == 0}
}

// deploymentOn relies on a ReplicaSet's name, which is its Deployment's and the hash of its template.
func deploymentOn(pod *v1.Pod) string {
	hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	controller := metav1.GetControllerOfNoCopy(pod)
	if hash == "" || controller == nil || controller.Kind != "ReplicaSet" {
		return ""
	}
	name, made := strings.CutSuffix(controller.Name, "-"+hash)
	if !made {
		return ""
	}
	return name
}
