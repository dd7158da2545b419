package node

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Devices are GPUs that the scheduler hands out one by one. A device plugin's are
// not among them: the kubelet picks those, so only their number is known.
type Devices struct {
	// Resource is what they count as. The node's capacity has a Whole of it for each.
	Resource string
	Names    []string
}

// Part is what a pod has of one device, in thousandths.
type Part struct {
	Device string
	Amount int64
}

// Assignment is a pod's parts of its node's Devices. It is not changed once made.
//
// A request for 2.25 GPUs is one for two whole devices and a quarter of a third.
type Assignment []Part

// Of is the amount on one device.
func (a Assignment) Of(device string) (amount int64) {
	for _, part := range a {
		if part.Device == device {
			amount += part.Amount
		}
	}
	return amount
}

// Load is what pods take of one device, as Node has it for all resources.
type Load struct {
	Device               string
	Used, Fixed, Leaving int64
}

// Loads has each device of the Spec in its order, and then any others that pods still have. It is to be read only.
func (n *Node) Loads() []Load { return n.loads }

// GPU returns the resource of the node's GPUs, if it has any.
func (n *Node) GPU() (resource.ID, bool) { return n.gpu, n.hasGPUs() }

func (n *Node) hasGPUs() bool { return n.gpu != resource.VCore }

// setDevices follows a change of the node's Spec, which may be nil.
func (x *Index) setDevices(n *Node) {
	var names []string
	n.gpu = resource.VCore
	n.devices = nil
	n.spareDevices = nil
	for id, capacity := range slices.Backward(n.Capacity) {
		if capacity > 0 && resource.IsGPU(x.names.Name(resource.ID(id))) {
			n.gpu = resource.ID(id)
		}
	}
	if n.Spec != nil && len(n.Spec.Devices.Names) > 0 {
		names = n.Spec.Devices.Names
		n.gpu = x.names.Add(n.Spec.Devices.Resource)
		n.devices = &deviceRoom{id: n.gpu, names: names, free: make([]int64, len(names))}
	}
	old := n.loads
	n.loads = nil
	for _, name := range names {
		n.loads = append(n.loads, Load{Device: name})
	}
	for _, load := range old {
		if load.Used != 0 {
			*n.loadOf(load.Device) = load
		}
	}
}

// loadOf returns the load of a device, which it adds if need be.
func (n *Node) loadOf(device string) *Load {
	for i := range n.loads {
		if n.loads[i].Device == device {
			return &n.loads[i]
		}
	}
	n.loads = append(n.loads, Load{Device: device})
	return &n.loads[len(n.loads)-1]
}

func (n *Node) bookDevices(devices Assignment, stay Stay, sign int64) {
	for _, part := range devices {
		load := n.loadOf(part.Device)
		load.Used += sign * part.Amount
		if stay.Fixed {
			load.Fixed += sign * part.Amount
		}
		if stay.Leaving {
			load.Leaving += sign * part.Amount
		}
	}
}

// fileDevices works out what is free of each device.
func (n *Node) fileDevices() {
	if n.devices != nil {
		for i := range n.devices.free {
			n.devices.free[i] = resource.Whole - n.loads[i].Used
		}
	}
}

// withholdDevices works out what is spare of each device. What
// reservations withhold of the node's GPUs is taken from the emptiest.
func (n *Node) withholdDevices() {
	n.spareDevices = n.devices
	kept := n.free.At(n.gpu) - n.Spare().amounts.At(n.gpu)
	if n.devices == nil || kept <= 0 {
		return
	}
	n.spareDevices = n.devices.clone()
	for free := n.spareDevices.free; kept > 0; kept -= resource.Whole {
		free[emptiest(free)] -= min(kept, resource.Whole)
	}
}

// devicesWithout is the room on each device if some of its load went.
func (n *Node) devicesWithout(gone func(*Load) int64) *deviceRoom {
	room := n.devices.clone()
	if room != nil {
		for i := range room.free {
			room.free[i] += gone(&n.loads[i])
		}
	}
	return room
}

// Assign chooses the devices for a request on a node. It returns nil if the request asks
// for none of its Devices. If they have no room for it, it overdraws the emptiest.
func (x *Index) Assign(n *Node, request resource.Vector) Assignment {
	if n.devices == nil || request.At(n.gpu) <= 0 {
		return nil
	}
	x.scratch = append(x.scratch[:0], n.devices.free...)
	free := x.scratch
	amount := min(request.At(n.gpu), int64(len(free))*resource.Whole)
	devices := make(Assignment, 0, (amount+resource.Whole-1)/resource.Whole)
	for ; amount > 0; amount -= resource.Whole {
		part := min(amount, resource.Whole)
		at := fullestWith(free, part)
		// The fullest is never one that a reservation needs while another would do.
		if part < resource.Whole && free[at] >= part && x.Packs(n.Pool) && !n.Reserved() {
			at, _ = x.profileOf(n).bestDevice(n.besideGPUs(request), free, part)
		}
		free[at] -= part
		devices = append(devices, Part{n.devices.names[at], part})
	}
	return devices
}

// deviceRoom is what is free of each of a node's Devices. A nil one knows of no device, and refuses nothing.
type deviceRoom struct {
	id    resource.ID
	names []string
	free  []int64
}

func (d *deviceRoom) clone() *deviceRoom {
	if d == nil {
		return nil
	}
	return &deviceRoom{d.id, d.names, slices.Clone(d.free)}
}

// asked is what a request asks for of the devices.
func (d *deviceRoom) asked(request resource.Vector) int64 {
	if d == nil {
		return 0
	}
	return request.At(d.id)
}

// reach is the largest request that fits: all empty devices, and the most that is left of any other.
func (d *deviceRoom) reach() int64 {
	var whole, part int64
	for _, free := range d.free {
		if free >= resource.Whole {
			whole += resource.Whole
		} else {
			part = max(part, free)
		}
	}
	return whole + part
}

// times is how often an amount above zero fits, up to a most.
func (d *deviceRoom) times(amount int64, most int) int {
	times := 0
	if amount <= resource.Whole {
		for _, free := range d.free {
			times += int(max(free, 0) / amount)
		}
		return min(times, most)
	}
	for left := d.clone(); times < most && amount <= left.reach(); times++ {
		takeFullest(left.free, amount)
	}
	return times
}

// takeFullest takes an amount from the fullest devices that have room for it.
func takeFullest(free []int64, amount int64) {
	for ; amount > 0; amount -= resource.Whole {
		part := min(amount, resource.Whole)
		free[fullestWith(free, part)] -= part
	}
}

// fullestWith returns the first of the fullest devices that have an amount free, or else the emptiest.
func fullestWith(free []int64, amount int64) int {
	best := -1
	for i, has := range free {
		if has >= amount && (best < 0 || has < free[best]) {
			best = i
		}
	}
	if best < 0 {
		return emptiest(free)
	}
	return best
}

// emptiest returns the last of the emptiest devices.
func emptiest(free []int64) int {
	best := 0
	for i, has := range free {
		if has >= free[best] {
			best = i
		}
	}
	return best
}
