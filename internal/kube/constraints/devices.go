package constraints

import (
	"encoding/binary"
	"maps"
	"time"
	"unique"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/kube/devices"
	"github.com/allot-scheduler/allot/internal/kube/write"
)

// The plugin's search for devices runs on the engine's goroutine, and a claim can make it very
// long. So it is limited to deviceSearch on one node, and longestTrial on all. After
// a long search, the namespace gets no other for restFactor times as long.
const (
	deviceSearch = 500 * time.Millisecond
	longestTrial = time.Second
	restFactor   = 30
)

// rests has the time until which each namespace gets no search.
type rests map[string]time.Time

func (r rests) begin(namespace string, searched time.Duration) {
	maps.DeleteFunc(r, func(_ string, until time.Time) bool { return time.Now().After(until) })
	r[namespace] = time.Now().Add(restFactor * searched)
}

func (r rests) has(namespace string) bool { return time.Now().Before(r[namespace]) }

// Devices has the cluster's classes, slices and claims.
func (c *Constraints) Devices() *devices.Devices { return c.devices }

// A Class.Nodes ends in the pod's devices.Need.Nodes, so that nodes can be rated for the class after its pods have gone.
func appendDemand(key []byte, demand string) []byte {
	return binary.BigEndian.AppendUint32(append(key, demand...), uint32(len(demand))) //nolint:gosec // Objects are far smaller.
}

func demandOf(class unique.Handle[string]) string {
	const lengthSize = 4
	if class == (unique.Handle[string]{}) {
		return ""
	}
	key := class.Value()
	end := len(key) - lengthSize
	return key[end-int(binary.BigEndian.Uint32([]byte(key[end:]))) : end]
}

// forPlugins hides a common claim, whose devices the core chooses.
func forPlugins(pod *v1.Pod, need devices.Need) *v1.Pod {
	if !need.Common {
		return pod
	}
	copied := *pod
	copied.Spec.ResourceClaims = nil
	return &copied
}

// Assigned implements ledger.Mirror.
func (c *Constraints) Assigned(pod *ledger.PodSpec, assignment node.Assignment) {
	if m := c.mirrored[pod.UID]; m != nil {
		m.hadDevices = true
		c.devices.Assigned(pod, m.node, assignment)
	}
}

// GatherAllocatedState shows the plugin the devices as the ledger has them.
func (l lendingTracker) GatherAllocatedState() (*structured.AllocatedState, error) {
	return l.c.devices.AllocatedState(), nil
}

// SignalClaimPendingAllocation is how a trial learns what the plugin has reserved.
func (l lendingTracker) SignalClaimPendingAllocation(uid types.UID, claim *resourceapi.ResourceClaim) error {
	l.c.signalled = append(l.c.signalled, claim)
	return l.ResourceClaimTracker.SignalClaimPendingAllocation(uid, claim)
}

// Start says that a member's bind is asked for. If it has a common claim, it gets a trial whose pre-bind writes that.
func (c *Constraints) Start(member *decision.Member) {
	object, err := c.devices.Start(member.Pod.UID, member.Node, member.Devices)
	if object == nil && err == nil {
		return
	}
	t, ok := member.Trial.(*Trial)
	if !ok {
		t = &Trial{c: c, spec: member.Pod}
		member.Trial = t
	}
	// The cache refuses only a claim that the watch has overtaken.
	written := func(claim *resourceapi.ResourceClaim) { _ = c.deviceClaims.AssumeClaimAfterAPICall(claim) }
	t.claim = &write.Claim{Client: c.client, Pod: member.Pod, Object: object, Err: err, Written: written}
}
