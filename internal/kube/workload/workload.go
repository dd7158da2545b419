// Package workload knows the objects that people submit, and which of them a pod belongs to.
//
// Each [Kind] is one small adapter in a file of its own. It cuts an object down to an [Object],
// and may find that object's name on a pod. So what lies between the two is not watched: a
// ReplicaSet, a RayCluster, or the StatefulSets of a LeaderWorkerSet. The [Index] holds the
// objects, and gives each pod its [Workload].
//
// A kind that has a manager can also wait suspended. Of such an object, [Managed] keeps the templates.
package workload

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Workload is the top object behind a pod. It is zero for a pod that has none.
type Workload struct {
	// ID names the application of its pods. It is known even if the object is not.
	ID string
	// Name is the object's own.
	Name string
	// Composite says that it has unlike parts, each with its own controller.
	Composite bool
	// Created is zero while the object is not known.
	Created time.Time
	// Most is the most pods that it runs at once; 0 if that is not known.
	Most int
	// Over says that it has ended, is suspended or is deleted.
	Over bool
	// Job is the Job that controls the pod, which may be only a part of the workload.
	Job Job
	// Managed is the workload itself, if allot suspends and resumes it.
	Managed *Object
}

// uidLength is how much of a UID an ID has.
const uidLength = 8

// ID ends in part of a UID, so that an object made again under its old name is a new application.
func ID(kind, name string, uid types.UID) string {
	id := strings.ToLower(kind) + "-" + name
	if uid == "" {
		return id
	}
	return id + "-" + string(uid[max(0, len(uid)-uidLength):])
}
