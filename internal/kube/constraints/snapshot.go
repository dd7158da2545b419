package constraints

import (
	"fmt"
	"iter"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	schedulerutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/allot-scheduler/allot/internal/core/order"
)

// snapshot is the cluster as the plugins see it: a mirror of the ledger's nodes
// and placed pods. The plugins read only the ports and the volumes of placed pods, so
// those that have neither never enter their structures.
type snapshot struct {
	// The listers of pod groups are for plugins that allot does not run.
	fwk.SharedLister

	nodes  map[string]*nodeInfo // those with pods but no Node too
	list   []fwk.NodeInfo
	placed order.Bag[*mirrored]
	claims map[string]int // pods that use each volume claim
}

type nodeInfo struct {
	*framework.NodeInfo
	position int // in the list
}

func bagIndexOf(m *mirrored) *int32 { return &m.bagIndex }

func newSnapshot() snapshot {
	return snapshot{nodes: map[string]*nodeInfo{}, claims: map[string]int{}}
}

func (s *snapshot) named(name string) *nodeInfo {
	info := s.nodes[name]
	if info == nil {
		info = &nodeInfo{NodeInfo: framework.NewNodeInfo()}
		s.nodes[name] = info
	}
	return info
}

func (s *snapshot) setNode(node *v1.Node) {
	info := s.named(node.Name)
	if info.Node() == nil {
		info.position = len(s.list)
		s.list = append(s.list, info.NodeInfo)
	}
	info.SetNode(node)
}

func (s *snapshot) removeNode(name string) {
	info := s.nodes[name]
	if info == nil || info.Node() == nil {
		return
	}
	last := len(s.list) - 1
	s.list[info.position] = s.list[last]
	s.nodes[s.list[last].Node().Name].position = info.position
	s.list[last] = nil
	s.list = s.list[:last]
	info.RemoveNode()
	s.forgetIfUnused(name, info)
}

func (s *snapshot) forgetIfUnused(name string, info *nodeInfo) {
	if info.Node() == nil && len(info.Pods) == 0 {
		delete(s.nodes, name)
	}
}

// move records where a pod is now.
func (s *snapshot) move(m *mirrored, now placement) {
	switch {
	case m.node == "" && now.node != "":
		s.placed.Add(m, bagIndexOf)
	case m.node != "" && now.node == "":
		s.placed.Remove(m, bagIndexOf)
	}
	if m.seen {
		info := s.nodes[m.node]
		info.remove(m.pod)
		s.count(m.pod, -1)
		s.forgetIfUnused(m.node, info)
	}
	m.placement = now
	m.seen = now.node != "" && hasPortsOrVolumes(now.pod)
	if m.seen {
		s.named(m.node).AddPodInfo(sizeless{&framework.PodInfo{Pod: m.pod}})
		s.count(m.pod, 1)
	}
}

// remove takes a pod off a node. NodeInfo then frees the pod's ports even if another
// pod has them too, as a claimant and its victim do, so those are taken again.
func (n *nodeInfo) remove(pod *v1.Pod) {
	_ = n.RemovePod(klog.Background(), pod) // It fails only for a pod that is not there.
	if len(schedulerutil.GetHostPorts(pod)) == 0 {
		return
	}
	for _, other := range n.Pods {
		for _, port := range schedulerutil.GetHostPorts(other.GetPod()) {
			n.UsedPorts.Add(port.HostIP, string(port.Protocol), port.HostPort)
		}
	}
}

// sizeless is a pod whose size is not worked out. Room is the core's
// business, and no plugin here reads it while DRANodeAllocatableResources is off.
type sizeless struct{ *framework.PodInfo }

var noResource = &framework.Resource{}

func (sizeless) CalculateResource() fwk.PodResource { return fwk.PodResource{Resource: noResource} }

// Placed yields the pods that are on nodes, or on their way to one.
func (c *Constraints) Placed() iter.Seq[*v1.Pod] {
	return func(yield func(*v1.Pod) bool) {
		for _, m := range c.snapshot.placed {
			if !isStandIn(m.pod) && !yield(m.pod) {
				return
			}
		}
	}
}

func (s *snapshot) count(pod *v1.Pod, sign int) {
	for i := range pod.Spec.Volumes {
		if claim := pod.Spec.Volumes[i].PersistentVolumeClaim; claim != nil {
			key := framework.GetNamespacedName(pod.Namespace, claim.ClaimName)
			s.claims[key] += sign
			if s.claims[key] == 0 {
				delete(s.claims, key)
			}
		}
	}
}

func (s *snapshot) NodeInfos() fwk.NodeInfoLister       { return s }
func (s *snapshot) StorageInfos() fwk.StorageInfoLister { return s }
func (s *snapshot) IsPVCUsedByPods(key string) bool     { return s.claims[key] > 0 }

func (s *snapshot) List() ([]fwk.NodeInfo, error) { return s.list, nil }

// The lists of pods with affinity are for a plugin that the census stands in for.
func (s *snapshot) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) { return s.List() }

func (s *snapshot) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) { return s.List() }

func (s *snapshot) HavePodsWithRequiredNonHostScopedAntiAffinityList() ([]fwk.NodeInfo, error) {
	return s.List()
}

func (s *snapshot) Get(name string) (fwk.NodeInfo, error) {
	if info := s.nodes[name]; info != nil && info.Node() != nil {
		return info.NodeInfo, nil
	}
	return nil, fmt.Errorf("node %s is not in the cluster", name)
}
