package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/show"
)

func newDescribe() *cobra.Command {
	var f readerFlags
	cmd := &cobra.Command{
		Use:   "describe queue|app|node|user [NAME...]",
		Short: "Show queues, applications, nodes or users in full",
		Example: `  allot describe queue root.research
  allot describe app train-7 -n research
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
	subjects, err := f.subjects(args, listedKinds)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return err
	}
	first := subjects[0]
	if first.name == "" {
		found, err := query{subjects: subjects}.list(ctx, c)
		if err != nil {
			return err
		}
		subjects = found.subjects
		if len(subjects) == 0 {
			cmd.PrintErrln(first.noneFound())
		}
	}
	var gap show.Page
	described := map[subject]bool{} // An ID may have been used several times.
	for _, s := range subjects {
		if described[s] {
			continue
		}
		d := description{ctx: ctx, client: c, subject: s}
		d.gather()
		if first.name == "" && client.IsNotFound(d.err) {
			continue // It has gone since the list.
		}
		if err := errors.Join(slices.Concat(gap, d.page).Write(cmd.OutOrStdout()), d.err); err != nil {
			return err
		}
		described[s] = true
		gap = show.Page{nil, nil}
	}
	return nil
}

// description gathers the answers of a subject's routes, up to the first that fails.
type description struct {
	ctx     context.Context
	client  *client.Client
	subject subject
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
	answer, d.err = client.Get[T](d.ctx, d.client, nil, d.subject.route(route...)...)
	if d.err != nil {
		return
	}
	if d.page != nil {
		d.page = append(d.page, nil)
	}
	d.page = slices.Concat(d.page, draw(answer))
}
