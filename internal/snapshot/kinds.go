package snapshot

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kind is a sort of object that the scheduler watches.
type kind struct {
	group, name, resource string
	versions              []string // the first that the cluster serves is taken
	namespaced            bool
	essential             bool // no preview makes sense without it
	allowed               allowed
}

func (k *kind) in(version string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.group, Version: version, Resource: k.resource}
}

func kindOf(gvk schema.GroupVersionKind) *kind {
	for i := range kinds {
		if k := &kinds[i]; k.group == gvk.Group && k.name == gvk.Kind && slices.Contains(k.versions, gvk.Version) {
			return k
		}
	}
	return nil
}

// Keeps reports whether snapshots keep objects of a kind.
func Keeps(gvk schema.GroupVersionKind) bool { return kindOf(gvk) != nil }

const (
	storageGroup    = "storage.k8s.io"
	devicesGroup    = "resource.k8s.io"
	schedulingGroup = "scheduling.k8s.io"
)

var stable = []string{"v1"}

// kinds are listed in this order. Pods come first, so that what a pod refers
// to is there even if both were made while the snapshot was taken.
var kinds = []kind{
	{name: "Pod", resource: "pods", versions: stable, namespaced: true, essential: true, allowed: pod},
	{name: "Node", resource: "nodes", versions: stable, essential: true, allowed: object(allowed{
		"spec": {"unschedulable taints": nil}, "status": {"allocatable declaredFeatures": nil},
	})},
	{name: "Namespace", resource: "namespaces", versions: stable, essential: true, allowed: object(nil)},
	{name: "ResourceQuota", resource: "resourcequotas", versions: stable, namespaced: true, allowed: object(allowed{
		"spec": {"scopes scopeSelector": nil}, "status": {"hard used": nil},
	})},
	{name: "PersistentVolumeClaim", resource: "persistentvolumeclaims", versions: stable, namespaced: true, allowed: object(allowed{
		"spec": volumeClaim, "status": {"phase accessModes capacity": nil},
	})},
	{name: "PersistentVolume", resource: "persistentvolumes", versions: stable, allowed: object(allowed{
		"spec": disks.and(allowed{
			"capacity accessModes claimRef storageClassName volumeMode nodeAffinity volumeAttributesClassName": nil,
			"csi": {"driver volumeHandle": nil},
		}),
		"status": {"phase": nil},
	})},
	{group: storageGroup, name: "StorageClass", resource: "storageclasses", versions: stable, allowed: object(allowed{
		"provisioner volumeBindingMode allowedTopologies": nil,
	})},
	{group: storageGroup, name: "CSINode", resource: "csinodes", versions: stable, allowed: object(allowed{
		"spec": {"drivers": {"name topologyKeys allocatable": nil}},
	})},
	{group: storageGroup, name: "CSIDriver", resource: "csidrivers", versions: stable, allowed: object(allowed{
		"spec": {"attachRequired storageCapacity preventPodSchedulingIfMissing": nil},
	})},
	{group: storageGroup, name: "CSIStorageCapacity", resource: "csistoragecapacities", versions: stable, namespaced: true, allowed: object(allowed{
		"nodeTopology storageClassName capacity maximumVolumeSize": nil,
	})},
	{group: storageGroup, name: "VolumeAttachment", resource: "volumeattachments", versions: stable, allowed: object(allowed{
		"spec": {"attacher nodeName": nil, "source": {"persistentVolumeName": nil}}, "status": {"attached": nil},
	})},
	// The config of claims and classes is a driver's own, and may contain anything.
	{group: devicesGroup, name: "ResourceClaim", resource: "resourceclaims", versions: stable, namespaced: true, allowed: object(allowed{
		"metadata": metadata.and(allowed{"finalizers": nil}),
		"spec":     {"devices": {"requests constraints": nil}},
		"status": {
			"reservedFor": nil,
			"allocation":  {"nodeSelector allocationTimestamp": nil, "devices": {"results": nil}},
			"devices":     {"driver pool device shareID": nil, "conditions": {"type status": nil}},
		},
	})},
	{group: devicesGroup, name: "ResourceSlice", resource: "resourceslices", versions: stable, allowed: object(allowed{"spec": {
		"driver pool nodeName nodeSelector allNodes devices perDeviceNodeSelection sharedCounters partitionTypeAttribute skipNodeOperations": nil,
	}})},
	{group: devicesGroup, name: "DeviceClass", resource: "deviceclasses", versions: stable, allowed: object(allowed{
		"spec": {"selectors extendedResourceName": nil},
	})},
	{group: devicesGroup, name: "DeviceTaintRule", resource: "devicetaintrules", versions: stable, allowed: object(allowed{
		"spec": {"deviceSelector taint": nil},
	})},
	{group: "policy", name: "PodDisruptionBudget", resource: "poddisruptionbudgets", versions: stable, namespaced: true, allowed: object(allowed{
		"metadata": metadata.and(allowed{"generation": nil}),
		"spec":     {"selector minAvailable maxUnavailable unhealthyPodEvictionPolicy": nil},
		"status":   {"observedGeneration disruptedPods disruptionsAllowed currentHealthy desiredHealthy expectedPods": nil},
	})},
	{group: schedulingGroup, name: "PriorityClass", resource: "priorityclasses", versions: stable, allowed: object(allowed{
		"value globalDefault preemptionPolicy": nil,
	})},
	// A workload's template for pods is left out: its pods say the same. A managed one has no pods, so managedFields keeps more.
	{group: "batch", name: "Job", resource: "jobs", versions: stable, namespaced: true, allowed: object(allowed{
		"spec":   {"parallelism completions suspend activeDeadlineSeconds podFailurePolicy": nil},
		"status": conditions.and(allowed{"startTime succeeded failedIndexes uncountedTerminatedPods": nil}),
	})},
	{group: "apps", name: "Deployment", resource: "deployments", versions: stable, namespaced: true, allowed: object(allowed{"spec": {"replicas": nil}})},
	{group: "apps", name: "StatefulSet", resource: "statefulsets", versions: stable, namespaced: true, allowed: object(allowed{"spec": {"replicas": nil}})},
	{group: "jobset.x-k8s.io", name: "JobSet", resource: "jobsets", versions: []string{"v1alpha2"}, namespaced: true, allowed: object(allowed{
		"spec":   {"suspend": nil, "replicatedJobs": {"name replicas": nil, "template": {"spec": {"parallelism": nil}}}},
		"status": conditions,
	})},
	{group: "ray.io", name: "RayJob", resource: "rayjobs", versions: stable, namespaced: true, allowed: object(allowed{
		"spec": {"suspend clusterSelector": nil}, "status": {"jobDeploymentStatus rayClusterName": nil},
	})},
	{group: "leaderworkerset.x-k8s.io", name: "LeaderWorkerSet", resource: "leaderworkersets", versions: stable, namespaced: true, allowed: object(allowed{
		"spec": {"replicas": nil, "leaderWorkerTemplate": {"size": nil}},
	})},
	{group: "kubeflow.org", name: "PyTorchJob", resource: "pytorchjobs", versions: stable, namespaced: true, allowed: object(allowed{
		"spec":   {"runPolicy": {"suspend": nil}, "elasticPolicy": {"maxReplicas": nil}, "pytorchReplicaSpecs": {"Master Worker": {"replicas": nil}}},
		"status": conditions,
	})},
	{group: "scheduling.x-k8s.io", name: "PodGroup", resource: "podgroups", versions: []string{"v1alpha1"}, namespaced: true, allowed: object(allowed{
		"spec": {"minMember minResources scheduleTimeoutSeconds": nil},
	})},
	{group: schedulingGroup, name: "PodGroup", resource: "podgroups", versions: []string{"v1", "v1beta1", "v1alpha3", "v1alpha2"}, namespaced: true, allowed: object(allowed{
		"spec": {"schedulingPolicy schedulingConstraints": nil},
	})},
}

