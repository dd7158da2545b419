package api

import (
	"time"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/version"
	"github.com/allot-scheduler/allot/internal/view"
)

func resources(list resource.List) v1.Resources {
	amounts := make(v1.Resources, len(list))
	for _, amount := range list {
		amounts[amount.Name] = amount.Value
	}
	return amounts
}

func usageOf(f view.Figures) v1.Usage {
	return v1.Usage{
		Used: resources(f.Used), Held: resources(f.Held), Promised: resources(f.Promised), Leaving: resources(f.Leaving),
		Unevictable: resources(f.Unevictable), Pending: resources(f.Pending),
		PodCounts: podCountsOf(f),
	}
}

func podCountsOf(f view.Figures) v1.PodCounts {
	return v1.PodCounts{WaitingPods: f.WaitingPods, HeldPods: f.HeldPods, PlacedPods: f.PlacedPods}
}

func (c *call) cluster() (any, error) {
	m := c.Moment
	answer := v1.Cluster{
		Version: version.Get().Version, Started: c.Views.Started, Time: time.Now(), Moment: m.Time,
		Nodes: len(m.Nodes), Queues: len(m.Tree.Queues), Applications: m.UnderWay(view.AllPools), PodCounts: podCountsOf(m.FiguresIn(view.AllPools)),
		ConfigRefused: c.Views.Config().Refused != nil,
		Caller:        v1.Caller{User: c.UserName, AllNamespaces: c.SeesAll(), Nodes: c.SeesNodes(), Config: c.SeesConfig()},
	}
	for pool, p := range m.Pools {
		answer.Pools = append(answer.Pools, v1.Pool{
			Name: p.Name, Nodes: p.Nodes, Capacity: resources(p.Capacity), Applications: m.UnderWay(pool), PodCounts: podCountsOf(m.FiguresIn(pool)),
		})
	}
	return answer, nil
}

func (c *call) getConfig() (any, error) {
	problem := func(p config.Problem) v1.Problem { return v1.Problem(p) }
	current := c.Views.Config()
	answer := v1.Config{ConfigMap: current.ConfigMap, Text: string(current.Text), Loaded: current.Loaded, Warnings: convert(current.Warnings, problem)}
	answer.Checksum, _ = view.Checksum(current.Text)
	if later := current.Refused; later != nil {
		answer.Refused = &v1.RefusedConfig{ConfigMap: later.ConfigMap, Text: string(later.Text), Time: later.Time, Problems: convert(later.Problems, problem)}
	}
	return answer, nil
}
