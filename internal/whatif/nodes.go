package whatif

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

// defaultMaxPods is the kubelet's.
const defaultMaxPods = "110"

// Nodes is a number of like nodes to add.
type Nodes struct {
	Count int
	// Like names a node of the cluster to copy. If it is empty, Node is copied,
	// or with none a node of the cluster's commonest size.
	Like string
	Node *v1.Node
}

var copiedNodes = regexp.MustCompile(`^([0-9]+)(?:[xX]([^=]+))?$`)

// ParseNodes reads COUNT, COUNTxNODE, or a count and a size as the simulator does.
func ParseNodes(text string) (Nodes, error) {
	if parts := copiedNodes.FindStringSubmatch(text); parts != nil {
		group, err := trace.ParseNodes(parts[1])
		return Nodes{Count: group.Count, Like: parts[2]}, err
	}
	if !trace.Describes(text) {
		return Nodes{}, errors.New("it is neither a file, nor a count and a size such as 4xcpu=32,memory=128Gi, nor a count and a node such as 4xnode-7")
	}
	group, err := trace.ParseNodes(text)
	size := v1.ResourceList{}
	for _, amount := range group.Capacity {
		if amount.Name == resource.VCoreName {
			size[v1.ResourceCPU] = *apiresource.NewMilliQuantity(amount.Value, apiresource.DecimalSI)
		} else {
			size[v1.ResourceName(amount.Name)] = *apiresource.NewQuantity(resource.RoundedUp(amount.Name, amount.Value), apiresource.BinarySI)
		}
	}
	return Nodes{Count: group.Count, Node: &v1.Node{ObjectMeta: metav1.ObjectMeta{Labels: group.Labels}, Status: v1.NodeStatus{Allocatable: size}}}, err
}

// NodesOf returns the nodes of a manifest, each under its own name.
func NodesOf(objects []mockcluster.Object) ([]Nodes, error) {
	all := make([]Nodes, len(objects))
	for i, object := range objects {
		node, ok := object.(*v1.Node)
		if !ok {
			return nil, fmt.Errorf("%s is not a Node", describe(object))
		}
		if len(node.Status.Allocatable) == 0 {
			node.Status.Allocatable = node.Status.Capacity
		}
		if len(node.Status.Allocatable) == 0 {
			return nil, fmt.Errorf("%s has no status.allocatable", describe(object))
		}
		all[i] = Nodes{Count: 1, Node: node}
	}
	return all, nil
}

func (c *scene) addNodes(sets []Nodes) ([]watch.Change, error) {
	var changes []watch.Change
	added := 0
	serial := 0
	for _, set := range sets {
		added += set.Count
		if added > MaxNodes {
			return nil, fmt.Errorf("more nodes are added than the limit of %d", MaxNodes)
		}
		model, err := c.modelOf(set)
		if err != nil {
			return nil, err
		}
		for range set.Count {
			name := model.node.Name
			for name == "" || c.nodes[name] != nil {
				serial++
				name = fmt.Sprint("added-", serial)
			}
			changes = append(changes, c.addNode(model, name)...)
		}
	}
	return changes, nil
}

// model is a node to copy, with the objects that every copy needs too.
type model struct {
	node    *v1.Node
	daemons []*v1.Pod
	drivers *storagev1.CSINode
	devices []*resourceapi.ResourceSlice
}