var (
	metadata = allowed{
		"name namespace uid creationTimestamp deletionTimestamp deletionGracePeriodSeconds labels annotations": nil,
		"ownerReferences": {"apiVersion kind name uid controller": nil},
	}
	conditions  = allowed{"conditions": {"type status": nil}}
	volumeClaim = allowed{"accessModes selector resources volumeName storageClassName volumeMode volumeAttributesClassName": nil}
	// disks are the volumes that conflict with each other, or count against a node's limit.
	disks = allowed{
		"gcePersistentDisk awsElasticBlockStore azureDisk portworxVolume": nil,
		"cinder":        {"volumeID readOnly": nil},
		"vsphereVolume": {"volumePath": nil},
		"iscsi":         {"iqn readOnly": nil},
		"rbd":           {"monitors pool image readOnly": nil},
	}
	pod = object(allowed{
		"spec": {
			"nodeName schedulerName nodeSelector affinity tolerations topologySpreadConstraints":         nil,
			"priority priorityClassName preemptionPolicy schedulingGates schedulingGroup resourceClaims": nil,
			"resources overhead hostNetwork hostUsers":                                                   nil,
			"restartPolicy activeDeadlineSeconds terminationGracePeriodSeconds":                          nil,
			"containers initContainers": {
				"name resources restartPolicy": nil,
				"ports":                        {"containerPort hostPort hostIP protocol": nil},
				"restartPolicyRules":           {"action": nil},
				"volumeMounts":                 {"bindMountOptions": nil},
			},
			"volumes": disks.and(allowed{"name persistentVolumeClaim": nil, "ephemeral": {"volumeClaimTemplate": {"spec": volumeClaim}}}),
		},
		"status": {
			"phase startTime nominatedNodeName resources allocatedResources":                         nil,
			"resourceClaimStatuses extendedResourceClaimStatus nodeAllocatableResourceClaimStatuses": nil,
			"conditions": {"type status reason lastTransitionTime": nil},
			"containerStatuses initContainerStatuses": {"name resources allocatedResources": nil},
		},
	})
)

// Annotations are kept by these prefixes and names, on every kind.
var (
	annotationPrefixes = []string{"allot.dev/", "yunikorn.apache.org/", "internal.yunikorn.apache.org/"}
	annotationNames    = []string{
		"pv.kubernetes.io/bind-completed", "pv.kubernetes.io/bound-by-controller", "volume.kubernetes.io/selected-node",
		"volume.beta.kubernetes.io/storage-class", "storage.alpha.kubernetes.io/migrated-plugins",
		"resource.kubernetes.io/extended-resource-claim",
	}
)

func allowsAnnotation(key string) bool {
	return slices.Contains(annotationNames, key) ||
		slices.ContainsFunc(annotationPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
