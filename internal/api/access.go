package api

import (
	"context"
	"net/http"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/view"
)

// right is what a route asks of its caller.
type right uint8

const (
	signedIn right = iota
	theNodes
	theConfig
	thePath // the verb get on the route's URL, as Kubernetes has it for /metrics
)

// caller is who makes one request. Without a gate they may see everything.
type caller struct {
	gate     *Gate
	user     user.Info
	userName string // empty without a gate
	request  *http.Request

	mu      sync.Mutex
	answers map[question]bool
	failed  error // of a question that the cluster did not answer
}

// question is about a resource, or with none about a path, which is then in namespace.
type question struct{ verb, resource, namespace string }

func (g *Gate) identify(r *http.Request) (*caller, error) {
	if g == nil {
		return &caller{request: r}, nil
	}
	shown := r.Clone(r.Context()) // The authenticator removes what it has read.
	if token := r.Header.Get(v1.TokenHeader); token != "" {
		shown.Header.Set("Authorization", "Bearer "+token)
	}
	response, ok, err := g.Authenticator.AuthenticateRequest(shown)
	switch {
	case err != nil:
		return nil, fail(http.StatusUnauthorized, "the cluster did not confirm the credentials")
	case !ok:
		return nil, fail(http.StatusUnauthorized, "sign in with a bearer token of the cluster")
	}
	return &caller{gate: g, user: response.User, userName: response.User.GetName(), request: r, answers: map[question]bool{}}, nil
}

// may is false if the cluster says so, or does not answer.
func (c *caller) may(q question) bool {
	if c.gate == nil {
		return true
	}
	c.mu.Lock()
	allowed, known := c.answers[q]
	known = known || c.failed != nil
	c.mu.Unlock()
	if known {
		return allowed
	}
	asked := authorizer.AttributesRecord{User: c.user, Verb: q.verb, Path: q.namespace}
	if q.resource != "" {
		asked = authorizer.AttributesRecord{User: c.user, Verb: q.verb, ResourceRequest: true, APIVersion: "v1", Resource: q.resource, Namespace: q.namespace}
	}
	ctx, cancel := context.WithTimeout(c.request.Context(), reviewTimeout)
	defer cancel()
	decision, _, err := c.gate.Authorizer.Authorize(ctx, asked)
	allowed = decision == authorizer.DecisionAllow
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers[q] = allowed
	if err != nil && !allowed {
		c.failed = fail(http.StatusServiceUnavailable, "the cluster did not say what %s may see", c.userName)
	}
	return allowed
}

// undecided returns an error if any question has gone unanswered.
func (c *caller) undecided() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failed
}

func (c *caller) seesAll() bool { return c.may(question{"list", "pods", ""}) }

func (c *caller) sees(namespace string) bool {
	return c.seesAll() || namespace != "" && c.may(question{"list", "pods", namespace})
}

func (c *caller) seesNodes() bool { return c.seesAll() || c.may(question{"list", "nodes", ""}) }

func (c *caller) seesConfig() bool {
	return c.gate == nil || c.may(question{"get", "configmaps", c.gate.Namespace})
}

func (c *caller) demand(needed right) error {
	switch {
	case needed == theNodes && !c.seesNodes():
		return c.forbid("list nodes")
	case needed == theConfig && !c.seesConfig():
		return c.forbid("get ConfigMaps in namespace " + c.gate.Namespace)
	case needed == thePath && !c.may(question{"get", "", c.request.URL.Path}):
		return c.forbid("get the URL " + c.request.URL.Path)
	}
	return nil
}

func (c *caller) demandNamespace(namespace string) error {
	if !c.sees(namespace) {
		return c.forbid("list pods in namespace " + namespace)
	}
	return nil
}

func (c *caller) forbid(action string) error {
	if err := c.undecided(); err != nil {
		return err
	}
	return fail(http.StatusForbidden, "%s may not %s", c.userName, action)
}

// visibleApplications returns those that the caller may see, and all.
func (c *call) visibleApplications() (visible, all *view.Applications, err error) {
	all, err = c.views.Applications(c.ctx)
	if err != nil || c.seesAll() {
		return all, all, err
	}
	const atOnce = 16
	var asking errgroup.Group
	asking.SetLimit(atOnce)
	for _, namespace := range all.Namespaces {
		asking.Go(func() error {
			c.sees(namespace)
			return c.undecided()
		})
	}
	err = asking.Wait()
	return &view.Applications{All: keep(all.All, func(app *view.Application) bool { return c.sees(app.Namespace) })}, all, err
}

// keep returns the items that pass a test, in a slice of their own.
func keep[T any](items []T, test func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// convert returns what each item becomes, and never nil.
func convert[T, U any](items []T, to func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}
