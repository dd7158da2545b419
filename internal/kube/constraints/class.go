package constraints

import (
	"encoding/binary"
	"slices"
	"strconv"
	"unique"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	baseversion "k8s.io/component-base/version"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	schedulerutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/kube/devices"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/resource"
)

// SetPod takes in a pod, adds its claims to its request, and fills in its class and those of its
// gang's templates. A bound pod has a class only in a gang, where it may be the model
// of a stand-in, or if it may be moved. The core must get the pod afterwards.
func (c *Constraints) SetPod(spec *ledger.PodSpec) {
	pod := translate.Object(spec)
	c.terms.add(pod)
	c.devices.SetPod(spec)
	spec.Replaced = spec.Replaced && c.devices.Movable(spec.UID)
	c.declare(spec)
	if spec.Node == "" || spec.Member != nil || spec.Replaced {
		spec.Class = c.classOf(spec, c.devices.NeedOf(spec.UID))
	}
	c.unbound.removePod(pod.UID)
	if spec.Node == "" {
		c.unbound.pods[pod.UID] = c.unbound.add(&classed{pod: pod, lastTerm: c.terms.made})
	}
}

func (c *Constraints) classOf(spec *ledger.PodSpec, need devices.Need) ledger.Class {
	pod := translate.Object(spec)
	return ledger.Class{Nodes: c.nodeClass(pod, need), Pinned: translate.Pinned(pod), Peers: c.peerClass(forPlugins(pod, need), need, spec.Worst)}
}

// RemovePod takes in the end of a pod.
func (c *Constraints) RemovePod(uid types.UID) {
	c.terms.remove(uid)
	c.unbound.removePod(uid)
	c.undeclare(uid)
	c.devices.RemovePod(string(uid))
	c.waiters.wakeFor(uid)
}

// componentVersion is the one that the NodeDeclaredFeatures plugin goes by.
var componentVersion = version.MustParse(baseversion.Get().String())

// nodeClass encodes all that the node plugins read of a pod, so pods of one class get the same answers.
func (c *Constraints) nodeClass(pod *v1.Pod, need devices.Need) unique.Handle[string] {
	spec := v1.PodSpec{NodeSelector: pod.Spec.NodeSelector, Tolerations: pod.Spec.Tolerations}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		spec.Affinity = &v1.Affinity{NodeAffinity: affinity.NodeAffinity}
	}
	c.startKey(&spec)
	features := nodedeclaredfeatures.DefaultFramework
	required, err := features.InferForPodScheduling(&nodedeclaredfeatures.PodInfo{Spec: &pod.Spec}, componentVersion)
	var names []string
	if err == nil && !required.IsEmpty() {
		names, err = features.Unmap(required)
	}
	if err != nil {
		names = []string{string(pod.UID)} // The plugin will say what is wrong with this one.
	}
	c.addToKey(names...)
	c.key = appendDemand(c.key, need.Nodes)
	return unique.Make(string(c.key))
}

// peerClass encodes all that the other plugins read of a pod. It is zero if
// none of them could refuse a node or prefer one.
func (c *Constraints) peerClass(pod *v1.Pod, need devices.Need, worst resource.List) unique.Handle[string] {
	selectedBy := c.terms.selecting(pod)
	if len(selectedBy)+len(pod.Spec.TopologySpreadConstraints) == 0 && !hasPodAffinity(pod) && !takesFromNode(pod, need) {
		return unique.Handle[string]{}
	}
	ports := schedulerutil.GetHostPorts(pod)
	volumes := tyingVolumes(pod)
	spec := v1.PodSpec{Containers: []v1.Container{{Ports: ports}}, Volumes: volumes, TopologySpreadConstraints: pod.Spec.TopologySpreadConstraints}
	if hasPodAffinity(pod) {
		spec.Affinity = &v1.Affinity{PodAffinity: pod.Spec.Affinity.PodAffinity, PodAntiAffinity: pod.Spec.Affinity.PodAntiAffinity}
	}
	c.startKey(&spec)
	c.addToKey(pod.Namespace, need.Wait+need.Bearers, worst.String(), strconv.FormatBool(need.Plugin))
	c.addToKey(labelsRead(pod)...)
	for _, claim := range claimsOf(pod) {
		c.addToKey(claim.name)
	}
	// A claim that is made for a pod, or reserved for it, knows the pod by its UID.
	if len(pod.Spec.ResourceClaims) > 0 || slices.ContainsFunc(volumes, func(v v1.Volume) bool { return v.Ephemeral != nil }) {
		c.addToKey(string(pod.UID))
	}
	for _, term := range selectedBy {
		c.key = binary.AppendUvarint(c.key, term.number)
	}
	return unique.Make(string(c.key))
}

