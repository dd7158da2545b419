package route

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/allot-scheduler/allot/internal/view"
)

const (
	// IdentityMemory is how long the cluster's answer on who a caller is stays valid.
	IdentityMemory = 10 * time.Second
	// ReviewTimeout is how long the cluster has to say who a caller is, or what they may see.
	ReviewTimeout = 10 * time.Second
)

// Right is what a route asks of its caller.
type Right uint8

// The rights.
const (
	SignedIn Right = iota
	ListNodes
	ReadConfig
	GetPath // the verb get on the route's URL, as Kubernetes has it for /metrics
)

// Caller is who makes one request. The zero value is for a server where nobody
// signs in, and may see everything.
type Caller struct {
	UserName string

	user            user.Info
	request         *http.Request
	authorizer      authorizer.UnconditionalAuthorizer
	configNamespace string

	mu      sync.Mutex
	answers map[question]bool
	failed  error // of a question that the cluster did not answer
}

// question asks for a verb on a resource in a namespace, or on the path of a URL.
type question struct{ verb, group, resource, name, namespace, path string }

// NewCaller returns a caller who has signed in. The authorizer says what they may
// see, and configNamespace is where the configuration is.
func NewCaller(request *http.Request, who user.Info, rights authorizer.UnconditionalAuthorizer, configNamespace string) *Caller {
	return &Caller{
		UserName: who.GetName(), user: who, request: request,
		authorizer: rights, configNamespace: configNamespace, answers: map[question]bool{},
	}
}

// may is false if the cluster says so, or does not answer.
func (c *Caller) may(q question) bool {
	if c.authorizer == nil {
		return true
	}
	c.mu.Lock()
	allowed, known := c.answers[q]
	known = known || c.failed != nil
	c.mu.Unlock()
	if known {
		return allowed
	}
	asked := authorizer.AttributesRecord{User: c.user, Verb: q.verb, Path: q.path}
	if q.resource != "" {
		asked = authorizer.AttributesRecord{User: c.user, Verb: q.verb, ResourceRequest: true, APIGroup: q.group, APIVersion: "v1", Resource: q.resource, Name: q.name, Namespace: q.namespace}
	}
	ctx, cancel := context.WithTimeout(c.request.Context(), ReviewTimeout)
	defer cancel()
	decision, _, err := c.authorizer.Authorize(ctx, asked)
	allowed = decision == authorizer.DecisionAllow
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers[q] = allowed
	if err != nil && !allowed {
		c.failed = Fail(http.StatusServiceUnavailable, "the cluster did not say what %s may see", c.UserName)
	}
	return allowed
}

// Name is the caller's user name, or local where nobody signs in.
func (c *Caller) Name() string { return cmp.Or(c.UserName, "local") }

// Administers reports whether RBAC lets the caller give orders for a queue. The right is in no
// namespace, so that whoever has every right in their own cannot undo an administrator's order.
func (c *Caller) Administers(path string) bool {
	return c.may(question{verb: "administer", group: "allot.dev", resource: "queues", name: path})
}

// Groups are those that the cluster has given the caller.
func (c *Caller) Groups() []string {
	if c.user == nil {
		return nil
	}
	return c.user.GetGroups()
}

// Undecided returns an error if any question has gone unanswered.
func (c *Caller) Undecided() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failed
}

// SeesAll reports whether the caller may see the work of every namespace.
func (c *Caller) SeesAll() bool { return c.may(question{verb: "list", resource: "pods"}) }

// Sees reports whether the caller may see the work of a namespace.
func (c *Caller) Sees(namespace string) bool {
	return c.SeesAll() || namespace != "" && c.may(question{verb: "list", resource: "pods", namespace: namespace})
}

// AskOf asks the cluster about several namespaces at a time, so that Sees need not wait for each.
func (c *Caller) AskOf(namespaces []string) error {
	const atOnce = 16
	var asking errgroup.Group
	asking.SetLimit(atOnce)
	for _, namespace := range namespaces {
		asking.Go(func() error {
			c.Sees(namespace)
			return c.Undecided()
		})
	}
	return asking.Wait()
}

// SeesNodes reports whether the caller may see nodes.
func (c *Caller) SeesNodes() bool {
	return c.SeesAll() || c.may(question{verb: "list", resource: "nodes"})
}

// SeesConfig reports whether the caller may see the configuration.
func (c *Caller) SeesConfig() bool {
	return c.may(question{verb: "get", resource: "configmaps", namespace: c.configNamespace})
}

// Demand returns an error unless the caller has a right.
func (c *Caller) Demand(needed Right) error {
	switch {
	case c.authorizer == nil:
		return nil
	case needed == ListNodes && !c.SeesNodes():
		return c.forbid("list nodes")
	case needed == ReadConfig && !c.SeesConfig():
		return c.forbid("get ConfigMaps in namespace " + c.configNamespace)
	case needed == GetPath && !c.may(question{verb: "get", path: c.request.URL.Path}):
		return c.forbid("get the URL " + c.request.URL.Path)
	}
	return nil
}

// DemandNamespace returns an error unless the caller may see the work of a namespace.
func (c *Caller) DemandNamespace(namespace string) error {
	if !c.Sees(namespace) {
		return c.forbid("list pods in namespace " + namespace)
	}
	return nil
}

func (c *Caller) forbid(action string) error {
	if err := c.Undecided(); err != nil {
		return err
	}
	return Fail(http.StatusForbidden, "%s may not %s", c.UserName, action)
}

// VisibleApplications returns those of the call's moment that the caller may see.
func (c *Call) VisibleApplications() (*view.Applications, error) {
	all := c.Moment.Applications
	if c.SeesAll() {
		return all, nil
	}
	err := c.AskOf(all.Namespaces)
	visible := &view.Applications{}
	for _, app := range all.All {
		if c.Sees(app.Namespace) {
			visible.All = append(visible.All, app)
		}
	}
	return visible, err
}
