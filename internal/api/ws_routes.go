package api

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/api/yunikorn"
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/view"
)

func yunikornRoutes() []route {
	const top, partition = "GET /ws/v1/", "GET /ws/v1/partition/{partition}/"
	moved := func(to string) func(*call) (any, error) {
		return delegate(http.RedirectHandler(to, http.StatusMovedPermanently))
	}
	routes := []route{
		{pattern: top + "clusters", answer: func(c *call) (any, error) { return yunikorn.Clusters(c.views.Started), nil }},
		{pattern: top + "config", answer: (*call).wsConfig, needs: theConfig},
		{pattern: "POST /ws/v1/validate-conf", answer: (*call).wsValidate, anytime: true},
		{pattern: top + "partitions", answer: (*call).wsPartitions},
		{pattern: partition + "placementrules", answer: (*call).wsRules, needs: theConfig},
		{pattern: partition + "queues", answer: (*call).wsTree},
		{pattern: partition + "queue/{queue}", answer: (*call).wsQueue},
		{pattern: partition + "queue/{queue}/applications", answer: (*call).wsApplications, heavy: true},
		{pattern: partition + "queue/{queue}/applications/{state}", answer: (*call).wsApplications, heavy: true},
		{pattern: partition + "applications/{state}", answer: (*call).wsApplications, heavy: true},
		{pattern: partition + "application/{id}", answer: (*call).wsApplication, heavy: true},
		{pattern: partition + "queue/{queue}/application/{id}", answer: (*call).wsApplication, heavy: true},
		{pattern: partition + "nodes", answer: (*call).wsNodes, needs: theNodes, heavy: true},
		{pattern: partition + "node/{id}", answer: (*call).wsNode, needs: theNodes, heavy: true},
		{pattern: partition + "usage/users", answer: (*call).wsUsers},
		{pattern: partition + "usage/user/{name}", answer: (*call).wsUsers},
		{pattern: partition + "usage/groups", answer: (*call).wsGroups},
		{pattern: partition + "usage/group/{name}", answer: (*call).wsGroups},
		{pattern: top + "history/apps", answer: func(c *call) (any, error) {
			apps, _ := yunikorn.Histories(c.views.Minutes())
			return apps, nil
		}},
		{pattern: top + "history/containers", answer: func(c *call) (any, error) {
			_, containers := yunikorn.Histories(c.views.Minutes())
			return containers, nil
		}},
		{pattern: top + "scheduler/healthcheck", answer: (*call).wsHealth},
		{pattern: top + "scheduler/node-utilizations", answer: (*call).wsUtilizations, needs: theNodes},
		{pattern: top + "events/batch", answer: (*call).batchEvents},
		{pattern: top + "fullstatedump", answer: moved("/debug/fullstatedump"), anytime: true},
		{pattern: top + "stack", answer: moved("/debug/stack"), anytime: true},
		{pattern: "GET /debug/stack", answer: (*call).stacks, needs: thePath, anytime: true, heavy: true},
		{pattern: "GET /debug/fullstatedump", answer: (*call).stateDump, needs: thePath, heavy: true},
	}
	for i, r := range routes {
		if strings.HasPrefix(r.pattern, partition) && !strings.HasPrefix(r.pattern, partition+"usage/") {
			routes[i].answer = func(c *call) (any, error) {
				if c.PathValue("partition") != yunikorn.PartitionName {
					return nil, fail(http.StatusNotFound, "Partition not found")
				}
				return r.answer(c)
			}
		}
	}
	return routes
}

// segment unescapes a part of the path a second time. It is empty if that fails.
func (c *call) segment(name string) string {
	text, _ := url.QueryUnescape(c.PathValue(name))
	return text
}

func (c *call) wsConfig() (any, error) {
	answer, err := yunikorn.ConfigOf(c.views.Config())
	if err != nil || c.Header.Get("Accept") == "application/json" {
		return answer, err
	}
	text, err := yaml.Marshal(answer)
	if err != nil {
		return nil, err
	}
	c.w.Header().Set("Content-Type", "application/x-yaml; charset=UTF-8")
	_, _ = c.w.Write(text)
	return written{}, nil
}

