package translate

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// Node returns what the core needs of a node, without the devices of its ResourceSlices.
func Node(object *v1.Node) *node.Spec {
	spec := &node.Spec{Name: object.Name, Labels: object.Labels, Cordoned: object.Spec.Unschedulable, Capacity: amounts(object.Status.Allocatable, 0), Ref: object}
	spec.Capacity.Sort()
	for i := range spec.Capacity {
		// No sum over a cluster's nodes may saturate, or it could not be undone.
		spec.Capacity[i].Value = min(spec.Capacity[i].Value, resource.Largest)
	}
	return spec
}

// SameNode reports that an update of a node, such as a heartbeat, means nothing to scheduling.
func SameNode(a, b *v1.Node) bool {
	return a.UID == b.UID && a.Spec.Unschedulable == b.Spec.Unschedulable && maps.Equal(a.Labels, b.Labels) &&
		maps.EqualFunc(a.Status.Allocatable, b.Status.Allocatable, apiresource.Quantity.Equal) &&
		slices.Equal(a.Status.DeclaredFeatures, b.Status.DeclaredFeatures) &&
		equality.Semantic.DeepEqual(a.Spec.Taints, b.Spec.Taints)
}
