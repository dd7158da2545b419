package translate

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
)

func TestQuotaLeft(t *testing.T) {
	demand := parsed[v1.Pod](t, "spec: {containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 2}}}]}")
	for name, c := range map[string]struct {
		quotas string
		demand int64
		want   string
	}{
		"none":             {"[]", 0, ""},
		"hard less used":   {"[{status: {hard: {requests.cpu: 4, memory: 2Gi, pods: 9}, used: {requests.cpu: 500m, pods: 2}}}]", 0, "memory=2Gi,pods=7,vcore=3.5"},
		"the least counts": {"[{status: {hard: {cpu: 4, limits.cpu: 3, count/pods: 5}}}, {status: {hard: {cpu: 8, pods: 6}}}]", 0, "pods=5,vcore=3"},
		"overdrawn":        {"[{status: {hard: {cpu: 1}, used: {cpu: 2}}}]", 0, "vcore=0"},
		"other resources": {
			"[{status: {hard: {requests.nvidia.com/gpu: 0, hugepages-2Mi: 4, requests.ephemeral-storage: 5}}}]", 0,
			"ephemeral-storage=5,hugepages-2Mi=4,nvidia.com/gpu=0",
		},
		"keys that bound no request": {
			"[{status: {hard: {requests.storage: 1, count/jobs.batch: 1, services: 1, limits.ephemeral-storage: 1, limits.nvidia.com/gpu: 1, nvidia.com/gpu: 1}}}]", 0, "",
		},
		"not yet in force": {"[{spec: {hard: {cpu: 1}}}]", 0, ""},
		"scoped": {
			"[{spec: {scopes: [Terminating]}, status: {hard: {cpu: 1}}}, " +
				"{spec: {scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: Exists}]}}, status: {hard: {pods: 0}}}]", 0, "",
		},
		"whatever asks for cores is not best effort": {"[{spec: {scopes: [NotBestEffort]}, status: {hard: {cpu: 1, pods: 1}}}]", 0, "vcore=1"},
		"demand pods use no requests":                {"[{status: {hard: {cpu: 4, pods: 4}, used: {cpu: 3, pods: 3}}}]", 2, "pods=3,vcore=3"},
		"nor limits":                                 {"[{status: {hard: {limits.cpu: 6}, used: {limits.cpu: 5}}}]", 2, "vcore=5"},
		"nor do they add to a quota that lags":       {"[{status: {hard: {cpu: 4}, used: {cpu: 0}}}]", 2, "vcore=4"},
	} {
		var spare QuotaUsage
		spare.Add(demand, c.demand+1)
		spare.Add(demand, -1)
		left := QuotaLeft(slices.Values(*parsed[[]*v1.ResourceQuota](t, c.quotas)), &spare)
		if left.String() != c.want || (left == nil) != (c.want == "") {
			t.Errorf("%s: %s is left, want %q", name, left, c.want)
		}
	}
}