func (c *call) wsValidate() (any, error) {
	release, err := c.bodies.await(c.ctx, c.userName, mostBodies)
	if err != nil {
		return nil, err
	}
	defer release()
	// The wait for the turn is not the client's fault.
	_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(readTimeout))
	text, err := io.ReadAll(http.MaxBytesReader(c.w, c.Body, config.MaxSize))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, fail(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d MiB", config.MaxSize>>20)
	} else if err != nil {
		return nil, fail(http.StatusBadRequest, "the body could not be read: %v", err)
	}
	c.validating.Lock()
	defer c.validating.Unlock()
	if _, err := config.Load(text); err != nil {
		return yunikorn.Validation{Reason: err.Error()}, nil
	}
	computed, claimed := view.Checksum(text)
	return yunikorn.Validation{Allowed: true, Checksum: computed, ChecksumMatch: computed == claimed}, nil
}

func (c *call) wsPartitions() (any, error) {
	summary, summaryErr := c.views.Summary(c.ctx)
	tree, treeErr := c.views.Tree(c.ctx)
	apps, appsErr := c.views.Applications(c.ctx)
	if err := cmp.Or(summaryErr, treeErr, appsErr); err != nil {
		return nil, err
	}
	return yunikorn.Partitions(c.views.Started, summary, tree.Queues[0], apps.All), nil
}

func (c *call) wsRules() (any, error) {
	summary, err := c.views.Summary(c.ctx)
	if err != nil {
		return nil, err
	}
	return yunikorn.Rules(summary.Config), nil
}

func (c *call) wsTree() (any, error) {
	tree, err := c.views.Tree(c.ctx)
	if err != nil {
		return nil, err
	}
	root := yunikorn.QueueOf(tree.Queues[0], true)
	root.Partition = yunikorn.PartitionName
	return root, nil
}

// wsFindQueue returns the queue in the path, or nil on a route that has none.
func (c *call) wsFindQueue() (*view.Queue, error) {
	if c.PathValue("queue") == "" {
		return nil, nil
	}
	path := c.segment("queue")
	for part := range strings.SplitSeq(path, ".") {
		if !queue.ValidName.MatchString(part) {
			return nil, fail(http.StatusBadRequest, "invalid queue name, max 64 characters consisting of alphanumeric characters and '-', '_', '#', '@', '/', ':' allowed")
		}
	}
	tree, err := c.views.Tree(c.ctx)
	if err != nil {
		return nil, err
	}
	if q := tree.Lookup(path); q != nil {
		return q, nil
	}
	return nil, fail(http.StatusNotFound, "Queue not found")
}

func (c *call) wsQueue() (any, error) {
	q, err := c.wsFindQueue()
	if err != nil {
		return nil, err
	}
	return yunikorn.QueueOf(q, c.URL.Query().Has("subtree")), nil
}

// listOf is the list in which YuniKorn has an application.
func listOf(app *view.Application) string {
	switch {
	case app.Phase == ledger.PhaseRejected:
		return "rejected"
	case app.Finished.IsZero():
		return "active"
	}
	return "completed"
}

func (c *call) wsApplications() (any, error) {
	q, err := c.wsFindQueue()
	if err != nil {
		return nil, err
	}
	state := cmp.Or(strings.ToLower(c.PathValue("state")), "active")
	status := ""
	if c.PathValue("state") != "" && state == "active" {
		status = strings.ToLower(c.query("status"))
	}
	switch {
	case q != nil && state != "active":
		return nil, fail(http.StatusBadRequest, "Only following application states are allowed: active")
	case state != "active" && state != "rejected" && state != "completed":
		return nil, fail(http.StatusBadRequest, "Only following application states are allowed: active, rejected, completed")
	case !slices.Contains([]string{"", "new", "accepted", "running", "completing", "failing", "resuming"}, status):
		return nil, fail(http.StatusBadRequest, "Only following active statuses are allowed: new, accepted, running, completing, failing, resuming")
	}
	return c.wsDescribe(func(app *view.Application) bool {
		return listOf(app) == state && (q == nil || app.Queue == q.Path) && (status == "" || strings.EqualFold(status, string(app.Phase)))
	})
}

func (c *call) wsApplication() (any, error) {
	q, err := c.wsFindQueue()
	if err != nil {
		return nil, err
	}
	id := c.PathValue("id")
	apps, err := c.wsDescribe(func(app *view.Application) bool {
		return app.ID == id && listOf(app) == "active" && (q == nil || app.Queue == q.Path)
	})
	if err != nil || len(apps) == 0 {
		return nil, cmp.Or(err, fail(http.StatusNotFound, "Application not found"))
	}
	return apps[len(apps)-1], nil // Of those in several namespaces, the oldest.
}

