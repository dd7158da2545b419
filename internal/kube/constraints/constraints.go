// Package constraints answers the core's questions about where a pod may run,
// with kube-scheduler's own plugins.
//
// The plugins are in two frameworks. Those whose answer depends on the node
// alone rate each node once for a whole class of pods. Those that look at other
// pods, volumes and devices run for each pod, but only for a class that they
// could have an opinion on; every other pod takes the fast path and meets no
// plugin at all. Two plugins would count all pods for each pod, those of spread and of
// pod affinity. Their filters and scores are answered from counts that are kept current.
//
// Unless it says otherwise, every method is for the engine's goroutine.
package constraints

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
	"unique"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/events"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/kube/devices"
	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
)

// Constraints implements place.Constraints.
type Constraints struct {
	ctx          context.Context // of the whole run; the core's calls carry none
	client       kubernetes.Interface
	nodes, peers framework.Framework
	stop         func()
	background   sync.WaitGroup

	volumeClaims corelisters.PersistentVolumeClaimLister
	volumes      corelisters.PersistentVolumeLister
	deviceClaims fwk.ResourceClaimTracker // nil if the cluster serves none

	mirrored     map[string]*mirrored // by UID
	moves        []move               // since the last TakeWoken
	snapshot     snapshot
	namespaces   map[string]labels.Set
	census       census
	terms        terms
	unbound      unbound
	devices      *devices.Devices
	rests        rests
	signalled    []*resourceapi.ResourceClaim // by the plugin, in the Reserve that is under way
	waiters      waiters
	rater        rater
	declarations declarations
	shares       shares
	key          []byte
	// sample is how many nodes are compared in the order of the node policy, for a pod that has a choice. Only tests change it.
	sample int
}

// New builds the plugins and asks the watcher for what they read. Call it
// before the watcher starts, and Close when the context has ended.
func New(ctx context.Context, client kubernetes.Interface, watcher *watch.Watcher, served watch.Served, recorder events.EventRecorderLogger) (*Constraints, error) {
	c := &Constraints{
		ctx: ctx, snapshot: newSnapshot(), terms: newTerms(), unbound: newUnbound(), waiters: newWaiters(), declarations: newDeclarations(),
		mirrored: map[string]*mirrored{}, namespaces: map[string]labels.Set{}, shares: shares{byClaim: map[claim]*share{}},
		client: client, devices: devices.New(ctx, dynamicresources.AllocatorFeatures(features())), rests: rests{}, sample: defaultSample,
	}
	c.census = newCensus(&c.snapshot)
	if err := c.buildFrameworks(client, watcher, served, recorder); err != nil {
		return nil, fmt.Errorf("set up kube-scheduler's plugins: %w", err)
	}
	return c, nil
}

// Close waits for the plugins' goroutines.
func (c *Constraints) Close() {
	c.background.Wait()
	c.stop()
}

// SetNode takes in a node, and returns it with its devices. The core must get that afterwards.
func (c *Constraints) SetNode(object *v1.Node) *node.Spec {
	c.snapshot.setNode(object)
	c.census.forgetLayout()
	c.waiters.wake(nodeChanged)
	spec := translate.Node(object)
	c.devices.SetNode(spec)
	return spec
}

// RemoveNode takes in the end of a node.
func (c *Constraints) RemoveNode(name string) {
	c.snapshot.removeNode(name)
	c.devices.RemoveNode(name)
	c.census.forgetLayout()
	c.waiters.wake(nodeChanged)
}

// Observe takes in a change of anything but a pod or a node.
func (c *Constraints) Observe(change watch.Change) {
	c.devices.Observe(change)
	switch object := change.Latest().(type) {
	case *v1.Namespace:
		c.setNamespace(object, change.New != nil)
	case *resourceapi.DeviceClass:
		c.waiters.wake(devicesChanged)
	default:
		c.waiters.observe(object, change)
	}
}

func (c *Constraints) setNamespace(object *v1.Namespace, exists bool) {
	was := c.namespaces[object.Name]
	delete(c.namespaces, object.Name)
	if exists {
		c.namespaces[object.Name] = object.Labels
	}
	if !maps.Equal(was, c.namespaces[object.Name]) {
		c.census.relabelNamespace(was, c.namespaces[object.Name])
		c.waiters.wake(podMoved)
	}
}

// rater has the plugins' state for the class that was last rated.
type rater struct {
	class   unique.Handle[string]
	state   *framework.CycleState
	refusal string
}

// Rate implements place.Constraints. A node with fewer PreferNoSchedule taints
// that the pod does not tolerate always scores higher; among equals, preferred
// affinity decides. Unlike scores that are normalised over the nodes with room,
// that order can be cached.
func (c *Constraints) Rate(spec *ledger.PodSpec, n *node.Spec) node.Rating {
	// Pods that each select one node by its label would else cost a plugin's call for every node.
	for key, value := range spec.Selector {
		if has, ok := n.Labels[key]; !ok || has != value {
			return node.Rating{Refusal: strings.TrimPrefix(nodeaffinity.ErrReasonPod, nodesPrefix)}
		}
	}
	if refusal := c.devices.Refusal(demandOf(spec.Class.Nodes), n); refusal != "" {
		return node.Rating{Refusal: refusal}
	}
	pod := translate.Object(spec)
	r := &c.rater
	if r.state == nil || r.class != spec.Class.Nodes {
		*r = rater{class: spec.Class.Nodes, state: framework.NewCycleState()}
		_, status, _ := c.nodes.RunPreFilterPlugins(c.ctx, r.state, pod)
		if status.IsSuccess() {
			status = c.nodes.RunPreScorePlugins(c.ctx, r.state, pod, nil)
		}
		r.refusal = cause(status)
	}
	if r.refusal != "" {
		return node.Rating{Refusal: r.refusal}
	}
	info := c.snapshot.nodes[n.Name].NodeInfo
	if status := c.nodes.RunFilterPlugins(c.ctx, r.state, pod, info); !status.IsSuccess() {
		return node.Rating{Refusal: cause(status)}
	}
	scores, status := c.nodes.RunRawScorePlugins(c.ctx, r.state, pod, info)
	rating := node.Rating{Refusal: cause(status)}
	for _, score := range scores {
		if score.Name == names.TaintToleration {
			score.Score *= -1 << 32
		}
		rating.Score += score.Score
	}
	return rating
}

const nodesPrefix = "node(s) "

// cause is a plugin's refusal in its own words, made to follow a count of nodes.
func cause(status *fwk.Status) string {
	if status.IsSuccess() {
		return ""
	}
	if text := strings.TrimPrefix(status.Message(), nodesPrefix); text != "" {
		return text
	}
	return "refused by " + status.Plugin()
}
