package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/show"
)

// kindNames has the plural of each kind by all that it may be called.
var kindNames = map[string]string{
	"queues": "queues", "queue": "queues", "q": "queues",
	"apps": "apps", "app": "apps", "applications": "apps", "application": "apps",
	"nodes": "nodes", "node": "nodes", "no": "nodes",
	"users": "users", "user": "users",
	"pods": "pods", "pod": "pods", "po": "pods",
	"jobs": "jobs", "job": "jobs", "job.batch": "jobs",
}

var listedKinds = []string{"queues", "apps", "nodes", "users"}

// subject is a thing that the command line names, or with no name all of a kind.
type subject struct{ kind, namespace, name string }

// readSubject reads KIND, KIND NAME or KIND/NAME, where the kind is among those allowed.
func readSubject(args, allowed []string) (subject, error) {
	kind, name, _ := strings.Cut(strings.Join(args, "/"), "/")
	s := subject{kind: kindNames[strings.ToLower(kind)], name: name}
	if !slices.Contains(allowed, s.kind) {
		return s, fmt.Errorf("%q is not a kind here; use one of %s", kind, strings.Join(allowed, ", "))
	}
	return s, nil
}

// route is that of a subject with a name, and then more.
func (s subject) route(more ...string) []string {
	switch s.kind {
	case "apps":
		return append([]string{"namespaces", s.namespace, "applications", s.name}, more...)
	case "pods":
		return append([]string{"namespaces", s.namespace, "pods", s.name}, more...)
	case "jobs":
		return append([]string{"namespaces", s.namespace, "controllers", "Job", s.name}, more...)
	}
	return append([]string{s.kind, s.name}, more...)
}

// listing is what get found.
type listing struct {
	items []any
	// table has titles, and then a line for each item.
	table show.Page
}

func (s subject) list(ctx context.Context, c *client.Client, filters map[string]string, wide bool) (listing, error) {
	switch s.kind {
	case "queues":
		return listAs(ctx, c, s, "queues", map[string]string{"search": filters["search"]}, show.Queues, wide)
	case "nodes":
		return listAs(ctx, c, s, "nodes", filters, show.Nodes, wide)
	case "users":
		return listAs(ctx, c, s, "users", filters, show.Users, wide)
	}
	columns := show.Applications
	if filters["namespace"] = s.namespace; s.namespace != "" {
		columns = columns[1:]
	}
	return listAs(ctx, c, s, "applications", filters, columns, wide)
}

func listAs[T any](ctx context.Context, c *client.Client, s subject, route string, filters map[string]string, columns []show.Column[T], wide bool) (listing, error) {
	var err error
	items := make([]T, 1)
	if s.name != "" {
		items[0], err = client.Get[T](ctx, c, nil, s.route()...)
	} else {
		items, err = client.List[T](ctx, c, filters, route)
	}
	found := listing{items: make([]any, len(items)), table: show.Table(columns, items, wide)}
	for i, item := range items {
		found.items[i] = item
	}
	return found, err
}

// complete offers kinds, and then the names that the scheduler knows.
func (f *readerFlags) complete(kinds []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return kinds, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
		defer cancel()
		return f.names(ctx, args, typed), cobra.ShellCompDirectiveNoFileComp
	}
}

// names returns nothing on any failure, since a shell has nowhere to show it.
func (f *readerFlags) names(ctx context.Context, args []string, typed string) (names []string) {
	s, err := readSubject(args, listedKinds)
	if err != nil || s.name != "" {
		return nil
	}
	if s.namespace, err = f.namespace(); err != nil {
		return nil
	}
	c, err := f.connect(ctx)
	if err != nil {
		return nil
	}
	found, _ := s.list(ctx, c, map[string]string{"search": typed}, false)
	for _, line := range found.table[1:] {
		names = append(names, show.Plain(line[0]))
	}
	return names
}
