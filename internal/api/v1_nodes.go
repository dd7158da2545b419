package api

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

func nodeOf(n *view.Node) v1.Node {
	return v1.Node{
		Name: n.Name, Pool: n.Pool, Capacity: resources(n.Capacity), Usage: usageOf(n.Figures), Free: resources(n.Free()),
		Pods: n.PlacedPods + n.HeldPods + n.WaitingPods, Cordoned: n.Cordoned, Trouble: n.Trouble(), Reserved: n.Reserved,
	}
}

func (c *call) listNodes() (any, error) {
	pool, poolErr := c.chosenPool()
	wanted, freeErr := c.wantedRoom()
	if err := cmp.Or(poolErr, freeErr); err != nil {
		return nil, err
	}
	found := c.searcher()
	nodes := keep(c.Moment.Nodes, func(n *view.Node) bool {
		return (pool == view.AllPools || n.Pool == c.Moment.Tree.Pools[pool]) && found(n.Name) && hasFree(n, wanted)
	})
	if name := c.Query("mostFree"); name != "" {
		if err := c.demandResource("mostFree", name); err != nil {
			return nil, err
		}
		free := make(map[*view.Node]int64, len(nodes))
		for _, n := range nodes {
			free[n], _ = n.Free().Get(name)
		}
		slices.SortStableFunc(nodes, func(a, b *view.Node) int { return cmp.Compare(free[b], free[a]) })
	}
	var list v1.NodeList
	var err error
	list.Paging, list.Items, err = page(c, nodes, nodeOf)
	return list, err
}

func hasFree(n *view.Node, wanted resource.List) bool {
	return !slices.ContainsFunc(wanted, func(amount resource.Amount) bool {
		free, _ := n.Free().Get(amount.Name)
		return free < amount.Value
	})
}

// wantedRoom reads the parameter free.
func (c *call) wantedRoom() (wanted resource.List, err error) {
	for part := range strings.FieldsFuncSeq(c.Query("free"), func(r rune) bool { return r == ',' || r == ' ' }) {
		name, text, paired := strings.Cut(part, "=")
		if !paired {
			return nil, route.Fail(http.StatusBadRequest, "free has %.80q; write it as in vcore=4,memory=16Gi", part)
		}
		if err := c.demandResource("free", name); err != nil {
			return nil, err
		}
		value, err := resource.Parse(name, text)
		if err != nil {
			return nil, route.Fail(http.StatusBadRequest, "free has %.80q: %.200v", part, err)
		}
		wanted = append(wanted, resource.Amount{Name: name, Value: value})
	}
	return wanted, nil
}

// demandResource returns an error unless some node offers a resource.
func (c *call) demandResource(parameter, name string) error {
	var offered resource.List
	for _, pool := range c.Moment.Pools {
		offered.Add(pool.Capacity, 1)
	}
	if _, known := offered.Get(name); known {
		return nil
	}
	names := convert(offered, func(amount resource.Amount) string { return amount.Name })
	return route.Fail(http.StatusBadRequest, "%s names %.80q, and the nodes offer only these: %s", parameter, name, strings.Join(names, ", "))
}

func (c *call) findNode() (*view.Node, error) {
	n := c.Moment.Nodes.Lookup(c.PathValue("name"))
	if n == nil {
		return nil, route.Fail(http.StatusNotFound, "there is no node %.300q", c.PathValue("name"))
	}
	return n, nil
}

func (c *call) getNode() (any, error) {
	n, err := c.findNode()
	if err != nil {
		return nil, err
	}
	answer := nodeOf(n)
	answer.Devices = c.devicesOf(n, c.Moment.PodsOn(n))
	return answer, nil
}

func (c *call) nodePods() (any, error) {
	n, err := c.findNode()
	if err != nil {
		return nil, err
	}
	pods := c.Moment.PodsOn(n)
	list, err := c.podList(keep(pods, func(p *inspect.Pod) bool { return c.Sees(p.Spec.Namespace) }))
	if hidden := keep(pods, func(p *inspect.Pod) bool { return !c.Sees(p.Spec.Namespace) }); len(hidden) > 0 {
		list.Hidden = &v1.Hidden{Pods: len(hidden), Used: resources(view.FiguresOfPods(hidden).Used)}
	}
	return list, err
}
