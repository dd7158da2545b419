package yunikorn

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/allot-scheduler/allot/internal/api/route"
	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/view"
)

// server is what lasts from one call to the next.
type server struct {
	log *slog.Logger
	// instance tells the event IDs of one start from those of another.
	instance string
	history  history

	bodies, streams route.Turns
	// validating is locked while a configuration is parsed, which takes many times its size in memory.
	validating sync.Mutex
}

// call is a call to this API.
type call struct {
	*server
	*route.Call
}

// mostBodies is how many configurations may be read in at once.
var mostBodies = route.Allowance{InAll: 4, OfClient: 1}

// Routes returns every route but that of the metrics. The state dump tells the log's level.
func Routes(log *slog.Logger) []route.Route {
	s := &server{log: log, instance: string(uuid.NewUUID())}
	by := func(method func(*call) (any, error)) route.Answer {
		return func(c *route.Call) (any, error) { return method(&call{s, c}) }
	}
	const top, partition = "GET /ws/v1/", "GET /ws/v1/partition/{partition}/"
	moved := func(to string) route.Answer {
		return route.Delegate(http.RedirectHandler(to, http.StatusMovedPermanently))
	}
	routes := []route.Route{
		{Pattern: top + "clusters", Answer: by((*call).clusters), Timeless: true},
		{Pattern: top + "config", Answer: by((*call).getConfig), Needs: route.ReadConfig, Timeless: true},
		{Pattern: "POST /ws/v1/validate-conf", Answer: by((*call).validate), Anytime: true},
		{Pattern: top + "partitions", Answer: by((*call).getPartitions)},
		{Pattern: partition + "placementrules", Answer: by((*call).getRules), Needs: route.ReadConfig},
		{Pattern: partition + "queues", Answer: by((*call).getTree)},
		{Pattern: partition + "queue/{queue}", Answer: by((*call).getQueue)},
		{Pattern: partition + "queue/{queue}/applications", Answer: by((*call).getApplications), Heavy: true},
		{Pattern: partition + "queue/{queue}/applications/{state}", Answer: by((*call).getApplications), Heavy: true},
		{Pattern: partition + "applications/{state}", Answer: by((*call).getApplications), Heavy: true},
		{Pattern: partition + "application/{id}", Answer: by((*call).getApplication), Heavy: true},
		{Pattern: partition + "queue/{queue}/application/{id}", Answer: by((*call).getApplication), Heavy: true},
		{Pattern: partition + "nodes", Answer: by((*call).getNodes), Needs: route.ListNodes, Heavy: true},
		{Pattern: partition + "node/{id}", Answer: by((*call).getNode), Needs: route.ListNodes, Heavy: true},
		{Pattern: partition + "usage/users", Answer: by((*call).getUsers)},
		{Pattern: partition + "usage/user/{name}", Answer: by((*call).getUsers)},
		{Pattern: partition + "usage/groups", Answer: by((*call).getGroups)},
		{Pattern: partition + "usage/group/{name}", Answer: by((*call).getGroups)},
		{Pattern: top + "history/apps", Answer: by((*call).applicationHistory), Timeless: true},
		{Pattern: top + "history/containers", Answer: by((*call).containerHistory), Timeless: true},
		{Pattern: top + "scheduler/healthcheck", Answer: by((*call).getHealth), Timeless: true},
		{Pattern: top + "scheduler/node-utilizations", Answer: by((*call).getUtilizations), Needs: route.ListNodes},
		{Pattern: top + "events/batch", Answer: by((*call).batchEvents), Timeless: true},
		{Pattern: top + "events/stream", Answer: by((*call).streamEvents), Stream: true, Timeless: true},
		{Pattern: top + "fullstatedump", Answer: moved("/debug/fullstatedump"), Anytime: true},
		{Pattern: top + "stack", Answer: moved("/debug/stack"), Anytime: true},
		{Pattern: "GET /debug/stack", Answer: by((*call).stacks), Needs: route.GetPath, Anytime: true, Heavy: true},
		{Pattern: "GET /debug/fullstatedump", Answer: by((*call).stateDump), Needs: route.GetPath, Heavy: true},
	}
	for i, r := range routes {
		if strings.HasPrefix(r.Pattern, partition) && !strings.HasPrefix(r.Pattern, partition+"usage/") {
			routes[i].Answer = func(c *route.Call) (any, error) {
				if c.PathValue("partition") != partitionName {
					return nil, route.Fail(http.StatusNotFound, "Partition not found")
				}
				return r.Answer(c)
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

func (c *call) clusters() (any, error) { return clustersOf(c.Views.Started), nil }

func (c *call) applicationHistory() (any, error) {
	apps, _ := historiesOf(c.Views.Minutes())
	return apps, nil
}

func (c *call) containerHistory() (any, error) {
	_, containers := historiesOf(c.Views.Minutes())
	return containers, nil
}

func (c *call) getConfig() (any, error) {
	answer, err := configOf(c.Views.Config())
	if err != nil || c.Header.Get("Accept") == "application/json" {
		return answer, err
	}
	text, err := yaml.Marshal(answer)
	if err != nil {
		return nil, err
	}
	c.Writer.Header().Set("Content-Type", "application/x-yaml; charset=UTF-8")
	_, _ = c.Writer.Write(text)
	return route.Written{}, nil
}

func (c *call) validate() (any, error) {
	release, err := c.bodies.Await(c.Context(), c.UserName, mostBodies)
	if err != nil {
		return nil, err
	}
	defer release()
	// The wait for the turn is not the client's fault.
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(route.ReadTimeout))
	text, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Body, config.MaxSize))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, route.Fail(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d MiB", config.MaxSize>>20)
	}
	if err != nil {
		return nil, route.Fail(http.StatusBadRequest, "the body could not be read: %v", err)
	}
	c.validating.Lock()
	defer c.validating.Unlock()
	if _, err := config.Load(text); err != nil {
		return Validation{Reason: err.Error()}, nil
	}
	computed, stated := view.Checksum(text)
	return Validation{Allowed: true, Checksum: computed, ChecksumMatch: computed == stated}, nil
}

func (c *call) getPartitions() (any, error) {
	return partitionsOf(c.Views.Started, c.Moment), nil
}

func (c *call) getRules() (any, error) { return rulesOf(c.Moment.Config), nil }

func (c *call) getTree() (any, error) {
	root := queueOf(c.Moment.Tree.Root(), true)
	root.Partition = partitionName
	return root, nil
}

// findQueue returns the queue in the path, or nil on a route that has none.
func (c *call) findQueue() (*inspect.Queue, error) {
	if c.PathValue("queue") == "" {
		return nil, nil
	}
	path := c.segment("queue")
	for part := range strings.SplitSeq(path, ".") {
		if !queue.ValidName.MatchString(part) {
			return nil, route.Fail(http.StatusBadRequest, "invalid queue name, max 64 characters consisting of alphanumeric characters and '-', '_', '#', '@', '/', ':' allowed")
		}
	}
	if q := c.Moment.Tree.Lookup(path); q != nil {
		return q, nil
	}
	return nil, route.Fail(http.StatusNotFound, "Queue not found")
}

func (c *call) getQueue() (any, error) {
	q, err := c.findQueue()
	if err != nil {
		return nil, err
	}
	return queueOf(q, c.URL.Query().Has("subtree")), nil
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

func (c *call) getApplications() (any, error) {
	q, err := c.findQueue()
	if err != nil {
		return nil, err
	}
	state := cmp.Or(strings.ToLower(c.PathValue("state")), "active")
	status := ""
	if c.PathValue("state") != "" && state == "active" {
		status = strings.ToLower(c.Query("status"))
	}
	switch {
	case q != nil && state != "active":
		return nil, route.Fail(http.StatusBadRequest, "Only following application states are allowed: active")
	case state != "active" && state != "rejected" && state != "completed":
		return nil, route.Fail(http.StatusBadRequest, "Only following application states are allowed: active, rejected, completed")
	case !slices.Contains([]string{"", "new", "accepted", "running", "completing", "failing", "resuming"}, status):
		return nil, route.Fail(http.StatusBadRequest, "Only following active statuses are allowed: new, accepted, running, completing, failing, resuming")
	}
	return c.describeApplications(func(app *view.Application) bool {
		return listOf(app) == state && (q == nil || app.Queue == q.Path) && (status == "" || strings.EqualFold(status, string(app.Phase)))
	})
}

func (c *call) getApplication() (any, error) {
	q, err := c.findQueue()
	if err != nil {
		return nil, err
	}
	id := c.PathValue("id")
	apps, err := c.describeApplications(func(app *view.Application) bool {
		return app.ID == id && listOf(app) == "active" && (q == nil || app.Queue == q.Path)
	})
	if err != nil || len(apps) == 0 {
		return nil, cmp.Or(err, route.Fail(http.StatusNotFound, "Application not found"))
	}
	return apps[len(apps)-1], nil // Of those in several namespaces, the oldest.
}

// describeApplications returns the applications that the caller may see and that pass a test.
func (c *call) describeApplications(test func(*view.Application) bool) ([]Application, error) {
	visible, err := c.VisibleApplications()
	if err != nil {
		return nil, err
	}
	described := []Application{}
	for _, app := range visible.All {
		if isKnown(app) && test(app) {
			described = append(described, applicationOf(app, c.Moment.Reservations))
		}
	}
	return described, nil
}

// isKnown is false for an application whose pods are all gated or invalid, which YuniKorn would not have.
func isKnown(app *view.Application) bool { return app.Serial != 0 }

func (c *call) describeNode(n *view.Node) Node {
	return nodeOf(n, c.Moment.PodsOn(n), c.Moment.Reservations, c.Sees)
}

func (c *call) getNodes() (any, error) {
	described := []Node{}
	for _, n := range c.Moment.Nodes {
		described = append(described, c.describeNode(n))
	}
	return described, nil
}

func (c *call) getNode() (any, error) {
	n := c.Moment.Nodes.Lookup(c.PathValue("id"))
	if n == nil {
		return nil, route.Fail(http.StatusNotFound, "Node not found")
	}
	return c.describeNode(n), nil
}

func (c *call) getUtilizations() (any, error) {
	return utilizationsOf(c.Moment.Nodes), nil
}

func (c *call) getUsers() (any, error) {
	return answerUsage(c, "User", config.ValidUser, (*view.Applications).ByUser, userUsageOf)
}

func (c *call) getGroups() (any, error) {
	return answerUsage(c, "Group", config.ValidGroup, (*view.Applications).ByGroup, groupUsageOf)
}

// answerUsage answers for all users or groups, or for the one in the path.
func answerUsage[T any](c *call, kind string, valid func(string) bool, sort func(*view.Applications) map[string][]*view.Application,
	describe func(*view.Tree, string, []*view.Application, []*inspect.Queue) T,
) (any, error) {
	one := c.PathValue("name") != ""
	name := c.segment("name")
	if one && !valid(name) {
		return nil, route.Fail(http.StatusBadRequest, "Invalid %s name", strings.ToLower(kind))
	}
	visible, err := c.VisibleApplications()
	if err != nil {
		return nil, err
	}
	tree := c.Moment.Tree
	limited, ofGroups := limitedIn(tree)
	if kind == "Group" {
		limited = ofGroups
	}
	apps := sort(visible)
	if c.SeesConfig() { // Only the configuration tells of those who have a limit and no application.
		for name := range limited {
			apps[name] = slices.Clip(apps[name])
		}
	}
	if !one {
		all := []T{}
		for _, name := range slices.Sorted(maps.Keys(apps)) {
			all = append(all, describe(tree, name, apps[name], limited[name]))
		}
		return all, nil
	}
	if _, known := apps[name]; !known {
		return nil, route.Fail(http.StatusNotFound, "%s not found", kind)
	}
	return describe(tree, name, apps[name], limited[name]), nil
}

func (c *call) getHealth() (any, error) {
	if health := c.Views.Health(c.Context()); health != nil {
		return healthOf(health), nil
	}
	return nil, route.Fail(http.StatusNotFound, "Health check is not available")
}
