package node

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Room is what a node has free, now or as a plan supposes. It is the only code
// that compares a request with a node. An amount is negative where the node is overdrawn.
//
// The rooms that Free, Spare and Beside return are the node's own. Clone one before it is changed.
type Room struct {
	amounts resource.Vector
	devices *deviceRoom // nil if GPUs count only in their sum
}

// Fits reports whether there is room for a request. What the request does not ask for may be overdrawn.
func (r Room) Fits(request resource.Vector) bool {
	return request.FitsIn(r.amounts) && r.HasDevices(request)
}

// HasDevices is false if no choice of devices has room for a request, whatever their sum.
func (r Room) HasDevices(request resource.Vector) bool {
	return r.devices == nil || r.devices.asked(request) <= r.devices.reach()
}

// Times is how often a request fits, up to a most.
func (r Room) Times(request resource.Vector, most int) int {
	times := request.Times(r.amounts, most)
	if asked := r.devices.asked(request); asked > 0 {
		return r.devices.times(asked, times)
	}
	return times
}

// Lack is what a request needs beyond the room, in each resource that it asks
// for. An amount is negative where there is that much to spare.
func (r Room) Lack(request resource.Vector) resource.Vector { return r.LackIn(nil, request) }

// LackIn is Lack in the memory of a buffer.
func (r Room) LackIn(buffer, request resource.Vector) resource.Vector {
	lack := append(buffer[:0], request...)
	for id, asked := range request {
		if asked > 0 {
			lack[id] = resource.Sum(asked, -r.amounts.At(resource.ID(id)))
		}
	}
	if !r.HasDevices(request) {
		id := r.devices.id
		lack[id] = max(lack[id], request[id]-r.devices.reach())
	}
	return lack
}

// Overdraft is by how much the room is below zero in the resources that a
// request asks for or on its devices, or nil. It is for a request that has been taken already.
func (r Room) Overdraft(request resource.Vector, devices Assignment) resource.Vector {
	var overdraft resource.Vector
	for i, asked := range request {
		id := resource.ID(i)
		if asked > 0 && r.amounts.At(id) < 0 {
			overdraft.Set(id, -r.amounts.At(id))
		}
	}
	if r.devices == nil {
		return overdraft
	}
	for _, part := range devices {
		lack := part.Amount
		if at := slices.Index(r.devices.names, part.Device); at >= 0 {
			lack = -r.devices.free[at]
		}
		if lack > overdraft.At(r.devices.id) {
			overdraft.Set(r.devices.id, lack)
		}
	}
	return overdraft
}

// Distance is how far the room is from holding a request some number of times,
// as a part of the request, in the resource that is shortest. It is 0 if they fit.
func (r Room) Distance(request resource.Vector, times int) float64 {
	distance := 0.0
	for id, asked := range request {
		if asked > 0 {
			distance = max(distance, float64(times)-float64(r.amounts.At(resource.ID(id)))/float64(asked))
		}
	}
	return distance
}

// Sketch is the room in the form that indexes prune by.
func (r Room) Sketch() resource.Sketch {
	if r.devices == nil {
		return r.amounts.Sketch()
	}
	return r.sketchOfReach()
}

func (r Room) sketchOfReach() resource.Sketch {
	amounts := append(make(resource.Vector, 0, 8), r.amounts...)
	if id := r.devices.id; amounts.At(id) > 0 {
		amounts[id] = min(amounts[id], r.devices.reach())
	}
	return amounts.Sketch()
}

// Clone returns a room that may be changed.
func (r Room) Clone() Room { return Room{slices.Clone(r.amounts), r.devices.clone()} }

// With returns the room that there would be if a request were given back.
func (r Room) With(request resource.Vector) Room {
	room := r.Clone()
	room.Give(request)
	return room
}

// Within returns the part of the room that does not exceed some amounts.
func (r Room) Within(most resource.Vector) Room {
	amounts := slices.Clone(most)
	amounts.Lower(r.amounts)
	return Room{amounts, r.devices.clone()}
}

// Take takes a request out of the room some number of times.
func (r *Room) Take(request resource.Vector, times int) {
	r.amounts.AddTimes(request, -times)
	for asked := r.devices.asked(request); asked > 0 && times > 0; times-- {
		takeFullest(r.devices.free, asked)
	}
}

// Give gives a request back, on the devices that it had. If it has GPUs and no devices are named, GPUs count only in their sum from then on.
func (r *Room) Give(request resource.Vector, devices ...Part) {
	r.amounts.Add(request, 1)
	if r.devices.asked(request) > 0 && len(devices) == 0 {
		r.devices = nil
	}
	if r.devices != nil {
		for at, name := range r.devices.names {
			r.devices.free[at] += Assignment(devices).Of(name)
		}
	}
}

// Widen adds what the room lacks to hold a request some number of times.
func (r *Room) Widen(request resource.Vector, times int) {
	var all resource.Vector
	all.AddTimes(request, times)
	r.amounts.Raise(all)
	if r.Times(request, times) < times {
		r.devices = nil
	}
}
