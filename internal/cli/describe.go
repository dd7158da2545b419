package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/show"
)

func newDescribe() *cobra.Command {
	var f readerFlags
	cmd := &cobra.Command{
		Use:   "describe queue|app|node|user NAME",
		Short: "Show one queue, application, node or user in full",
		Example: `  allot describe queue root.research
  allot describe app train-7 -n research
  allot describe node/gpu-03`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: f.complete([]string{"queue", "app", "node", "user"}),
		RunE: plainErrors(func(cmd *cobra.Command, args []string) error {
			s, err := readSubject(args, listedKinds)
			if err != nil {
				return err
			}
			if s.name == "" {
				return fmt.Errorf("give a name; `allot get %s` lists them", s.kind)
			}
			if s.namespace, err = f.namespace(); err != nil {
				return err
			}
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			c, err := f.connect(ctx)
			if err != nil {
				return err
			}
			d := description{ctx: ctx, client: c, subject: s}
			switch s.kind {
			case "queues":
				describePart(&d, show.Queue)
				describePart(&d, show.Why, "why")
			case "apps":
				describePart(&d, show.Application)
				describePart(&d, show.Why, "why")
				describePart(&d, show.Pods, "pods")
			case "nodes":
				describePart(&d, show.Node)
				describePart(&d, show.Pods, "pods")
			default:
				describePart(&d, show.User)
			}
			return errors.Join(d.page.Write(cmd.OutOrStdout()), d.err)
		}),
	}
	f.register(cmd)
	return cmd
}

// description gathers the answers of a subject's routes, up to the first that fails.
type description struct {
	ctx     context.Context
	client  *client.Client
	subject subject
	page    show.Page
	err     error
}

func describePart[T any](d *description, draw func(T) show.Page, route ...string) {
	if d.err != nil {
		return
	}
	var answer T
	if answer, d.err = client.Get[T](d.ctx, d.client, nil, d.subject.route(route...)...); d.err != nil {
		return
	}
	if d.page != nil {
		d.page = append(d.page, nil)
	}
	d.page = slices.Concat(d.page, draw(answer))
}
