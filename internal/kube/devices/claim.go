package devices

import (
	"cmp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

type claimKey struct{ namespace, name string }

// claim is kept while it exists, a pod names it, or it is being written.
type claim struct {
	claimKey
	object *resourceapi.ResourceClaim // nil if it does not exist
	wants  [][]want                   // the alternatives of each request
	users  sets.Set[*pod]

	// allocated is what its status says, and pending what is being written there.
	allocated, pending *holding
	// bearer is the user that is charged for its holding. Without one it is lone.
	bearer *pod
	lone   *ledger.PodSpec
	lifted bool                // the lone record is off its node, for a trial
	shared *ledger.SharedClaim // nil unless it has a bearer and other users
	// deleted is set on the copy that running pods keep of a claim that has gone.
	deleted bool
	// listedCharge is what its holding came to when slices last listed all its devices, or nil.
	listedCharge resource.List
	// leaders has the member of each gang that is charged for it until it has a holding.
	leaders map[gangKey]*pod
}

// want is a request, or one of its alternatives.
type want struct {
	name, class string
	filter      string // the key of its ask
	count       int64  // 0 for all that a node has
	admin       bool
	special     bool // it has attributes that only the allocator works out
}

// holding is devices that have been allocated together.
type holding struct {
	claim   *claim // nil for one that the plugin is about to make for an extended resource
	results []resourceapi.DeviceRequestAllocationResult
	wants   [][]want
	writer  string // the UID of the pod for which it is being written, if it is
	common  bool   // it is written without the plugin, which does not know of it
}

func (c *claim) holding() *holding { return cmp.Or(c.allocated, c.pending) }

func (d *Devices) claimNamed(key claimKey) *claim {
	c := d.claims[key]
	if c == nil {
		c = &claim{claimKey: key, users: sets.Set[*pod]{}}
		d.claims[key] = c
	}
	return c
}

// setClaim takes in a claim's object, or with nil its end.
func (d *Devices) setClaim(c *claim, object *resourceapi.ResourceClaim) {
	another := object == nil || c.object == nil || c.object.UID != object.UID
	if another {
		d.keepForUsers(c)
	}
	if another || object.Status.Allocation == nil && c.pending == nil {
		c.listedCharge = nil
	}
	if object == nil {
		c.wants = nil
	} else if another { // Its spec never changes.
		c.wants = wantsOf(object)
	}
	c.object = object
	d.drop(c.allocated)
	if object != nil && object.Status.Allocation != nil {
		d.drop(c.pending)
		c.allocated = d.hold(&holding{claim: c, results: object.Status.Allocation.Devices.Results, wants: c.wants})
	}
	d.stale.claims.Insert(c)
}

// keepForUsers follows the deletion of an allocated claim. A tenant may take off its finalizer, and the pods that run on it keep the devices.
// So they go on with a copy, which no other pod can name.
func (d *Devices) keepForUsers(c *claim) {
	if c.allocated == nil {
		return
	}
	kept := &claim{claimKey: c.claimKey, object: c.object, wants: c.wants, users: sets.Set[*pod]{}, listedCharge: c.listedCharge, deleted: true}
	for p := range c.users {
		if p.object.Spec.NodeName != "" && p.extended != c {
			p.deleted = append(p.deleted, kept)
			d.nameClaims(p)
		}
	}
	if len(kept.users) > 0 {
		kept.bearer = c.bearer
		kept.allocated = d.hold(&holding{claim: kept, results: c.allocated.results, wants: c.wants})
	}
}

func wantsOf(object *resourceapi.ResourceClaim) [][]want {
	newWant := func(name string, r *resourceapi.DeviceSubRequest) want {
		f := filter{Class: r.DeviceClassName, Selectors: r.Selectors, Tolerations: r.Tolerations}
		if r.Capacity != nil {
			f.Capacity = r.Capacity.Requests
		}
		// No allocation has more devices, so a greater count changes nothing.
		count := min(max(r.Count, 1), resourceapi.AllocationResultsMaxSize+1)
		w := want{name: name, class: f.Class, filter: f.key(), count: count, special: len(r.DerivedAttributes) > 0}
		if r.AllocationMode == resourceapi.DeviceAllocationModeAll {
			w.count = 0
		}
		return w
	}
	all := make([][]want, len(object.Spec.Devices.Requests))
	for i, request := range object.Spec.Devices.Requests {
		if r := request.Exactly; r != nil {
			w := newWant(request.Name, &resourceapi.DeviceSubRequest{
				DeviceClassName: r.DeviceClassName, Selectors: r.Selectors, AllocationMode: r.AllocationMode, Count: r.Count,
				Tolerations: r.Tolerations, Capacity: r.Capacity, DerivedAttributes: r.DerivedAttributes,
			})
			w.admin = ptr.Deref(r.AdminAccess, false)
			all[i] = []want{w}
		}
		for _, r := range request.FirstAvailable {
			all[i] = append(all[i], newWant(request.Name+"/"+r.Name, &r))
		}
	}
	return all
}

// hold files a new holding under its pools, without what is only for administration.
func (d *Devices) hold(h *holding) *holding {
	h.results = slices.DeleteFunc(slices.Clone(h.results), func(r resourceapi.DeviceRequestAllocationResult) bool { return ptr.Deref(r.AdminAccess, false) })
	for i := range h.results {
		d.poolNamed(poolKey{h.results[i].Driver, h.results[i].Pool}).holdings.Insert(h)
	}
	d.outdateHolding(h)
	return h
}

// drop undoes hold. It does nothing with nil, or a second time.
func (d *Devices) drop(h *holding) {
	if h == nil {
		return
	}
	for i := range h.results {
		if p := d.pools[poolKey{h.results[i].Driver, h.results[i].Pool}]; p != nil {
			p.holdings.Delete(h)
			d.forgetIfUnused(p)
		}
	}
	switch c := h.claim; {
	case c == nil:
	case c.allocated == h:
		c.allocated = nil
	case c.pending == h:
		c.pending = nil
	}
	d.outdateHolding(h)
}

func (d *Devices) outdateHolding(h *holding) {
	if h.claim != nil {
		d.stale.claims.Insert(h.claim)
	}
}

// deviceOf returns nil for a device that no slice lists.
func (d *Devices) deviceOf(result *resourceapi.DeviceRequestAllocationResult) *device {
	if p := d.pools[poolKey{result.Driver, result.Pool}]; p != nil {
		return p.devices[result.Device]
	}
	return nil
}

// bill is what a holding comes to.
type bill struct {
	charge  resource.List
	devices node.Assignment
	node    string // of its first device that is on one
}

// billOf charges each device as its class. A GPU is charged as a GPU too, whatever class it was claimed by.
// A kubelet takes its slices away while it restarts. The charge then stays as it was, or if that is not known is for whole devices.
func (d *Devices) billOf(h *holding) bill {
	b, listed := d.billBySlices(h)
	switch c := h.claim; {
	case c == nil || c.holding() != h:
	case listed:
		c.listedCharge = b.charge
	case c.listedCharge != nil:
		b.charge = c.listedCharge
	}
	return b
}

// billBySlices also reports whether all the devices are listed.
func (d *Devices) billBySlices(h *holding) (b bill, listed bool) {
	listed = true
	for i := range h.results {
		result := &h.results[i]
		cost := int64(resource.Whole)
		var gpu string
		one := d.deviceOf(result)
		listed = listed && one != nil
		if one != nil {
			b.node = cmp.Or(b.node, one.on.node)
			cost = one.part
			if result.ShareID != nil {
				cost, _ = one.costOf(result.ConsumedCapacity)
			}
			if one.isGPU {
				gpu = one.on.gpus.Resource
				b.devices = append(b.devices, node.Part{Device: one.hardware, Amount: cost})
			}
		}
		b.charge.Add(chargeOf(d.classes.resourceOf(h.classOf(result)), gpu, 1, cost), 1)
	}
	return b, listed
}

func (h *holding) classOf(result *resourceapi.DeviceRequestAllocationResult) string {
	for _, alternatives := range h.wants {
		for _, w := range alternatives {
			if w.name == result.Request {
				return w.class
			}
		}
	}
	return result.Driver
}

// chargeOf is for some devices that cost some thousandths together. Gpu is empty unless they are GPUs.
func chargeOf(name, gpu string, count, cost int64) resource.List {
	charge := resource.List{{Name: name, Value: count}}
	if resource.Divisible(name) {
		charge[0].Value = cost
	}
	if gpu != "" && gpu != name {
		charge.Add(resource.List{{Name: gpu, Value: cost}}, 1)
	}
	return charge
}

// review works out who is charged for a claim.
func (d *Devices) review(c *claim, now time.Time, outdated *Outdated) {
	if c.deleted && len(c.users) == 0 {
		d.drop(c.allocated)
	}
	if !c.users.Has(c.bearer) || !c.bearer.started {
		c.bearer = nil
	}
	bearer := c.bearer
	c.leaders = nil
	for p := range c.users {
		d.stale.pods.Insert(p)
		if (c.bearer == nil || p.rank() < c.bearer.rank()) && p.started && p.bearsBefore(bearer) {
			bearer = p
		}
		if p.gang != (gangKey{}) && len(c.users) > 1 && p.olderThan(c.leaders[p.gang]) {
			if c.leaders == nil {
				c.leaders = map[gangKey]*pod{}
			}
			c.leaders[p.gang] = p
		}
	}
	c.bearer = bearer
	d.share(c)
	d.setLone(c, d.loneRecord(c, now), outdated)
	if c.object == nil && c.pending == nil && len(c.users) == 0 && d.claims[c.claimKey] == c {
		delete(d.claims, c.claimKey)
	}
}

// loneRecord returns the record that keeps a claim's devices while no pod is charged for them, or nil.
func (d *Devices) loneRecord(c *claim, now time.Time) *ledger.PodSpec {
	if c.holding() == nil || c.bearer != nil || c.object == nil {
		return nil
	}
	for p := range c.users {
		if p.extended == c {
			return nil // The plugin deletes it when the pod is tried, for which there must be room.
		}
	}
	b := d.billOf(c.holding())
	if b.node == remote {
		return nil
	}
	uid := "claim-" + string(c.object.UID)
	record := &ledger.PodSpec{
		UID: uid, Namespace: c.namespace, Name: c.name, Created: c.object.CreationTimestamp.UnixMicro(),
		Foreign: true, LoneClaim: true, Node: b.node, Request: b.charge, Devices: b.devices,
		Ref: &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: c.name, UID: types.UID(uid)}},
	}
	// Kubernetes releases such a claim in a moment.
	if len(c.users) == 0 && (c.pending != nil || slices.Contains(c.object.Finalizers, resourceapi.Finalizer)) || d.abandoned(c) {
		record.Deleted = now.UnixMicro()
		if c.lone != nil {
			record.Deleted = cmp.Or(c.lone.Deleted, record.Deleted)
		}
	}
	return record
}

func (d *Devices) setLone(c *claim, record *ledger.PodSpec, outdated *Outdated) {
	last := c.lone
	if last != nil && (record == nil || record.UID != last.UID) {
		delete(d.lone, last.UID)
		outdated.Released = append(outdated.Released, last.UID)
	}
	c.lone = record
	c.lifted = false
	if record != nil {
		d.lone[record.UID] = c
		outdated.Lone = append(outdated.Lone, record)
	}
}
