package node

import (
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Room is what a node has free, now or as a plan supposes. It is the only code
// that compares a request with a node. An amount is negative where the node is overdrawn.
//
// The rooms that Free and Spare return are the node's own. Clone one before it is changed.
type Room struct{ amounts resource.Vector }

// Fits reports whether there is room for a request. What the request does not ask for may be overdrawn.
func (r Room) Fits(request resource.Vector) bool { return request.FitsIn(r.amounts) }

// Times is how often a request fits, up to a most.
func (r Room) Times(request resource.Vector, most int) int { return request.Times(r.amounts, most) }

// Lack is what a request needs beyond the room, in each resource that it asks
// for. An amount is negative where there is that much to spare.
func (r Room) Lack(request resource.Vector) resource.Vector {
	lack := make(resource.Vector, len(request))
	for id, asked := range request {
		if asked > 0 {
			lack[id] = resource.Sum(asked, -r.amounts.At(resource.ID(id)))
		}
	}
	return lack
}

// Overdraft is by how much the room is below zero in the resources that a
// request asks for, or nil. It is for a request that has been taken already.
func (r Room) Overdraft(request resource.Vector) resource.Vector {
	var overdraft resource.Vector
	for i, asked := range request {
		id := resource.ID(i)
		if asked > 0 && r.amounts.At(id) < 0 {
			overdraft.Set(id, -r.amounts.At(id))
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
func (r Room) Sketch() resource.Sketch { return r.amounts.Sketch() }

// Clone returns a room that may be changed.
func (r Room) Clone() Room { return Room{slices.Clone(r.amounts)} }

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
	return Room{amounts}
}

// Take takes a request out of the room some number of times.
func (r *Room) Take(request resource.Vector, times int) { r.amounts.AddTimes(request, -times) }

// Give gives a request back.
func (r *Room) Give(request resource.Vector) { r.amounts.Add(request, 1) }

// Widen adds what the room lacks to hold a request some number of times.
func (r *Room) Widen(request resource.Vector, times int) {
	var all resource.Vector
	all.AddTimes(request, times)
	r.amounts.Raise(all)
}
