package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/show"
	"github.com/allot-scheduler/allot/internal/text"
)

// kindNames maps each name and abbreviation of a kind to its plural.
var kindNames = map[string]string{
	"queues": "queues", "queue": "queues", "q": "queues",
	"apps": "apps", "app": "apps", "applications": "apps", "application": "apps",
	"nodes": "nodes", "node": "nodes", "no": "nodes",
	"users": "users", "user": "users",
	"reservations": "reservations", "reservation": "reservations",
	"evictions": "evictions", "eviction": "evictions",
	"pods": "pods", "pod": "pods", "po": "pods",
	"jobs": "jobs", "job": "jobs", "job.batch": "jobs",
	"deployments": "deployments", "deployment": "deployments", "deploy": "deployments", "deployment.apps": "deployments",
	"statefulsets": "statefulsets", "statefulset": "statefulsets", "sts": "statefulsets", "statefulset.apps": "statefulsets",
	"jobsets": "jobsets", "jobset": "jobsets",
	"trainjobs": "trainjobs", "trainjob": "trainjobs",
	"rayjobs": "rayjobs", "rayjob": "rayjobs",
	"pytorchjobs": "pytorchjobs", "pytorchjob": "pytorchjobs",
	"leaderworkersets": "leaderworkersets", "leaderworkerset": "leaderworkersets", "lws": "leaderworkersets",
	"sparkapplications": "sparkapplications", "sparkapplication": "sparkapplications", "sparkapp": "sparkapplications",
}

// workloadKinds maps the plural of each kind of workload to its name.
var workloadKinds = map[string]string{
	"jobs": "Job", "deployments": "Deployment", "statefulsets": "StatefulSet", "jobsets": "JobSet",
	"trainjobs": "TrainJob", "rayjobs": "RayJob", "pytorchjobs": "PyTorchJob", "leaderworkersets": "LeaderWorkerSet",
	"sparkapplications": "SparkApplication",
}

var listedKinds = []string{"queues", "apps", "nodes", "users"}

// namelessKinds can only be listed.
var namelessKinds = []string{"reservations", "evictions"}

// withWorkloads returns some kinds, and then those of workloads, which stand for their applications.
func withWorkloads(kinds ...[]string) []string {
	return append(slices.Concat(kinds...), slices.Sorted(maps.Keys(workloadKinds))...)
}

// subject is a thing that the command line names, or with no name all of a kind.
type subject struct{ kind, namespace, name string }

// readSubjects reads KIND, KIND NAME... or KIND/NAME..., where the one kind is among those allowed.
func readSubjects(args, allowed []string) (subjects []subject, err error) {
	if len(args) == 0 {
		return nil, fmt.Errorf("name a kind: one of %s", strings.Join(allowed, ", "))
	}
	word, _, joined := strings.Cut(args[0], "/")
	kind := kindNames[strings.ToLower(word)]
	if !slices.Contains(allowed, kind) {
		return nil, fmt.Errorf("%q is not a kind here; use one of %s", word, strings.Join(allowed, ", "))
	}
	if !joined {
		args = args[1:]
		if len(args) == 0 {
			return []subject{{kind: kind}}, nil
		}
	}
	for _, name := range args {
		if joined {
			word, name, _ = strings.Cut(name, "/")
			if kindNames[strings.ToLower(word)] != kind {
				return nil, fmt.Errorf("%q is not among the %s; write KIND NAME... or KIND/NAME..., with one kind", word, kind)
			}
		}
		if name == "" {
			return nil, errors.New("a name is empty")
		}
		subjects = append(subjects, subject{kind: kind, name: name})
	}
	return subjects, nil
}

// subjects reads the arguments. A namespaced subject gets the caller's namespace, unless all namespaces are wanted.
func (f *readerFlags) subjects(args, allowed []string) ([]subject, error) {
	subjects, err := readSubjects(args, allowed)
	if err != nil || slices.Contains([]string{"queues", "nodes", "users", "reservations"}, subjects[0].kind) {
		return subjects, err
	}
	if f.allNamespaces {
		if subjects[0].name != "" {
			return nil, errors.New("a name needs its namespace: use -n in place of -A")
		}
		return subjects, nil
	}
	namespace, err := f.namespace()
	for i := range subjects {
		subjects[i].namespace = namespace
	}
	return subjects, err
}

// route returns the path of a named subject in the API, with more parts appended.
func (s subject) route(more ...string) []string {
	switch s.kind {
	case "apps":
		return append([]string{"namespaces", s.namespace, "applications", s.name}, more...)
	case "pods":
		return append([]string{"namespaces", s.namespace, "pods", s.name}, more...)
	}
	if kind := workloadKinds[s.kind]; kind != "" {
		return append([]string{"namespaces", s.namespace, "controllers", kind, s.name}, more...)
	}
	return append([]string{s.kind, s.name}, more...)
}

