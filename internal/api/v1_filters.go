package api

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/view"
)

// mostSuggestions is how many values are suggested for each filter.
const mostSuggestions = 50

// chosenPool returns the index of the pool that the call filters on, or view.AllPools.
func (c *call) chosenPool() (int, error) {
	name, pools := c.Query("pool"), c.Moment.Tree.Pools
	pool := slices.Index(pools, name)
	if pool < 0 && name != "" {
		return view.AllPools, route.Fail(http.StatusNotFound, "there is no pool %.100q; the pools are %s", name, strings.Join(pools, ", "))
	}
	if pool < 0 {
		return view.AllPools, nil
	}
	return pool, nil
}

// inQueue returns a test of whether a path passes the call's filter on queues.
func (c *call) inQueue() func(string) bool {
	name := strings.ToLower(c.Query("queue"))
	return func(path string) bool { return name == "" || view.Below(path, name) }
}

// chosenNamespace returns the namespace that the call filters on, if any.
func (c *call) chosenNamespace() (string, error) {
	if namespace := c.Query("namespace"); namespace != "" {
		return namespace, c.DemandNamespace(namespace)
	}
	return "", nil
}

func (c *call) suggest() (any, error) {
	visible, err := c.VisibleApplications()
	if err != nil {
		return nil, err
	}
	queues := map[string]bool{}
	namespaces := map[string]bool{}
	users := map[string]bool{}
	reasons := map[string]bool{}
	for _, q := range c.Moment.Tree.Queues {
		queues[q.Path] = true
	}
	for _, app := range visible.All {
		namespaces[app.Namespace] = true
		users[app.User] = true
		for _, w := range app.Waiters {
			if w.Reason != nil {
				reasons[string(w.Reason.Kind)] = true
			}
		}
	}
	found := c.searcher()
	first := func(values map[string]bool) []string {
		matches := keep(slices.Sorted(maps.Keys(values)), func(value string) bool { return found(value) })
		return append([]string{}, matches[:min(len(matches), mostSuggestions)]...)
	}
	return v1.Suggestions{Queue: first(queues), Namespace: first(namespaces), User: first(users), Reason: first(reasons)}, nil
}
