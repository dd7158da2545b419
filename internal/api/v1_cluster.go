package api

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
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

func usageOf(u inspect.Usage) v1.Usage {
	return v1.Usage{
		Used: resources(u.Used), Held: resources(u.Held), Leaving: resources(u.Leaving), Unevictable: resources(u.Unevictable), Pending: resources(u.Pending),
	}
}

func (c *call) cluster() (any, error) {
	s, err := c.Views.Summary(c.Context())
	if err != nil {
		return nil, err
	}
	return v1.Cluster{
		Version: version.Get().Version, Started: c.Views.Started, Time: time.Now(),
		Nodes: s.Nodes, Queues: s.Queues, Applications: s.Applications, WaitingPods: s.Waiting, PlacedPods: s.Placed,
		Pools: convert(s.Pools, func(p inspect.Pool) v1.Pool {
			return v1.Pool{Name: p.Name, Nodes: p.Nodes, Capacity: resources(p.Capacity)}
		}),
		ConfigRefused: c.Views.Config().Refused != nil,
		Caller:        v1.Caller{User: c.UserName, AllNamespaces: c.SeesAll(), Nodes: c.SeesNodes(), Config: c.SeesConfig()},
	}, nil
}

func (c *call) findQueue(path string) (*view.Tree, *inspect.Queue, error) {
	tree, err := c.Views.Tree(c.Context())
	if err != nil {
		return nil, nil, err
	}
	q := tree.Lookup(path)
	if q == nil {
		return nil, nil, route.Fail(http.StatusNotFound, "there is no queue %.200q; a path begins with root", path)
	}
	return tree, q, nil
}

// encodedQueues is the last list of queues. It is the same for all callers, and most ask for the same.
type encodedQueues struct {
	tree  *view.Tree
	query string
	body  route.Encoded
}

