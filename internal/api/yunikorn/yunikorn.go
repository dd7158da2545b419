// Package yunikorn is all of YuniKorn's REST API: the routes under /ws/v1, their
// objects, the history of events and the metrics. It makes them from views.
// Names, types and omissions are YuniKorn's, uneven as they are.
package yunikorn

import (
	"runtime"
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/version"
	"github.com/allot-scheduler/allot/internal/view"
)

// The names of the one partition and the one cluster.
const (
	partitionName = "default"
	clusterID     = "mycluster"
)

// Resources are amounts, or whole percentages, by name. YuniKorn's clients read no fraction, so GPUs are rounded up.
type Resources map[string]int64

func resources(list resource.List) Resources {
	amounts := make(Resources, len(list))
	for _, amount := range list {
		amounts[amount.Name] = resource.RoundedUp(amount.Name, amount.Value)
	}
	return amounts
}

func percentages(used, whole Resources) Resources {
	shares := Resources{}
	for name, amount := range used {
		if whole[name] > 0 {
			shares[name] = int64(100 * float64(amount) / float64(whole[name]))
		}
	}
	return shares
}

func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

// Error is the body of an error.
type Error struct {
	StatusCode  int    `json:"status_code"`
	Message     string `json:"message"`
	Description string `json:"description"`
}

// ErrorOf returns the body of an error.
func ErrorOf(status int, message string) Error {
	return Error{StatusCode: status, Message: message, Description: message}
}

// Validation is the verdict on a configuration.
type Validation struct {
	Allowed       bool   `json:"allowed"`
	Reason        string `json:"reason,omitempty"`
	Checksum      string `json:"checksum,omitempty"`
	ChecksumMatch bool   `json:"checksumMatch,omitempty"`
}

// Cluster describes the scheduler.
type Cluster struct {
	StartTime   int64               `json:"startTime,omitempty"`
	Builds      []map[string]string `json:"rmBuildInformation,omitempty"`
	Partition   string              `json:"partition"`
	ClusterName string              `json:"clusterName"`
}

// clustersOf lists the one cluster.
func clustersOf(started time.Time) []Cluster {
	build := version.Get()
	return []Cluster{{started.UnixNano(), []map[string]string{{
		"buildVersion": build.Version, "buildDate": build.Date, "goVersion": build.GoVersion, "arch": runtime.GOARCH,
		"coreSHA": build.Commit, "siSHA": build.Commit, "shimSHA": build.Commit, "rmId": clusterID,
	}}, partitionName, "kubernetes"}}
}

// Partition is the cluster's capacity and counts.
type Partition struct {
	ClusterID string `json:"clusterId"`
	Name      string `json:"name"`
	Capacity  struct {
		Capacity    Resources `json:"capacity,omitempty"`
		Used        Resources `json:"usedCapacity,omitempty"`
		Utilization Resources `json:"utilization,omitempty"`
	} `json:"capacity"`
	NodeSortingPolicy struct {
		Type    string             `json:"type,omitempty"`
		Weights map[string]float64 `json:"resourceWeights,omitempty"`
	} `json:"nodeSortingPolicy"`
	Preemption      bool           `json:"preemptionEnabled"`
	QuotaPreemption bool           `json:"quotaPreemptionEnabled"`
	TotalNodes      int            `json:"totalNodes,omitempty"`
	Applications    map[string]int `json:"applications,omitempty"`
	TotalContainers int64          `json:"totalContainers,omitempty"`
	State           string         `json:"state,omitempty"`
	Transition      int64          `json:"lastStateTransitionTime,omitempty"`
}

// partitionsOf lists the one partition.
func partitionsOf(started time.Time, m *view.Moment) []Partition {
	apps := slices.DeleteFunc(slices.Clone(m.Applications.All), func(app *view.Application) bool { return !isKnown(app) })
	p := Partition{
		ClusterID: clusterID, Name: partitionName, Preemption: !m.Config.Preemption.Disabled, QuotaPreemption: m.Config.Preemption.Quota,
		TotalNodes: m.Counts.Nodes, Applications: map[string]int{"total": len(apps)}, TotalContainers: m.Totals.Allocated - m.Totals.Released,
		State: "Active", Transition: started.UnixNano(),
	}
	capacity := view.Sum{}
	for _, pool := range m.Pools {
		capacity.Add(pool.Capacity)
	}
	p.Capacity.Capacity = resources(resource.ListOf(capacity))
	p.Capacity.Used = resources(m.Tree.Root().Used)
	p.Capacity.Utilization = percentages(p.Capacity.Used, p.Capacity.Capacity)
	policy := &p.NodeSortingPolicy
	policy.Type = "fair"
	policy.Weights = m.Config.NodePolicy.Weights
	if m.Config.NodePolicy.Order == node.Binpacking {
		policy.Type = "binpacking"
	}
	if len(policy.Weights) == 0 {
		policy.Weights = map[string]float64{resource.VCoreName: 1, resource.MemoryName: 1}
	}
	for _, app := range apps {
		p.Applications[string(app.Phase)]++
	}
	return []Partition{p}
}

// Sample is one minute's count of applications, or of containers.
type Sample struct {
	Timestamp    int64  `json:"timestamp"`
	Applications *int64 `json:"totalApplications,omitempty,string"`
	Containers   *int64 `json:"totalContainers,omitempty,string"`
}

// historiesOf returns the two histories.
func historiesOf(minutes []view.Minute) (apps, containers []Sample) {
	apps = []Sample{}
	containers = []Sample{}
	for _, m := range minutes {
		apps = append(apps, Sample{Timestamp: m.Time.UnixNano(), Applications: &m.Applications})
		containers = append(containers, Sample{Timestamp: m.Time.UnixNano(), Containers: &m.Pods})
	}
	return apps, containers
}

// Health is the result of the health checks.
type Health struct {
	Healthy      bool
	HealthChecks []Check
}

// Check is one health check.
type Check struct {
	Name, Description, DiagnosisMessage string
	Succeeded                           bool
}

// healthOf converts a result.
func healthOf(h *view.Health) Health {
	health := Health{Healthy: h.Healthy()}
	for _, check := range h.Checks {
		health.HealthChecks = append(health.HealthChecks, Check{check.Name, check.Description, check.Diagnosis, check.Passed})
	}
	return health
}
