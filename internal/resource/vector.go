package resource

import (
	"math"
	"strings"
)

// ID is the handle of a resource's name, and its index in a Vector.
type ID int

// The handles that every Names starts with.
const (
	VCore ID = iota
	Memory
	Pods
)

// Unlimited is the amount that nothing exceeds. Sums saturate at it.
const Unlimited = math.MaxInt64

// Names gives handles to resource names. Only what the cluster's operator
// controls should be added, so that no pod can make every vector longer.
type Names struct {
	names   []string
	devices []bool
	ids     map[string]ID
}

// NewNames returns a table that knows vcore, memory and pods.
func NewNames() *Names {
	n := &Names{ids: map[string]ID{}}
	for _, name := range []string{VCoreName, MemoryName, PodsName} {
		n.Add(name)
	}
	return n
}

// Add returns the handle of a name, making one if need be.
func (n *Names) Add(name string) ID {
	id, ok := n.ids[name]
	if !ok {
		id = ID(len(n.names))
		n.ids[name] = id
		n.names = append(n.names, name)
		n.devices = append(n.devices, id > Pods && !isStorage(name))
	}
	return id
}

// Lookup returns the handle of a name, if it has one.
func (n *Names) Lookup(name string) (ID, bool) {
	id, ok := n.ids[name]
	return id, ok
}

// Name returns the name behind a handle.
func (n *Names) Name(id ID) string { return n.names[id] }

// IsDevice reports whether a resource is an extended one, such as a GPU.
func (n *Names) IsDevice(id ID) bool { return n.devices[id] }

// isStorage reports whether a name is one of Kubernetes' own for disks and huge pages.
func isStorage(name string) bool {
	return name == "ephemeral-storage" || strings.HasPrefix(name, "hugepages-") || strings.HasPrefix(name, "attachable-volumes-")
}

// Len is the number of handles given out.
func (n *Names) Len() int { return len(n.names) }

// List names the amounts of a vector that are not zero.
func (n *Names) List(v Vector) List {
	var list List
	for id, value := range v {
		if value != 0 {
			list = append(list, Amount{n.names[id], value})
		}
	}
	list.Sort()
	return list
}

// Cap turns a list into a cap, adding its names.
func (n *Names) Cap(list List) Cap {
	var c Cap
	for _, amount := range list {
		c = append(c, Max{n.Add(amount.Name), amount.Value})
	}
	return c
}

// Vector has an amount for each handle. Past its end, all amounts are zero.
type Vector []int64

// At returns the amount of one resource.
func (v Vector) At(id ID) int64 {
	if int(id) < len(v) {
		return v[id]
	}
	return 0
}

// Grow makes room for n resources.
func (v *Vector) Grow(n int) {
	if len(*v) < n {
		*v = append(*v, make(Vector, n-len(*v))...)
	}
}

// Set sets the amount of one resource.
func (v *Vector) Set(id ID, value int64) {
	v.Grow(int(id) + 1)
	(*v)[id] = value
}

// Add adds w if sign is 1, and takes it away if sign is -1.
func (v *Vector) Add(w Vector, sign int64) {
	v.Grow(len(w))
	sum := (*v)[:len(w)]
	for id, value := range w {
		sum[id] = Sum(sum[id], sign*value)
	}
}

// FitsIn reports whether room has all that v asks for. What v does not ask for
// may be overdrawn.
func (v Vector) FitsIn(room Vector) bool {
	for id, value := range v {
		if value > 0 && value > room.At(ID(id)) {
			return false
		}
	}
	return true
}

// AddTimes adds w a number of times, which may be negative.
func (v *Vector) AddTimes(w Vector, times int) {
	v.Grow(len(w))
	for id, value := range w {
		(*v)[id] = Sum((*v)[id], product(value, int64(times)))
	}
}

// product saturates upward.
func product(value, times int64) int64 {
	if times > 0 && value > Unlimited/times {
		return Unlimited
	}
	return value * times
}

// Raise lifts each amount to that of w.
func (v *Vector) Raise(w Vector) {
	v.Grow(len(w))
	for id, value := range w {
		(*v)[id] = max((*v)[id], value)
	}
}

// Lower brings each amount down to that of w.
func (v Vector) Lower(w Vector) {
	for id := range v {
		v[id] = min(v[id], w.At(ID(id)))
	}
}

// Times is how often v fits in room, up to a most.
func (v Vector) Times(room Vector, most int) int {
	times := int64(most)
	for id, value := range v {
		if free := room.At(ID(id)); value > 0 && free < value {
			return 0
		} else if value > 0 {
			times = min(times, free/value)
		}
	}
	return int(times)
}

// Equal reports whether two vectors have the same amounts.
func (v Vector) Equal(w Vector) bool {
	for id := range ID(max(len(v), len(w))) {
		if v.At(id) != w.At(id) {
			return false
		}
	}
	return true
}

// Share is the dominant share: the largest of v's amounts, each over that of
// whole. Resources that whole lacks do not count.
func (v Vector) Share(whole Vector) float64 {
	share := 0.0
	for id, value := range v[:min(len(v), len(whole))] {
		if whole[id] > 0 {
			if s := float64(value) / float64(whole[id]); s > share {
				share = s
			}
		}
	}
	return share
}

// Dominant returns the resource that gives v its Share.
func (v Vector) Dominant(whole Vector) ID {
	share := v.Share(whole)
	for id, value := range v[:min(len(v), len(whole))] {
		if whole[id] > 0 && float64(value)/float64(whole[id]) == share {
			return ID(id)
		}
	}
	return VCore
}

// Sum adds two amounts, saturating.
func Sum(a, b int64) int64 {
	sum := a + b
	if (sum^a)&(sum^b) < 0 {
		return a>>63 ^ math.MaxInt64
	}
	return sum
}

// Max is the most of one resource.
type Max struct {
	ID    ID
	Value int64
}

// Cap has a max for some resources and leaves the others unlimited.
type Cap []Max

// At returns the max of one resource.
func (c Cap) At(id ID) int64 {
	for _, most := range c {
		if most.ID == id {
			return most.Value
		}
	}
	return Unlimited
}

// Exceeded returns the first max that request would pass on top of used.
// Only what request asks for is compared.
func (c Cap) Exceeded(used, request Vector) (Max, bool) {
	for _, most := range c {
		if need := request.At(most.ID); need > 0 && Sum(used.At(most.ID), need) > most.Value {
			return most, true
		}
	}
	return Max{}, false
}
