package preempt

import (
	"cmp"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
)

// clearing is the devices of a node that a member is to have. Only GPUs that are freed there help it.
type clearing struct {
	gpu     resource.ID
	devices []string
}

// helpOf is what one pod frees for a need.
func (n *need) helpOf(pod *ledger.Pod) resource.Vector {
	return n.helpOfRoom(pod.Size().Request, pod.Devices())
}

func (n *need) helpOfRoom(request resource.Vector, devices node.Assignment) resource.Vector {
	if n.clearing == nil || request.At(n.clearing.gpu) == 0 {
		return request
	}
	help := slices.Clone(request)
	help[n.clearing.gpu] = 0
	for _, device := range n.clearing.devices {
		help[n.clearing.gpu] += devices.Of(device)
	}
	return help
}

// needsOn returns the ways of making room on a node. There is one, unless it matters which devices are cleared.
func (s *nodeSearch) needsOn(n *node.Node) []need {
	gpu, _ := n.GPU()
	request := s.cohort.Size.Request
	asked := request.At(gpu)
	if n.Free().HasDevices(request) || asked%resource.Whole == 0 && !s.inPieces(n) {
		return []need{s.needOn(n)}
	}
	loads := slices.Clone(n.Loads()[:len(n.Spec.Devices.Names)])
	if asked > resource.Whole {
		s.sortByVictims(n, loads)
		return []need{s.needOf(n, loads)}
	}
	needs := make([]need, len(loads))
	for i := range loads {
		needs[i] = s.needOf(n, loads[i:])
	}
	return needs
}

// inPieces reports whether any pod on a node has a fraction of a device.
func (s *nodeSearch) inPieces(n *node.Node) bool {
	return slices.ContainsFunc(s.ledger.On(n), func(pod *ledger.Pod) bool {
		return slices.ContainsFunc(pod.Devices(), func(part node.Part) bool { return part.Amount < resource.Whole })
	})
}

// needOf is the need of a member that is to have as many of some devices as it asks for, from the first on.
func (s *nodeSearch) needOf(n *node.Node, loads []node.Load) need {
	gpu, _ := n.GPU()
	room := s.needOn(n)
	room.clearing = &clearing{gpu: gpu}
	room.later.Set(gpu, 0)
	room.lack[gpu] = 0
	asked := s.cohort.Size.Request[gpu]
	for _, load := range loads {
		if asked <= 0 {
			break
		}
		if lack := min(asked, resource.Whole) + load.Used - resource.Whole; lack > 0 {
			room.clearing.devices = append(room.clearing.devices, load.Device)
			room.lack[gpu] += lack
		}
		asked -= resource.Whole
	}
	return room
}

// sortByVictims puts first the devices that it does the least harm to clear, and last those that cannot be.
func (s *nodeSearch) sortByVictims(n *node.Node, loads []node.Load) {
	harms := map[string]harm{}
	stuck := map[string]bool{}
	for _, pod := range s.ledger.On(n) {
		var u unit
		goes := pod.Devices() != nil && s.fillUnit(&u, pod, s.wanted)
		for _, part := range pod.Devices() {
			sum := harms[part.Device]
			sum.add(&u.harm)
			harms[part.Device] = sum
			stuck[part.Device] = stuck[part.Device] || !goes || u.remnants[pod].Devices.Of(part.Device) > 0
		}
	}
	slices.SortStableFunc(loads, func(a, b node.Load) int {
		x, y := harms[a.Device], harms[b.Device]
		return cmp.Or(compareBools(stuck[a.Device], stuck[b.Device]), x.compare(&y), cmp.Compare(a.Used, b.Used))
	})
}
