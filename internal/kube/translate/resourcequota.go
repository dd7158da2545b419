package translate

import (
	"iter"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/allot-scheduler/allot/internal/resource"
)

// QuotaUsage is what some pods count for in ResourceQuotas.
type QuotaUsage struct{ requests, limits resource.List }

// Add counts a pod a number of times, which is -1 to take it out again.
func (u *QuotaUsage) Add(pod *v1.Pod, times int64) {
	requests, _ := sumRequests(pod, false) // With an error it is still the size.
	limits := amounts(resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}), 0)
	u.requests.Add(capped(requests), times)
	u.limits.Add(capped(limits), times)
}

// capped keeps a sum of lists from saturating, after which it could not be undone.
func capped(list resource.List) resource.List {
	for i := range list {
		list[i].Value = min(list[i].Value, resource.Largest)
	}
	return list
}

// QuotaLeft returns the most that further pods may ask for together under the
// ResourceQuotas of a namespace, or nil if they set no limit. The spare usage
// would make way for those pods, and does not count.
//
// As in Kubernetes' admission, a quota's limits are those of its status.
func QuotaLeft(quotas iter.Seq[*v1.ResourceQuota], spare *QuotaUsage) resource.List {
	least := map[string]int64{}
	for quota := range quotas {
		for key, hard := range quota.Status.Hard {
			name, ofLimits := boundBy(key)
			if name == "" || !bindsEveryPod(quota, name) {
				continue
			}
			spared := spare.requests
			if ofLimits {
				spared = spare.limits
			}
			most := amountOf(name, &hard)
			used := amountOf(name, new(quota.Status.Used[key])).Value
			unneeded, _ := spared.Get(most.Name)
			left := max(0, max(0, most.Value)-max(0, used-unneeded))
			if other, known := least[most.Name]; !known || left < other {
				least[most.Name] = left
			}
		}
	}
	if len(least) == 0 {
		return nil
	}
	return resource.ListOf(least)
}

// boundBy returns the request that a key of a quota bounds, or "", and whether the key counts limits.
func boundBy(key v1.ResourceName) (name v1.ResourceName, ofLimits bool) {
	// Under a quota of limits a pod must have a limit, which is at least its request. That holds for cores and memory alone.
	if limited, ok := strings.CutPrefix(string(key), "limits."); ok && isCompute(v1.ResourceName(limited)) {
		return v1.ResourceName(limited), true
	}
	if key == v1.ResourcePods || key == "count/pods" {
		return v1.ResourcePods, false
	}
	text, ofRequests := strings.CutPrefix(string(key), v1.DefaultResourceRequestsPrefix)
	name = v1.ResourceName(text)
	builtIn := isCompute(name) || name == v1.ResourceEphemeralStorage || strings.HasPrefix(text, v1.ResourceHugePagesPrefix)
	if builtIn || ofRequests && strings.Contains(text, "/") {
		return name, false
	}
	return "", false
}

func isCompute(name v1.ResourceName) bool { return name == v1.ResourceCPU || name == v1.ResourceMemory }

// bindsEveryPod reports whether a quota counts every pod that asks for a resource. A
// pod that does not exist yet may be outside any other scope, so such a quota proves nothing about it.
func bindsEveryPod(quota *v1.ResourceQuota, name v1.ResourceName) bool {
	scopes := slices.Clone(quota.Spec.Scopes)
	if selector := quota.Spec.ScopeSelector; selector != nil {
		for _, requirement := range selector.MatchExpressions {
			scopes = append(scopes, requirement.ScopeName)
		}
	}
	if isCompute(name) {
		scopes = slices.DeleteFunc(scopes, func(scope v1.ResourceQuotaScope) bool { return scope == v1.ResourceQuotaScopeNotBestEffort })
	}
	return len(scopes) == 0
}
