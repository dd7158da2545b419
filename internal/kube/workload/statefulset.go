package workload

import appsv1 "k8s.io/api/apps/v1"

var statefulSets = &Kind{
	Name: "StatefulSet", Resource: appsv1.SchemeGroupVersion.WithResource("statefulsets"), Example: &appsv1.StatefulSet{}, Client: appsClient,
	read: func(object any) facts { return replicated(object.(*appsv1.StatefulSet).Spec.Replicas) },
}