func (c *call) listQueues() (any, error) {
	tree, root, err := c.findQueue(cmp.Or(c.Query("root"), "root"))
	if err != nil {
		return nil, err
	}
	if last := c.lastQueues.Load(); last != nil && last.tree == tree && last.query == c.URL.RawQuery {
		return last.body, nil
	}
	depth, err := c.Number("depth", queue.MaxDepth, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	var list v1.QueueList
	found := c.searcher()
	queues := keep(tree.Queues, func(q *inspect.Queue) bool {
		return view.Within(q.Path, root.Path) && q.Depth-root.Depth <= depth && found(q.Path)
	})
	list.Paging, list.Items, err = page(c, queues, func(q *inspect.Queue) v1.Queue { return queueOf(tree, q) })
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(list)
	c.lastQueues.Store(&encodedQueues{tree, c.URL.RawQuery, body})
	return route.Encoded(body), err
}

func (c *call) getQueue() (any, error) {
	tree, q, err := c.findQueue(c.PathValue("path"))
	if err != nil {
		return nil, err
	}
	return queueOf(tree, q), nil
}

func queueOf(tree *view.Tree, q *inspect.Queue) v1.Queue {
	answer := v1.Queue{
		Path: q.Path, Depth: q.Depth, Leaf: q.Leaf(), Children: len(q.Children), Stopped: q.Spec.Settings.Stopped,
		Origin:              [...]string{queue.Managed: "managed", queue.Dynamic: "dynamic", queue.Draining: "draining"}[q.Origin],
		RunningApplications: q.Started, MaxApplications: q.Spec.MaxApplications, Properties: q.Spec.Properties,
		MinRuntimeSeconds:     seconds(q.Spec.Settings.MinRuntime),
		MaxGangTimeoutSeconds: seconds(cmp.Or(q.Spec.Settings.MaxGangTimeout, queue.DefaultMaxGangTimeout)),
	}
	if q.Parent != nil {
		answer.Parent = q.Parent.Path
	}
	if len(tree.Pools) == 1 {
		answer.Capacity = capacityOf(q.Capacity, q.Terms(queue.DefaultPool))
		return answer
	}
	answer.Capacity = capacityOf(q.Capacity, queue.PoolTerms{Guaranteed: q.Spec.Guaranteed, Max: q.Spec.Max, Lendable: q.Spec.Lendable})
	answer.Pools = map[string]v1.Capacity{}
	for i, pool := range tree.Pools {
		answer.Pools[pool] = capacityOf(q.Pools[i], q.Terms(pool))
	}
	return answer
}

// seconds rounds up, so that a short time does not read as none.
func seconds(d time.Duration) int64 { return int64(math.Ceil(d.Seconds())) }

func capacityOf(effective inspect.Capacity, terms queue.PoolTerms) v1.Capacity {
	return v1.Capacity{
		Usage: usageOf(effective.Usage), Guarantee: resources(effective.Guarantee), Max: resources(effective.Max),
		Lendable: resources(effective.Lendable()), Kept: resources(effective.Kept),
		ConfiguredGuarantee: configured(terms.Guaranteed), ConfiguredMax: configured(terms.Max), ConfiguredLendable: configured(terms.Lendable),
	}
}

func configured(c queue.Capacity) map[string]string {
	if c.Every != nil {
		return map[string]string{"*": shareText("", *c.Every)}
	}
	texts := make(map[string]string, len(c.ByName))
	for name, share := range c.ByName {
		texts[name] = shareText(name, share)
	}
	return texts
}

func shareText(name string, share queue.Share) string {
	if share.Form == queue.Absolute {
		return resource.Format(name, share.Amount)
	}
	return strconv.FormatFloat(share.Ratio, 'f', -1, 64) + [...]string{queue.Percent: "%", queue.Weight: "w"}[share.Form]
}

func (c *call) queueHistory() (any, error) {
	_, q, err := c.findQueue(c.PathValue("path"))
	if err != nil {
		return nil, err
	}
	return v1.History{Samples: convert(c.Views.History(q.Path), func(s view.Sample) v1.Sample {
		return v1.Sample{Time: s.Time, Used: resources(s.Used), Pending: resources(s.Pending)}
	})}, nil
}

func nodeOf(n inspect.Node) v1.Node {
	return v1.Node{Name: n.Name, Pool: n.Pool, Capacity: resources(n.Capacity), Used: resources(n.Used), Pods: n.Pods, Cordoned: n.Cordoned, Reserved: n.Reserved}
}

func (c *call) listNodes() (any, error) {
	nodes, err := c.Views.Nodes(c.Context())
	if err != nil {
		return nil, err
	}
	var list v1.NodeList
	pool := c.Query("pool")
	found := c.searcher()
	list.Paging, list.Items, err = page(c, keep(nodes, func(n inspect.Node) bool { return (pool == "" || n.Pool == pool) && found(n.Name) }), nodeOf)
	return list, err
}

// namedNode returns the node of the path, with its pods.
func (c *call) namedNode() (*inspect.Node, []inspect.Pod, error) {
	nodes, err := c.Views.Nodes(c.Context())
	if err != nil {
		return nil, nil, err
	}
	n := nodes.Lookup(c.PathValue("name"))
	if n == nil {
		return nil, nil, route.Fail(http.StatusNotFound, "there is no node %.300q", c.PathValue("name"))
	}
	pods, err := c.Views.PodsOn(c.Context(), n.Name)
	return n, pods, err
}

func (c *call) getNode() (any, error) {
	n, pods, err := c.namedNode()
	if err != nil {
		return nil, err
	}
	answer := nodeOf(*n)
	answer.Devices = c.devicesOf(n, pods)
	return answer, nil
}

func (c *call) nodePods() (any, error) {
	_, pods, err := c.namedNode()
	if err != nil {
		return nil, err
	}
	return c.podList(keep(pods, func(p inspect.Pod) bool { return c.Sees(p.Spec.Namespace) }))
}

// users returns the names of those with an application that the caller may see, and a way to describe one.
// A user's own usage counts only such applications. What counts against a limit is the whole.
func (c *call) users() ([]string, func(string) v1.User, error) {
	visible, all, err := c.VisibleApplications()
	if err != nil {
		return nil, nil, err
	}
	tree, err := c.Views.Tree(c.Context())
	seen := visible.ByUser()
	byUser := all.ByUser()
	byGroup := all.ByGroup()
	ofGroup := map[string]map[*inspect.Queue]*view.Share{}
	return slices.Sorted(maps.Keys(seen)), func(name string) v1.User {
		used := view.Sum{}
		held := view.Sum{}
		leaving := view.Sum{}
		unevictable := view.Sum{}
		pending := view.Sum{}
		groups := map[string][]*view.Application{}
		for _, app := range seen[name] {
			used.Add(app.Used)
			held.Add(app.Held)
			leaving.Add(app.Leaving)
			unevictable.Add(app.Unevictable)
			pending.Add(app.Pending)
			if app.Group != "" {
				groups[app.Group] = append(groups[app.Group], app)
			}
		}
		answer := v1.User{
			Name: name, Applications: len(seen[name]), Limits: []v1.Limit{},
			Usage: v1.Usage{
				Used: v1.Resources(used), Held: v1.Resources(held), Leaving: v1.Resources(leaving),
				Unevictable: v1.Resources(unevictable), Pending: v1.Resources(pending),
			},
		}
		add := func(q *inspect.Queue, group string, limit *queue.Limit, share *view.Share) {
			if limit != nil {
				answer.Limits = append(answer.Limits, v1.Limit{
					Queue: q.Path, Group: group, Used: v1.Resources(share.Used), RunningApplications: int64(len(share.Running)),
					Max: resources(limit.MaxResources), MaxApplications: limit.MaxApplications,
				})
			}
		}
		own := tree.Shares(byUser[name])
		for q := range tree.Shares(seen[name]) {
			add(q, "", q.UserLimit(name), own[q])
		}
		for group, apps := range groups {
			if ofGroup[group] == nil {
				ofGroup[group] = tree.Shares(byGroup[group])
			}
			for q := range tree.Shares(apps) {
				add(q, group, q.GroupLimit(group), ofGroup[group][q])
			}
		}
		slices.SortFunc(answer.Limits, func(a, b v1.Limit) int { return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Group, b.Group)) })
		return answer
	}, err
}

func (c *call) listUsers() (any, error) {
	names, describe, err := c.users()
	if err != nil {
		return nil, err
	}
	var list v1.UserList
	found := c.searcher()
	list.Paging, list.Items, err = page(c, keep(names, func(name string) bool { return found(name) }), describe)
	return list, err
}

func (c *call) getUser() (any, error) {
	names, describe, err := c.users()
	if err != nil {
		return nil, err
	}
	if name := c.PathValue("name"); slices.Contains(names, name) {
		return describe(name), nil
	}
	return nil, route.Fail(http.StatusNotFound, "user %.200q has no application that you may see", c.PathValue("name"))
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
