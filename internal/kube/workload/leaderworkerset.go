package workload

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Each group of a LeaderWorkerSet is an application.
var leaderWorkerSets = &Kind{
	Name: "LeaderWorkerSet", Resource: schema.GroupVersionResource{Group: "leaderworkerset.x-k8s.io", Version: "v1", Resource: "leaderworkersets"},
	read:    readLeaderWorkerSet,
	nameOn:  func(pod *v1.Pod) string { return pod.Labels["leaderworkerset.sigs.k8s.io/name"] },
	groupOn: func(pod *v1.Pod) string { return pod.Labels["leaderworkerset.sigs.k8s.io/group-index"] },
}

func readLeaderWorkerSet(object any) facts {
	set := fieldsOf(object)
	return facts{most: set.count("spec", "leaderWorkerTemplate", "size"), over: set.count("spec", "replicas") == 0}
}
