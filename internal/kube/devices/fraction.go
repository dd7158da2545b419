package devices

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"

	resourceapi "k8s.io/api/resource/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/utils/ptr"

	"github.com/allot-scheduler/allot/internal/resource"
)

// capacities are what a request asks for of a device, or what it consumes.
type capacities = map[resourceapi.QualifiedName]apiresource.Quantity

// migProfile matches the name of a partition of NVIDIA's, which begins with its number of slices.
var migProfile = regexp.MustCompile(`^(?:\dc\.)?([1-7])g\.`)

// partitionOf returns the hardware that a device is part of, and how much of it. The parts that can be in use together sum to a whole at most.
func partitionOf(one *resourceapi.Device, pool []*resourceapi.ResourceSlice) (hardware string, part int64) {
	if len(one.ConsumesCounters) == 1 {
		consumed := one.ConsumesCounters[0]
		for _, slice := range pool {
			for _, set := range slice.Spec.SharedCounters {
				if set.Name == consumed.CounterSet && len(set.Counters) > 0 {
					return strings.TrimSuffix(set.Name, "-counter-set"), max(1, partOfCounters(consumed.Counters, set.Counters))
				}
			}
		}
	}
	attribute := func(name resourceapi.QualifiedName) string { return ptr.Deref(one.Attributes[name].StringValue, "") }
	profile := migProfile.FindStringSubmatch(attribute("profile"))
	if profile == nil || attribute("parentUUID") == "" {
		return one.Name, resource.Whole
	}
	all := int64(7)
	if strings.Contains(attribute("productName"), "A30") {
		all = 4
	}
	return attribute("parentUUID"), min(int64(profile[1][0]-'0'), all) * resource.Whole / all
}

// partOfCounters goes by memory, or else by the mean of all counters.
func partOfCounters(consumed, all map[string]resourceapi.Counter) (part int64) {
	if memory, has := all["memory"]; has {
		part, _ = thousandths(consumed["memory"].Value, memory.Value)
		return part
	}
	for name, counter := range all {
		own, _ := thousandths(consumed[name].Value, counter.Value)
		part += own
	}
	return part / int64(len(all))
}

// milli saturates at a petabyte or so.
func milli(q apiresource.Quantity) int64 {
	const most = 1 << 50
	if q.CmpInt64(most) > 0 {
		return most * 1000
	}
	return max(0, q.MilliValue())
}

// thousandths divides two quantities and rounds down. It reports whether nothing is left over.
func thousandths(part, whole apiresource.Quantity) (value int64, exact bool) {
	if milli(whole) == 0 {
		return 0, true
	}
	high, low := bits.Mul64(uint64(min(milli(part), milli(whole))), resource.Whole) //nolint:gosec // Neither is negative.
	quotient, rest := bits.Div64(high, low, uint64(milli(whole)))                   //nolint:gosec // Likewise.
	return int64(quotient), rest == 0                                               //nolint:gosec // It is at most 1000.
}

// costOf is the part of its hardware that some consumption of a device takes: the greatest in any of its capacities.
//
// That is rounded up, so that thousandths never overcommit a device. Where fewer such shares would then
// fit than truly do, as with thirds, it is rounded down and is not safe: only the allocator can tell what fits.
func (one *device) costOf(consumed capacities) (cost int64, safe bool) {
	if !one.shared() {
		return one.part, true
	}
	safe = true
	for name, capacity := range one.Capacity {
		part, exact := thousandths(consumed[name], capacity.Value)
		switch {
		case exact:
		case resource.Whole/(part+1) == milli(capacity.Value)/milli(consumed[name]):
			part++
		default:
			safe = false
		}
		cost = max(cost, part)
	}
	return max(1, cost*one.part/resource.Whole), safe
}

// consumption returns what a request would consume of a device, or false if the device could never serve it.
func (one *device) consumption(requested capacities) (capacities, bool) {
	for name := range requested {
		if _, has := one.Capacity[name]; !has {
			return nil, false
		}
	}
	consumed := make(capacities, len(one.Capacity))
	for name, capacity := range one.Capacity {
		policy := ptr.Deref(capacity.RequestPolicy, resourceapi.CapacityRequestPolicy{})
		amount, given := requested[name]
		valid := true
		if given {
			amount, valid = roundUp(amount, &policy)
		} else {
			amount = ptr.Deref(policy.Default, capacity.Value)
		}
		if !valid || amount.Sign() < 0 || amount.Cmp(capacity.Value) > 0 {
			return nil, false
		}
		consumed[name] = amount
	}
	return consumed, true
}

// roundUp returns the least amount that a policy allows, from a request on.
func roundUp(amount apiresource.Quantity, policy *resourceapi.CapacityRequestPolicy) (apiresource.Quantity, bool) {
	if valid := policy.ValidRange; valid != nil && valid.Min != nil {
		above := max(0, milli(amount)-milli(*valid.Min))
		if step := milli(ptr.Deref(valid.Step, apiresource.Quantity{})); step > 0 {
			above = (above + step - 1) / step * step
		}
		amount = *apiresource.NewMilliQuantity(milli(*valid.Min)+above, amount.Format)
		return amount, valid.Max == nil || amount.Cmp(*valid.Max) <= 0
	}
	for _, value := range policy.ValidValues {
		if amount.Cmp(value) <= 0 {
			return value, true
		}
	}
	return amount, len(policy.ValidValues) == 0
}

// repels reports whether a device has a taint that keeps new work off it, and that is not tolerated.
func (one *device) repels(tolerations []resourceapi.DeviceToleration) bool {
	return slices.ContainsFunc(one.Taints, func(taint resourceapi.DeviceTaint) bool {
		tolerates := func(t resourceapi.DeviceToleration) bool { return resourceclaim.ToleratesTaint(t, taint) }
		bars := taint.Effect == resourceapi.DeviceTaintEffectNoSchedule || taint.Effect == resourceapi.DeviceTaintEffectNoExecute
		return bars && !slices.ContainsFunc(tolerations, tolerates)
	})
}