// listing is what was found.
type listing struct {
	items    []any
	subjects []subject // of the items
	// table has titles, and then a line for each item.
	table show.Page
}

// query is what to list: all of a kind that pass some filters, or some by name.
type query struct {
	subjects []subject
	filters  map[string]string
	wide     bool
}

// list reads all from one moment.
func (q query) list(ctx context.Context, c *client.Client) (listing, error) {
	return client.AtOneMoment(c, func(c *client.Client) (listing, error) { return q.listKind(ctx, c) })
}

// namespaced leaves out the first column, which is the namespace, where only one is listed.
func namespaced[T any](q query, columns []show.Column[T]) []show.Column[T] {
	if q.subjects[0].namespace != "" {
		return columns[1:]
	}
	return columns
}

func (q query) listKind(ctx context.Context, c *client.Client) (listing, error) {
	switch q.subjects[0].kind {
	case "queues":
		return listAs(ctx, c, q, "queues", show.Queues, func(q v1.Queue) subject { return subject{"queues", "", q.Path} })
	case "nodes":
		return listAs(ctx, c, q, "nodes", show.Nodes, func(n v1.Node) subject { return subject{"nodes", "", n.Name} })
	case "users":
		return listAs(ctx, c, q, "users", show.Users, func(u v1.User) subject { return subject{"users", "", u.Name} })
	case "reservations":
		return q.listReservations(ctx, c)
	case "evictions":
		return listAs(ctx, c, q, "evictions", namespaced(q, show.Evictions), func(e v1.Eviction) subject {
			return subject{"evictions", e.Pod.Namespace, e.Pod.Name + " at " + e.Time.Format(time.RFC3339Nano)}
		})
	}
	return listAs(ctx, c, q, "applications", namespaced(q, show.Applications), func(a v1.Application) subject { return subject{"apps", a.Namespace, a.ID} })
}

func (q query) listReservations(ctx context.Context, c *client.Client) (listing, error) {
	list, err := client.Get[v1.ReservationList](ctx, c, url.Values{"pool": {q.filters["pool"]}}, "reservations")
	found := listing{items: []any{}, table: show.Table(show.Reservations, list.Items, q.wide)}
	for _, v := range list.Items {
		s := subject{kind: "reservations", name: "A reservation in " + v.Queue}
		if v.Pod != nil {
			s = subject{"reservations", v.Pod.Namespace, v.Pod.Name}
		}
		found.items = append(found.items, v)
		found.subjects = append(found.subjects, s)
	}
	return found, err
}

// listAs goes on past a name that is not found, and returns the rest with that error.
func listAs[T any](ctx context.Context, c *client.Client, q query, route string, columns []show.Column[T], identify func(T) subject) (found listing, err error) {
	var items []T
	for _, s := range q.subjects {
		some, someErr := fetch[T](ctx, c, s, q.filters, route)
		items = append(items, some...)
		if someErr == nil {
			continue
		}
		err = someErr
		if !client.IsNotFound(err) {
			break
		}
	}
	found = listing{items: []any{}, table: show.Table(columns, items, q.wide)}
	for _, item := range items {
		found.items = append(found.items, item)
		found.subjects = append(found.subjects, identify(item))
	}
	return found, err
}

// fetch returns the items of one subject. A workload may have several applications.
func fetch[T any](ctx context.Context, c *client.Client, s subject, filters map[string]string, route string) ([]T, error) {
	kind := workloadKinds[s.kind]
	if s.name != "" && kind == "" {
		item, err := client.Get[T](ctx, c, nil, s.route()...)
		if err != nil {
			return nil, err
		}
		return []T{item}, nil
	}
	wanted := map[string]string{"namespace": s.namespace, "kind": kind, "workload": s.name}
	maps.Copy(wanted, filters)
	items, err := client.List[T](ctx, c, wanted, route)
	if err == nil && len(items) == 0 && s.name != "" {
		err = client.NotFound(fmt.Sprintf("%s %q in namespace %q has no application", kind, s.name, s.namespace))
	}
	return items, err
}

// noneFound is the note on an empty list.
func (s subject) noneFound() string {
	if s.namespace != "" {
		return fmt.Sprintf("No %s found in namespace %s. -A looks in all namespaces.", s.kind, text.Safe(s.namespace))
	}
	return fmt.Sprintf("No %s found.", s.kind)
}
