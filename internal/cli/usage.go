package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

type usageFlags struct {
	readerFlags
	output                    outputFlag
	by, from, to, queue, user string
}

func newUsage() *cobra.Command {
	var f usageFlags
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Report resource-hours by queue, user, namespace or pool",
		Example: `  allot usage
  allot usage --by user --queue root.research --from 2026-03 --to 2026-03
  allot usage --by namespace --from 2026-01 -o csv > usage.csv`,
		Args: cobra.NoArgs,
		RunE: plainErrors(f.run),
	}
	f.register(cmd)
	f.output.register(cmd, "csv", "json", "yaml", "wide")
	flags := cmd.Flags()
	flags.Lookup("namespace").Usage = "only the work in this namespace (default all that you may see)"
	flags.StringVar(&f.by, "by", "queue", "queue, user, group, namespace or pool")
	flags.StringVar(&f.from, "from", "", "the first day, such as 2026-03-01, or month, such as 2026-03 (default the month of --to)")
	flags.StringVar(&f.to, "to", "", "the last day or month (default today)")
	flags.StringVar(&f.queue, "queue", "", "only the work in this queue, or below it")
	flags.StringVar(&f.user, "user", "", "only this user's work")
	completeFlag(cmd, "by", func(context.Context, string) []string { return []string{"queue", "user", "group", "namespace", "pool"} })
	completeFlag(cmd, "queue", f.offer(subject{kind: "queues"}, nameOf))
	completeFlag(cmd, "user", f.offer(subject{kind: "users"}, nameOf))
	return cmd
}

func (f *usageFlags) run(cmd *cobra.Command, _ []string) error {
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return err
	}
	query := url.Values{"by": {f.by}, "from": {f.from}, "to": {f.to}, "queue": {f.queue}, "user": {f.user}, "namespace": {f.cluster.namespace}}
	report, err := client.Get[v1.UsageReport](ctx, c, query, "usage")
	if err != nil {
		return err
	}
	if report.Partial {
		cmd.PrintErrln("This has only the namespaces in which you may list pods.")
	}
	switch {
	case f.output.structured():
		return f.output.encode(cmd.OutOrStdout(), report)
	case f.output.format == "csv":
		return report.WriteCSV(cmd.OutOrStdout())
	}
	_, err = io.WriteString(cmd.OutOrStdout(), usageText(&report, f.output.format == "wide"))
	return err
}

// usageText has a row for the hours that each item has used. Wide adds rows for its other kinds of hours.
func usageText(report *v1.UsageReport, wide bool) string {
	days := text.Safe(fmt.Sprintf("from %s to %s (%s)", report.From, report.To, report.TimeZone))
	if len(report.Items) == 0 {
		return "Nothing was used " + days + ".\n"
	}
	resources := report.Total.Resources()
	figures := func(title string, hours v1.Hours) []string {
		cells := []string{title}
		for _, name := range resources {
			cells = append(cells, resource.RoundHours(hours[name]))
		}
		return cells
	}
	header := slices.Concat([]string{report.By}, resources)
	if report.Priced {
		header = append(header, strings.TrimSpace("cost "+report.Currency))
	}
	table := text.Table{RightFrom: 1}
	for i := range header {
		header[i] = strings.ToUpper(header[i])
	}
	table.Add(header...)
	for _, row := range slices.Concat(report.Items, []v1.UsageRow{report.Total}) {
		cells := figures(cmp.Or(row.Name, "<none>"), row.Used)
		if report.Priced {
			cells = append(cells, resource.RoundHours(row.Cost))
		}
		table.Add(cells...)
		for i, hours := range []v1.Hours{row.Held, row.Withheld, row.Lost} {
			if wide && len(hours) > 0 {
				table.Add(figures([]string{"  held", "  withheld", "  lost"}[i], hours)...)
			}
		}
	}
	return "Hours " + days + ". Memory is in GiB-hours.\n\n" + table.String()
}
