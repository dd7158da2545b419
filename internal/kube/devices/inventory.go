package devices

import (
	"cmp"
	"maps"
	"slices"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// remote stands where a node's name does, for devices that are not on one node.
const remote = ""

type poolKey struct{ driver, name string }

// pool is a driver's pool of devices. It is kept while it has slices or holdings.
type pool struct {
	poolKey
	slices   map[string]*resourceapi.ResourceSlice
	devices  map[string]*device // as of the last inventories
	holdings sets.Set[*holding]
}

// inventory is the devices of one node. It is not changed once made.
type inventory struct {
	node     string
	devices  []*device
	capacity resource.List
	// uncounted has the resources whose devices are shared, and which take no fractions.
	uncounted []string
	gpus      node.Devices
	// besidePlugin says that a device plugin advertises the same GPUs.
	besidePlugin bool
}

// device is one that a slice lists: a whole piece of hardware, or a partition of one.
type device struct {
	*resourceapi.Device
	slice    *resourceapi.ResourceSlice
	pool     *pool
	on       *inventory
	classes  []string // that select it
	hardware string
	part     int64 // of the hardware, in thousandths
	isGPU    bool  // the hardware is among the inventory's gpus
	complete bool  // all slices of its pool are there, without which it cannot be allocated
}

func nodeOf(slice *resourceapi.ResourceSlice) string { return ptr.Deref(slice.Spec.NodeName, remote) }

func (d *Devices) poolNamed(key poolKey) *pool {
	p := d.pools[key]
	if p == nil {
		p = &pool{poolKey: key, slices: map[string]*resourceapi.ResourceSlice{}, devices: map[string]*device{}, holdings: sets.Set[*holding]{}}
		d.pools[key] = p
	}
	return p
}

func (d *Devices) forgetIfUnused(p *pool) {
	if len(p.slices)+len(p.devices)+len(p.holdings) == 0 && d.pools[p.poolKey] == p {
		delete(d.pools, p.poolKey)
	}
}

func (d *Devices) addSlice(slice *resourceapi.ResourceSlice) {
	p := d.poolNamed(poolKey{slice.Spec.Driver, slice.Spec.Pool.Name})
	p.slices[slice.Name] = slice
	if d.poolsOf[nodeOf(slice)] == nil {
		d.poolsOf[nodeOf(slice)] = sets.Set[*pool]{}
	}
	d.poolsOf[nodeOf(slice)].Insert(p)
	d.outdatePool(p)
}

func (d *Devices) removeSlice(slice *resourceapi.ResourceSlice) {
	if p := d.pools[poolKey{slice.Spec.Driver, slice.Spec.Pool.Name}]; p != nil {
		d.outdatePool(p)
		delete(p.slices, slice.Name)
	}
}

func (d *Devices) outdatePool(p *pool) {
	for _, slice := range p.slices {
		d.stale.nodes.Insert(nodeOf(slice))
	}
}

// current returns the slices of a pool's latest generation, by name.
func (p *pool) current() []*resourceapi.ResourceSlice {
	var latest int64
	for _, slice := range p.slices {
		latest = max(latest, slice.Spec.Pool.Generation)
	}
	current := slices.SortedFunc(maps.Values(p.slices), func(a, b *resourceapi.ResourceSlice) int { return cmp.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(current, func(slice *resourceapi.ResourceSlice) bool { return slice.Spec.Pool.Generation < latest })
}

// takeStock makes a node's inventory anew.
func (d *Devices) takeStock(name string) {
	d.countSupply(d.inventories[name], -1)
	delete(d.inventories, name)
	in := &inventory{node: name}
	byName := func(a, b *pool) int { return cmp.Or(cmp.Compare(a.driver, b.driver), cmp.Compare(a.name, b.name)) }
	for _, p := range slices.SortedFunc(maps.Keys(d.poolsOf[name]), byName) {
		maps.DeleteFunc(p.devices, func(_ string, old *device) bool { return old.on.node == name })
		d.addDevices(in, p)
		for h := range p.holdings {
			d.outdateHolding(h)
		}
		if len(p.slices) == 0 {
			d.poolsOf[name].Delete(p)
			d.forgetIfUnused(p)
		}
	}
	if len(d.poolsOf[name]) == 0 {
		delete(d.poolsOf, name)
	}
	if len(in.devices) > 0 {
		d.sumUp(in)
		d.inventories[name] = in
		d.countSupply(in, 1)
	}
}

func (d *Devices) addDevices(in *inventory, p *pool) {
	current := p.current()
	for _, slice := range current {
		if nodeOf(slice) != in.node {
			continue
		}
		for i := range slice.Spec.Devices {
			one := &device{Device: &slice.Spec.Devices[i], slice: slice, pool: p, on: in, complete: int64(len(current)) == slice.Spec.Pool.ResourceSliceCount}
			one.hardware, one.part = partitionOf(one.Device, current)
			if p.name != in.node {
				one.hardware = p.name + "/" + one.hardware
			}
			for name, class := range d.classes.byName {
				if selects, _, _ := d.selects(class.Spec.Selectors, one); selects {
					one.classes = append(one.classes, name)
				}
			}
			p.devices[one.Name] = one
			in.devices = append(in.devices, one)
		}
	}
}

// selects reports whether all of some selectors select a device, and what it has cost to tell.
func (d *Devices) selects(selectors []resourceapi.DeviceSelector, one *device) (selects bool, cost uint64, err error) {
	input := cel.Device{Driver: one.pool.driver, AllowMultipleAllocations: one.AllowMultipleAllocations, Attributes: one.Attributes, Capacity: one.Capacity}
	for _, selector := range selectors {
		if selector.CEL == nil {
			continue
		}
		expression := d.cel.GetOrCompile(selector.CEL.Expression)
		if expression.Error != nil {
			return false, cost, expression.Error
		}
		matches, details, err := expression.DeviceMatches(d.ctx, input)
		cost += ptr.Deref(details.ActualCost(), 0)
		if err != nil || !matches {
			return false, cost, err
		}
	}
	return true, cost, nil
}

// sumUp counts the devices in the resources of their classes.
func (d *Devices) sumUp(in *inventory) {
	byResource := map[string][]*device{}
	for _, one := range in.devices {
		for _, class := range one.classes {
			name := d.classes.resourceOf(class)
			if list := byResource[name]; len(list) == 0 || list[len(list)-1] != one {
				byResource[name] = append(list, one)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byResource)) {
		list := byResource[name]
		var hardware []string
		for _, one := range list {
			if !slices.Contains(hardware, one.hardware) {
				hardware = append(hardware, one.hardware)
			}
		}
		switch {
		case in.node == remote, !resource.Divisible(name) && slices.ContainsFunc(list, (*device).shared):
			in.uncounted = append(in.uncounted, name)
		case !resource.Divisible(name):
			in.capacity = append(in.capacity, resource.Amount{Name: name, Value: int64(len(list))})
		default:
			in.capacity = append(in.capacity, resource.Amount{Name: name, Value: int64(len(hardware)) * resource.Whole})
			if resource.IsGPU(name) && in.gpus.Names == nil {
				in.gpus = node.Devices{Resource: name, Names: hardware}
			}
		}
	}
	for _, one := range in.devices {
		one.isGPU = slices.Contains(byResource[in.gpus.Resource], one)
	}
	in.besidePlugin = slices.Contains(d.pluginGPUs[in.node], in.gpus.Resource)
}

func (one *device) shared() bool { return ptr.Deref(one.AllowMultipleAllocations, false) }

// countSupply counts the resources of an inventory, which may be nil.
func (d *Devices) countSupply(in *inventory, sign int) {
	if in == nil {
		return
	}
	names := slices.Clone(in.uncounted)
	for _, amount := range in.capacity {
		names = append(names, amount.Name)
	}
	for _, name := range names {
		d.suppliers[name] += sign
		if d.suppliers[name] == 0 {
			delete(d.suppliers, name)
		}
	}
}

// SetNode adds a node's devices to its description. Where a device plugin advertises a resource too, its number counts.
func (d *Devices) SetNode(spec *node.Spec) {
	var advertised []string
	for _, amount := range spec.Capacity {
		if resource.IsGPU(amount.Name) {
			advertised = append(advertised, amount.Name)
		}
	}
	if !slices.Equal(advertised, d.pluginGPUs[spec.Name]) {
		d.pluginGPUs[spec.Name] = advertised
		if d.inventories[spec.Name] != nil {
			d.stale.nodes.Insert(spec.Name)
		}
	}
	var uncounted []string
	if in := d.inventories[spec.Name]; in != nil {
		if !slices.Contains(advertised, in.gpus.Resource) {
			spec.Devices = in.gpus
		}
		for _, amount := range in.capacity {
			if _, has := spec.Capacity.Get(amount.Name); !has {
				spec.Capacity.Add(resource.List{amount}, 1)
			}
		}
		uncounted = in.uncounted
	}
	if in := d.inventories[remote]; in != nil {
		uncounted = slices.Concat(uncounted, in.uncounted)
	}
	for _, name := range uncounted {
		if _, has := spec.Capacity.Get(name); !has && !slices.Contains(spec.Uncounted, name) {
			spec.Uncounted = append(spec.Uncounted, name)
		}
	}
}

// RemoveNode takes in the end of a node.
func (d *Devices) RemoveNode(name string) {
	if d.pluginGPUs[name] != nil && d.inventories[name] != nil {
		d.stale.nodes.Insert(name)
	}
	delete(d.pluginGPUs, name)
}