// wsDescribe returns the applications that the caller may see and that pass a test.
func (c *call) wsDescribe(test func(*view.Application) bool) ([]yunikorn.Application, error) {
	visible, _, err := c.visibleApplications()
	if err != nil {
		return nil, err
	}
	apps := keep(visible.All, test)
	described := []yunikorn.Application{}
	if len(apps) == 0 {
		return described, nil
	}
	courses, coursesErr := c.views.Courses(c.ctx, apps...)
	pods, podsErr := c.views.AllPods(c.ctx)
	summary, summaryErr := c.views.Summary(c.ctx)
	if err := cmp.Or(coursesErr, podsErr, summaryErr); err != nil {
		return nil, err
	}
	for i, app := range apps {
		described = append(described, yunikorn.ApplicationOf(app, courses[i], pods.Of(app), summary.Reservation))
	}
	return described, nil
}

func (c *call) wsDescribeNodes(test func(view.Node) bool) ([]yunikorn.Node, error) {
	nodes, nodesErr := c.views.Nodes(c.ctx)
	pods, podsErr := c.views.AllPods(c.ctx)
	summary, summaryErr := c.views.Summary(c.ctx)
	if err := cmp.Or(nodesErr, podsErr, summaryErr); err != nil {
		return nil, err
	}
	return convert(keep(nodes, test), func(n view.Node) yunikorn.Node {
		return yunikorn.NodeOf(&n, pods.On(n.Name), summary.Reservation, c.sees)
	}), nil
}

func (c *call) wsNodes() (any, error) { return c.wsDescribeNodes(func(view.Node) bool { return true }) }

func (c *call) wsNode() (any, error) {
	nodes, err := c.wsDescribeNodes(func(n view.Node) bool { return n.Name == c.PathValue("id") })
	if err != nil || len(nodes) == 0 {
		return nil, cmp.Or(err, fail(http.StatusNotFound, "Node not found"))
	}
	return nodes[0], nil
}

func (c *call) wsUtilizations() (any, error) {
	nodes, err := c.views.Nodes(c.ctx)
	return yunikorn.Utilizations(nodes), err
}

func (c *call) wsUsers() (any, error) {
	return wsUsage(c, "User", config.ValidUser, (*view.Applications).ByUser, yunikorn.UserUsageOf)
}

func (c *call) wsGroups() (any, error) {
	return wsUsage(c, "Group", config.ValidGroup, (*view.Applications).ByGroup, yunikorn.GroupUsageOf)
}

// wsUsage answers for all users or groups, or for the one in the path.
func wsUsage[T any](c *call, kind string, valid func(string) bool, sort func(*view.Applications) map[string][]*view.Application,
	describe func(*view.Tree, string, []*view.Application, []*view.Queue) T,
) (any, error) {
	one := c.PathValue("name") != ""
	name := c.segment("name")
	if one && !valid(name) {
		return nil, fail(http.StatusBadRequest, "Invalid %s name", strings.ToLower(kind))
	}
	visible, _, appsErr := c.visibleApplications()
	tree, treeErr := c.views.Tree(c.ctx)
	if err := cmp.Or(appsErr, treeErr); err != nil {
		return nil, err
	}
	limited, ofGroups := yunikorn.Limited(tree)
	if kind == "Group" {
		limited = ofGroups
	}
	apps := sort(visible)
	if c.seesConfig() { // Only the configuration tells of those who have a limit and no application.
		for name := range limited {
			apps[name] = slices.Clip(apps[name])
		}
	}
	usageOf := func(name string) T { return describe(tree, name, apps[name], limited[name]) }
	if !one {
		return convert(slices.Sorted(maps.Keys(apps)), usageOf), nil
	}
	if _, known := apps[name]; !known {
		return nil, fail(http.StatusNotFound, "%s not found", kind)
	}
	return usageOf(name), nil
}

func (c *call) wsHealth() (any, error) {
	if health := c.views.Health(c.ctx); health != nil {
		return yunikorn.HealthOf(health), nil
	}
	return nil, fail(http.StatusNotFound, "Health check is not available")
}
