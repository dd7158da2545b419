package node

import (
	"cmp"
	"math"
	"slices"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Limits on a mix.
const (
	// MixClasses is the most classes of pods that it tells apart.
	MixClasses = 64
	// profileKinds is how many kinds of work count on one node: the weightiest.
	profileKinds = 64
)

// Mix is the work with GPUs that the cluster sees. It is not changed once given.
type Mix struct {
	// Classes has the ratings that Work refers to. Nil admits every node.
	Classes []*Ratings
	Work    []Work
}

// Work is one kind of pod in a mix.
type Work struct {
	Kind
	Class  int // an index of the mix's Classes
	Weight float64
}

// Kind is what packing knows of a pod's size.
type Kind struct {
	GPU                 resource.ID
	GPUs, VCore, Memory int64
}

// SetMix gives the work that GPUs are to be kept usable for. Its ratings must not be dropped before the next call, or Arrange.
func (x *Index) SetMix(mix Mix) {
	x.packing = packing{mix: mix}
	for n := range x.All() {
		n.profile = nil
		n.worthKnown = false
		n.changed = 0
	}
}

// profile is the part of a mix that some nodes may run, the smallest in GPUs first.
type profile struct {
	kinds  []weighedKind
	weight float64 // of all of them
}

type weighedKind struct {
	Kind
	weight float64 // as a part of the whole mix
	// The GPUs that go with one unit of each of these.
	perVCore, perMemory float64
}

type profileKey struct {
	gpu     resource.ID
	classes uint64
}

// profileOf is for a node with GPUs.
func (x *Index) profileOf(n *Node) *profile {
	if n.profile != nil {
		return n.profile
	}
	p := &x.packing
	key := profileKey{gpu: n.gpu}
	for i, ratings := range p.mix.Classes {
		if ratings == nil || ratings.Admits(n) {
			key.classes |= 1 << i
		}
	}
	if p.profiles == nil {
		p.profiles = map[profileKey]*profile{}
	}
	if p.profiles[key] == nil {
		p.profiles[key] = newProfile(p.mix.Work, key)
	}
	n.profile = p.profiles[key]
	return n.profile
}

func newProfile(mix []Work, key profileKey) *profile {
	var kinds []weighedKind
	var total float64
	indexes := map[Kind]int{}
	for _, work := range mix {
		total += work.Weight
		if work.GPU != key.gpu || key.classes&(1<<work.Class) == 0 {
			continue
		}
		at, known := indexes[work.Kind]
		if !known {
			at = len(kinds)
			indexes[work.Kind] = at
			gpus := float64(work.GPUs)
			kinds = append(kinds, weighedKind{Kind: work.Kind, perVCore: gpus / float64(work.VCore), perMemory: gpus / float64(work.Memory)})
		}
		kinds[at].weight += work.Weight
	}
	slices.SortStableFunc(kinds, func(a, b weighedKind) int { return cmp.Compare(b.weight, a.weight) })
	p := &profile{kinds: kinds[:min(len(kinds), profileKinds)]}
	slices.SortStableFunc(p.kinds, func(a, b weighedKind) int { return cmp.Compare(a.GPUs, b.GPUs) })
	for i := range p.kinds {
		p.kinds[i].weight /= total
		p.weight += p.kinds[i].weight
	}
	return p
}

// beside is the cores and the memory that a node has free.
type beside struct{ vcore, memory int64 }

// besideGPUs is what a node would have left after a request.
func (n *Node) besideGPUs(request resource.Vector) beside {
	left := func(id resource.ID) int64 { return max(0, n.free.At(id)-request.At(id)) }
	return beside{left(resource.VCore), left(resource.Memory)}
}

// usable measures a node's free GPUs by what the mix could do with them. For each kind of pod that
// fits the node, reachable counts what is free of the devices that have room for it. Fed counts
// only as much of that as the free cores and memory would keep busy, at the kind's own ratio.
//
// Reachable alone is the measure of fragmentation gradient descent (Weng et al., USENIX ATC 2023).
// It sees a lack of cores only when the last pod no longer fits.
func (p *profile) usable(left beside, free []int64) (reachable, fed float64) {
	var gpus, reach int64
	for i := range p.kinds {
		k := &p.kinds[i]
		if k.GPUs != gpus {
			gpus = k.GPUs
			reach = freeOfAtLeast(free, min(gpus, resource.Whole))
		}
		if reach < gpus || k.VCore > left.vcore || k.Memory > left.memory {
			continue
		}
		busy := float64(reach)
		// A kind that asks for none of a resource gives infinity or NaN here, and neither is less.
		if byVCore := float64(left.vcore) * k.perVCore; byVCore < busy {
			busy = byVCore
		}
		if byMemory := float64(left.memory) * k.perMemory; byMemory < busy {
			busy = byMemory
		}
		// The conversions forbid a fused multiply-add, which would round differently from one processor to another.
		reachable += float64(k.weight * float64(reach))
		fed += float64(k.weight * busy)
	}
	return reachable, fed
}

func freeOfAtLeast(free []int64, least int64) (sum int64) {
	for _, has := range free {
		if has >= least {
			sum += has
		}
	}
	return sum
}

// worth is the one figure that packing keeps as high as it can.
func (p *profile) worth(left beside, free []int64) float64 {
	reachable, fed := p.usable(left, free)
	return reachable + fed
}

// coarse rounds a worth, so that errors of arithmetic break no tie.
func coarse(worth float64) float64 { return math.Round(worth * 1024) }

// bestDevice returns the device on which a fraction leaves the greatest worth, the fullest of equals, and that worth. Some device must have room.
func (p *profile) bestDevice(left beside, free []int64, part int64) (best int, worth float64) {
	best = -1
	for i, has := range free {
		if has < part || slices.Contains(free[:i], has) {
			continue
		}
		free[i] -= part
		after := p.worth(left, free)
		free[i] = has
		if gain := coarse(after - worth); best < 0 || gain > 0 || gain == 0 && has < free[best] {
			best = i
			worth = after
		}
	}
	return best, worth
}

// freeGPUs returns what is free of each of a node's GPUs, in memory that the next call uses again.
func (x *Index) freeGPUs(n *Node) []int64 {
	const most = 64 // A device plugin may advertise any number, as for time slices.
	x.scratch = x.scratch[:0]
	if n.devices != nil {
		x.scratch = append(x.scratch, n.devices.free...)
		return x.scratch
	}
	left := n.free.At(n.gpu)
	for ; left > 0 && len(x.scratch) < most; left -= resource.Whole {
		x.scratch = append(x.scratch, min(left, resource.Whole))
	}
	if left > 0 {
		x.scratch = append(x.scratch, left)
	}
	return x.scratch
}

// Unusable is how much of a node's free GPUs the next pod that may run there could not
// use, on average over the mix: for want of cores or memory, or because they are in pieces.
func (x *Index) Unusable(n *Node) int64 {
	if n.Spec == nil || !n.hasGPUs() {
		return 0
	}
	p := x.profileOf(n)
	if p.weight == 0 {
		return 0
	}
	free := x.freeGPUs(n)
	reachable, _ := p.usable(n.besideGPUs(nil), free)
	return freeOfAtLeast(free, 0) - int64(math.Round(reachable/p.weight))
}