func (c *scene) modelOf(set Nodes) (*model, error) {
	if set.Node != nil {
		return &model{node: set.Node}, nil
	}
	if set.Like == "" {
		set.Like = c.commonestNode()
		if set.Like == "" {
			return nil, errors.New("the cluster has no node to copy; give a size, as in 4xcpu=32,memory=128Gi")
		}
		c.note("The added nodes are copies of %s, which has the commonest size.", set.Like)
	}
	if c.nodes[set.Like] == nil {
		return nil, fmt.Errorf("there is no node %q to copy", set.Like)
	}
	m := &model{node: c.nodes[set.Like].DeepCopy()}
	// A new node is neither cordoned nor in trouble.
	m.node.Spec.Unschedulable = false
	m.node.Spec.Taints = slices.DeleteFunc(m.node.Spec.Taints, func(t v1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
	m.daemons = slices.DeleteFunc(slices.Clone(c.podsOn(set.Like)), func(pod *v1.Pod) bool { return !comesWithNode(pod) })
	m.drivers, _ = mockcluster.Get[storagev1.CSINode](c.cluster, "", set.Like) // It need not have one.
	m.devices = slices.DeleteFunc(mockcluster.List[resourceapi.ResourceSlice](c.cluster, ""), func(s *resourceapi.ResourceSlice) bool {
		return ptr.Deref(s.Spec.NodeName, "") != set.Like
	})
	return m, nil
}

// commonestNode goes by cores and GPUs, since like machines differ a little in
// memory. It passes over nodes with taints, if there are others.
func (c *scene) commonestNode() string {
	nodes := mockcluster.List[v1.Node](c.cluster, "")
	if open := slices.DeleteFunc(slices.Clone(nodes), func(n *v1.Node) bool { return len(n.Spec.Taints) > 0 }); len(open) > 0 {
		nodes = open
	}
	counts := map[[2]int64]int{}
	commonest := ""
	most := 0
	for _, n := range nodes {
		size := [2]int64{n.Status.Allocatable.Cpu().MilliValue(), n.Status.Allocatable.Name(trace.GPU, apiresource.DecimalSI).Value()}
		counts[size]++
		if counts[size] > most {
			commonest = n.Name
			most = counts[size]
		}
	}
	return commonest
}

// comesWithNode reports whether a pod is a DaemonSet's, or a static one.
func comesWithNode(pod *v1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && (owner.Kind == "DaemonSet" || owner.Kind == "Node")
}

func (c *scene) addNode(m *model, name string) []watch.Change {
	node := m.node.DeepCopy()
	c.stamp(node)
	node.Name = name
	c.nodes[name] = node
	node.Labels = labels.Merge(labels.Set{v1.LabelOSStable: "linux"}, labels.Merge(node.Labels, labels.Set{v1.LabelHostname: name}))
	if _, ok := node.Status.Allocatable[v1.ResourcePods]; !ok && node.Status.Allocatable != nil {
		node.Status.Allocatable[v1.ResourcePods] = apiresource.MustParse(defaultMaxPods)
	}
	changes := []watch.Change{{New: node}}
	for _, daemon := range m.daemons {
		pod := *daemon
		c.stamp(&pod)
		pod.Name += "-" + name
		pod.Spec.NodeName = name
		changes = append(changes, watch.Change{New: &pod})
	}
	if m.drivers != nil {
		drivers := *m.drivers
		c.stamp(&drivers)
		drivers.Name = name
		c.extras = append(c.extras, &drivers)
	}
	for _, devices := range m.devices {
		slice := *devices
		c.stamp(&slice)
		slice.Name += "-" + name
		slice.Spec.Pool.Name += "-" + name
		slice.Spec.NodeName = &name
		c.extras = append(c.extras, &slice)
	}
	return changes
}

// removeNodes deletes nodes with their pods. Those that a controller would make again come back, and wait.
func (c *scene) removeNodes(names []string) ([]watch.Change, error) {
	var gone, back []watch.Change
	foreign := 0
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if c.nodes[name] == nil {
			return nil, fmt.Errorf("there is no node %q to remove", name)
		}
		for _, pod := range c.podsOn(name) {
			gone = append(gone, watch.Change{Old: pod})
			if comesWithNode(pod) {
				continue
			}
			if !c.ours(pod) {
				foreign++
				continue
			}
			c.displaced[string(pod.UID)] = pod
			if metav1.GetControllerOfNoCopy(pod) != nil && pod.DeletionTimestamp == nil {
				again := *pod
				again.Spec.NodeName = ""
				again.CreationTimestamp = metav1.NewTime(c.now)
				again.Status = v1.PodStatus{Phase: v1.PodPending, ResourceClaimStatuses: pod.Status.ResourceClaimStatuses}
				back = append(back, watch.Change{New: &again})
			}
		}
		gone = append(gone, watch.Change{Old: c.nodes[name]})
	}
	if foreign > 0 {
		c.note("Other schedulers' pods on the removed nodes (%d) are not placed again here, and would take room elsewhere.", foreign)
	}
	return append(gone, back...), nil
}