// takesFromNode reports whether a pod needs ports, volumes or devices, which only the plugins keep count of.
func takesFromNode(pod *v1.Pod, need devices.Need) bool {
	return need.Plugin || hasPortsOrVolumes(pod)
}

func hasPortsOrVolumes(pod *v1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, tiesToNode) || len(schedulerutil.GetHostPorts(pod)) > 0
}

func (c *Constraints) startKey(spec *v1.PodSpec) {
	size := spec.Size()
	c.key = slices.Grow(c.key[:0], size)[:size]
	_, _ = spec.MarshalToSizedBuffer(c.key) // It cannot fail, and it writes maps in order.
}

func (c *Constraints) addToKey(parts ...string) {
	c.key = binary.AppendUvarint(c.key, uint64(len(parts)))
	for _, part := range parts {
		c.key = append(binary.AppendUvarint(c.key, uint64(len(part))), part...)
	}
}

// tiesToNode reports whether a volume can tie a pod to a node.
func tiesToNode(v v1.Volume) bool {
	return v.EmptyDir == nil && v.HostPath == nil && v.Projected == nil && v.ConfigMap == nil && v.Secret == nil &&
		v.DownwardAPI == nil && v.Image == nil && v.NFS == nil && v.CSI == nil
}

// tyingVolumes returns the volumes that can tie a pod to a node, without their names.
func tyingVolumes(pod *v1.Pod) []v1.Volume {
	var volumes []v1.Volume
	for _, v := range pod.Spec.Volumes {
		if tiesToNode(v) {
			volumes = append(volumes, v1.Volume{VolumeSource: v.VolumeSource})
		}
	}
	return volumes
}

// selectorsOf returns the selectors with which a pod looks at others.
func selectorsOf(pod *v1.Pod) []*metav1.LabelSelector {
	var selectors []*metav1.LabelSelector
	add := func(required []v1.PodAffinityTerm, preferred []v1.WeightedPodAffinityTerm) {
		for i := range required {
			selectors = append(selectors, required[i].LabelSelector)
		}
		for i := range preferred {
			selectors = append(selectors, preferred[i].PodAffinityTerm.LabelSelector)
		}
	}
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		add(a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		add(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	for _, spread := range pod.Spec.TopologySpreadConstraints {
		selectors = append(selectors, spread.LabelSelector)
	}
	return slices.DeleteFunc(selectors, func(s *metav1.LabelSelector) bool { return s == nil })
}

// labelsRead returns those of a pod's labels that its own selectors read, as key=value.
func labelsRead(pod *v1.Pod) []string {
	var read []string
	add := func(key string) {
		if value, ok := pod.Labels[key]; ok {
			read = append(read, key+"="+value)
		}
	}
	for _, selector := range selectorsOf(pod) {
		for key := range selector.MatchLabels {
			add(key)
		}
		for _, expression := range selector.MatchExpressions {
			add(expression.Key)
		}
	}
	for _, spread := range pod.Spec.TopologySpreadConstraints {
		for _, key := range spread.MatchLabelKeys {
			add(key)
		}
	}
	slices.Sort(read)
	return read
}
