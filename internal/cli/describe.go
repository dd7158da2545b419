package cli

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/show"
)

func newDescribe() *cobra.Command {
	var f readerFlags
	cmd := &cobra.Command{
		Use:   "describe queue|app|job|node|user [NAME...]",
		Short: "Show queues, applications, nodes or users in full",
		Example: `  allot describe queue root.research
  allot describe app train-7 -n research
  allot describe deployment web
  allot describe node/gpu-03
  allot describe users`,
		ValidArgsFunction: f.completeArgs([]string{"queue", "app", "node", "user"}),
		RunE:              plainErrors(f.describe),
	}
	f.register(cmd)
	f.registerAllNamespaces(cmd)
	return cmd
}

func (f *readerFlags) describe(cmd *cobra.Command, args []string) error {
	subjects, err := f.subjects(args, withWorkloads(listedKinds))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return err
	}
	page, err := client.AtOneMoment(c, func(c *client.Client) (show.Page, error) { return describeAll(ctx, c, subjects) })
	if page == nil && err == nil {
		cmd.PrintErrln(subjects[0].noneFound())
	}
	return errors.Join(page.Write(cmd.OutOrStdout()), err)
}

// describeAll returns what it has, up to the first error.
func describeAll(ctx context.Context, c *client.Client, subjects []subject) (page show.Page, err error) {
	var items []any
	if first := subjects[0]; first.name == "" || workloadKinds[first.kind] != "" {
		found, err := query{subjects: subjects}.list(ctx, c)
		if err != nil {
			return nil, err
		}
		subjects = found.subjects
		items = found.items
	}
	for i, s := range subjects {
		d := description{ctx: ctx, client: c, subject: s, query: url.Values{"standIns": {"true"}}}
		if items != nil {
			d.chooseRun(items[i])
		}
		d.gather()
		if page != nil && d.page != nil {
			page = append(page, nil, nil)
		}
		page = append(page, d.page...)
		if d.err != nil {
			return page, d.err
		}
	}
	return page, nil
}

// chooseRun keeps to a finished application from a list, whose ID may have been used since.
func (d *description) chooseRun(item any) {
	if app, isApp := item.(v1.Application); isApp && !app.Finished.IsZero() {
		d.query.Set("at", app.Finished.Format(time.RFC3339Nano))
	}
}

// description gathers the answers of a subject's routes, up to the first that fails.
type description struct {
	ctx     context.Context
	client  *client.Client
	subject subject
	query   url.Values
	page    show.Page
	err     error
}

func (d *description) gather() {
	switch d.subject.kind {
	case "queues":
		describePart(d, show.Queue)
		describePart(d, show.Why, "why")
	case "apps":
		describePart(d, show.Application)
		describePart(d, show.Why, "why")
		describePart(d, show.Pods, "pods")
	case "nodes":
		describePart(d, show.Node)
		describePart(d, show.Pods, "pods")
	default:
		describePart(d, show.User)
	}
}

func describePart[T any](d *description, draw func(T) show.Page, route ...string) {
	if d.err != nil {
		return
	}
	var answer T
	answer, d.err = client.Get[T](d.ctx, d.client, d.query, d.subject.route(route...)...)
	if d.err != nil {
		return
	}
	if d.page != nil {
		d.page = append(d.page, nil)
	}
	d.page = slices.Concat(d.page, draw(answer))
}
