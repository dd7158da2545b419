package sim

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"unique"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

// withPods returns a list that counts pods, as every node and every pod does.
func withPods(list resource.List, pods int64) resource.List {
	if _, listed := list.Get(resource.PodsName); !listed {
		list = append(slices.Clone(list), resource.Amount{Name: resource.PodsName, Value: pods})
		list.Sort()
	}
	return list
}

// nodeSpecs yields a cluster's nodes, under names that differ.
func nodeSpecs(cluster trace.Cluster) iter.Seq[*node.Spec] {
	return func(yield func(*node.Spec) bool) {
		taken := map[string]bool{}
		for i := range cluster {
			group := &cluster[i]
			capacity := withPods(group.Capacity, MaxAlive)
			devices := devicesOf(capacity)
			for range group.Count {
				name := group.Name
				if name == "" || group.Count > 1 || taken[name] {
					name = fmt.Sprintf("%s-%06d", cmp.Or(name, "node"), len(taken))
				}
				for taken[name] {
					name += "+"
				}
				taken[name] = true
				if !yield(&node.Spec{Name: name, Capacity: capacity, Devices: devices, Labels: group.Labels, Ref: group}) {
					return
				}
			}
		}
	}
}

// mostDevices is the most GPUs of one node that are placed on one by one. More count only in their sum.
const mostDevices = 128

// devicesOf names a node's GPUs by their index.
func devicesOf(capacity resource.List) (devices node.Devices) {
	at := slices.IndexFunc(capacity, func(a resource.Amount) bool { return resource.IsGPU(a.Name) && a.Value > 0 })
	if at < 0 || capacity[at].Value%resource.Whole != 0 || capacity[at].Value > mostDevices*resource.Whole {
		return devices
	}
	devices.Resource = capacity[at].Name
	for i := range capacity[at].Value / resource.Whole {
		devices.Names = append(devices.Names, strconv.FormatInt(i, 10))
	}
	return devices
}

// selectors are the only constraints that a trace has.
type selectors struct{ place.Anywhere }

func (selectors) Rate(spec *ledger.PodSpec, n *node.Spec) node.Rating {
	if !selects(podOf(spec).shape.selector, n.Ref.(*trace.Nodes)) {
		return node.Rating{Refusal: "do not match the selector"}
	}
	return node.Rating{}
}

func selects(selector []trace.Match, nodes *trace.Nodes) bool {
	return nodes.Universal || !slices.ContainsFunc(selector, func(m trace.Match) bool {
		value, ok := nodes.Labels[m.Key]
		return !ok || !slices.Contains(m.Values, value)
	})
}

// shape is what like pods share.
type shape struct {
	request  resource.List
	amounts  []int64
	selector []trace.Match
	class    ledger.Class
	labels   map[string]string
	// misfit says that no node could fit such a pod even if it were empty. Its
	// job is reported at once, so that its driver is not in the way until the end.
	misfit string
}

type shapes struct {
	cluster trace.Cluster
	meter   *measure.Meter
	known   map[string]*shape
	key     []byte
}

func newShapes(cluster trace.Cluster, meter *measure.Meter) *shapes {
	return &shapes{cluster: cluster, meter: meter, known: map[string]*shape{}}
}

func (all *shapes) of(from *trace.Shape) *shape {
	key := all.key[:0]
	for _, match := range from.Selector {
		key = fmt.Appendf(key, "%q%q", match.Key, match.Values)
	}
	selectorLength := len(key)
	for _, amount := range from.Request {
		key = strconv.AppendInt(strconv.AppendQuote(key, amount.Name), amount.Value, 10)
	}
	all.key = key
	if s := all.known[string(key)]; s != nil {
		return s
	}
	request := slices.DeleteFunc(slices.Clone(from.Request), func(a resource.Amount) bool { return a.Value == 0 })
	s := &shape{request: withPods(request, 1), amounts: all.meter.Amounts(request), selector: from.Selector, misfit: all.misfit(request, from.Selector)}
	if selectorLength > 0 {
		s.class.Nodes = unique.Make(string(key[:selectorLength]))
		s.labels = map[string]string{}
		for _, match := range from.Selector {
			if len(match.Values) == 1 {
				s.labels[match.Key] = match.Values[0]
			}
		}
	}
	const most = 1 << 14
	if len(all.known) == most {
		clear(all.known)
	}
	all.known[string(key)] = s
	return s
}

func (all *shapes) misfit(request resource.List, selector []trace.Match) string {
	selected := false
	for i := range all.cluster {
		group := &all.cluster[i]
		if !selects(selector, group) {
			continue
		}
		selected = true
		if !slices.ContainsFunc(request, func(need resource.Amount) bool {
			has, _ := group.Capacity.Get(need.Name)
			return has < need.Value
		}) {
			return ""
		}
	}
	switch {
	case !selected:
		return fmt.Sprintf("No node matches the selector %v.", selector)
	case len(selector) > 0:
		return fmt.Sprintf("A pod needs %s, and no node that matches %v is that large.", request, selector)
	}
	return fmt.Sprintf("A pod needs %s, and no node is that large.", request)
}
