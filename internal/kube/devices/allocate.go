package devices

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// assigned is the devices that the ledger gives a record.
type assigned struct {
	node    string
	devices node.Assignment
}

// Moved follows ledger.Mirror.
func (d *Devices) Moved(spec *ledger.PodSpec, to string) {
	if p := d.pods[spec.UID]; p != nil {
		p.placed = to != ""
	} else if c := d.lone[spec.UID]; c != nil {
		c.lifted = to == ""
	}
}

// Assigned follows ledger.Mirror, for a record that is on a node or has left it.
func (d *Devices) Assigned(spec *ledger.PodSpec, on string, devices node.Assignment) {
	if devices == nil {
		delete(d.assigned, spec.UID)
	} else {
		d.assigned[spec.UID] = assigned{on, devices}
	}
}

// Reserve takes note of the claims that the plugin has allocated for a pod and is yet to write. It returns all of the pod's GPUs.
func (d *Devices) Reserve(uid string, claims []*resourceapi.ResourceClaim) (devices node.Assignment) {
	for _, object := range claims {
		devices = append(devices, d.billOf(d.reserve(uid, object)).devices...)
	}
	return devices
}

func (d *Devices) reserve(uid string, object *resourceapi.ResourceClaim) *holding {
	h := &holding{claim: d.claims[claimKey{object.Namespace, object.Name}], results: object.Status.Allocation.Devices.Results, writer: uid}
	if h.claim == nil {
		h.wants = wantsOf(object)
	} else {
		d.drop(h.claim.pending)
		h.claim.pending = h
		h.wants = h.claim.wants
		// The slices may go before the claim is next reviewed.
		if b, listed := d.billBySlices(h); listed {
			h.claim.listedCharge = b.charge
		}
	}
	d.reserved[uid] = append(d.reserved[uid], d.hold(h))
	return h
}

// Unreserve forgets what was reserved for a pod: it has been given back, or the claims now say it themselves.
func (d *Devices) Unreserve(uid string) {
	for _, h := range d.reserved[uid] {
		d.drop(h)
	}
	delete(d.reserved, uid)
}

// Start says that a pod's bind is asked for. If its claim is common, it returns a copy of that, with the allocation of the given devices.
func (d *Devices) Start(uid, on string, devices node.Assignment) (*resourceapi.ResourceClaim, error) {
	p := d.pods[uid]
	if p == nil {
		return nil, nil
	}
	p.started = true
	p.bear()
	d.outdateClaims(p)
	if !p.terms.Common {
		return nil, nil
	}
	object := *p.claims[0].object
	var err error
	object.Status.Allocation, err = d.allocate(&object, on, devices)
	if err != nil {
		return nil, fmt.Errorf("allocate resource claim %s: %w", object.Name, err)
	}
	d.reserve(uid, &object).common = true
	return &object, nil
}

// Conclude follows the end of a bind that Start was told of.
func (d *Devices) Conclude(uid string, bound bool) {
	d.Unreserve(uid)
	if p := d.pods[uid]; p != nil && !bound && p.object.Spec.NodeName == "" {
		p.started = false
		d.outdateClaims(p)
		d.stale.pods.Insert(p)
	}
}

// allocate shows Kubernetes' allocator only the chosen devices, with all that claims have of them. So it also checks the choice.
func (d *Devices) allocate(object *resourceapi.ResourceClaim, on string, chosen node.Assignment) (*resourceapi.AllocationResult, error) {
	var pools []*pool
	var shown []*resourceapi.ResourceSlice
	for _, one := range cmp.Or(d.inventories[on], &inventory{}).devices {
		if !one.isGPU || chosen.Of(one.hardware) == 0 {
			continue
		}
		if !slices.Contains(pools, one.pool) {
			slice := *one.slice
			slice.Spec.Pool.ResourceSliceCount = 1
			slice.Spec.Devices = nil
			pools = append(pools, one.pool)
			shown = append(shown, &slice)
		}
		slice := shown[slices.Index(pools, one.pool)]
		slice.Spec.Devices = append(slice.Spec.Devices, *one.Device)
	}
	state := newState()
	for _, p := range pools {
		for h := range p.holdings {
			state.add(h, p, func(name string) bool { return p.devices[name] != nil && chosen.Of(p.devices[name].hardware) > 0 })
		}
	}
	allocator, err := structured.NewAllocator(d.ctx, d.features, state.AllocatedState, &d.classes, shown, d.cel)
	if err != nil {
		return nil, err
	}
	results, err := allocator.Allocate(d.ctx, &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: on}}, []*resourceapi.ResourceClaim{object})
	if err != nil {
		return nil, err
	}
	if len(results) != 1 {
		return nil, errors.New("the devices that were chosen for it have no room")
	}
	return &results[0], nil
}

// state is an allocator's view of what is taken.
type state struct{ structured.AllocatedState }

func newState() state {
	return state{structured.AllocatedState{
		AllocatedDevices: sets.Set[structured.DeviceID]{}, AllocatedSharedDeviceIDs: sets.Set[structured.SharedDeviceID]{},
		AggregatedCapacity: structured.NewConsumedCapacityCollection(),
	}}
}

// add adds what a holding has of those devices of a pool that matter.
func (s state) add(h *holding, p *pool, matters func(device string) bool) {
	for i := range h.results {
		result := &h.results[i]
		if result.Driver != p.driver || result.Pool != p.name || !matters(result.Device) {
			continue
		}
		id := structured.MakeDeviceID(result.Driver, result.Pool, result.Device)
		if result.ShareID == nil {
			s.AllocatedDevices.Insert(id)
		} else {
			s.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, result.ShareID))
			s.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, result.ConsumedCapacity))
		}
	}
}

// AllocatedState is what the plugin is to take for allocated. It lacks what a trial has lifted, and has what the ledger holds without a claim.
func (d *Devices) AllocatedState() *structured.AllocatedState {
	s := newState()
	for _, p := range d.pools {
		for h := range p.holdings {
			if !h.lifted() {
				s.add(h, p, func(string) bool { return true })
			}
		}
	}
	for uid, a := range d.assigned {
		if in := d.inventories[a.node]; in != nil && !d.hasHolding(uid) {
			s.addAssigned(in, a.devices)
		}
	}
	return &s.AllocatedState
}

// lifted reports that a trial has taken all who have the holding off their nodes.
func (h *holding) lifted() bool {
	c := h.claim
	if c == nil || h.writer != "" {
		return false
	}
	for p := range c.users {
		if p.started && p.placed {
			return false
		}
	}
	return c.bearer != nil || c.lifted
}

func (d *Devices) hasHolding(uid string) bool {
	p := d.pods[uid]
	return d.reserved[uid] != nil || p != nil && p.terms.devices != nil
}

// addAssigned leaves partitions out: which of them the parts stand for is not known.
func (s state) addAssigned(in *inventory, devices node.Assignment) {
	for _, one := range in.devices {
		amount := devices.Of(one.hardware)
		if amount == 0 || !one.isGPU || one.part < resource.Whole {
			continue
		}
		id := structured.MakeDeviceID(one.pool.driver, one.pool.name, one.Name)
		if !one.shared() {
			s.AllocatedDevices.Insert(id)
			continue
		}
		consumed := capacities{}
		for name, capacity := range one.Capacity {
			consumed[name] = *apiresource.NewMilliQuantity(milli(capacity.Value)/resource.Whole*amount, capacity.Value.Format)
		}
		s.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, consumed))
	}
}
