package cli

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/client"
	"github.com/allot-scheduler/allot/internal/text"
)

type windowsFlags struct {
	readerFlags
	output outputFlag
}

func newWindows() *cobra.Command {
	var f windowsFlags
	cmd := &cobra.Command{
		Use:   "windows",
		Short: "Show when nodes are set aside",
		Example: `  allot windows
  allot windows -o json`,
		Args: cobra.NoArgs,
		RunE: plainErrors(f.run),
	}
	f.register(cmd)
	f.output.register(cmd, "json", "yaml")
	return cmd
}

func (f *windowsFlags) run(cmd *cobra.Command, _ []string) error {
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	c, err := f.connect(ctx)
	if err != nil {
		return err
	}
	windows, err := client.List[v1.Window](ctx, c, nil, "windows")
	switch {
	case err != nil:
		return err
	case f.output.structured():
		return f.output.encode(cmd.OutOrStdout(), map[string]any{"items": windows})
	case len(windows) == 0:
		cmd.PrintErrln("There are no windows.")
		return nil
	}
	_, err = io.WriteString(cmd.OutOrStdout(), windowsTable(windows))
	return err
}

func windowsTable(windows []v1.Window) string {
	table := text.Table{RightFrom: 7}
	table.Add("NAME", "FOR", "STATE", "START", "END", "WEEKLY", "EVICTS", "NODES", "OTHERS' PODS")
	for _, w := range windows {
		table.Add(w.Name, cmp.Or(w.Queue, "maintenance"), w.State, w.Start.Local().Format(time.RFC3339), w.End.Local().Format(time.RFC3339),
			strconv.FormatBool(w.Weekly), strconv.FormatBool(w.Evicts), strconv.Itoa(w.Nodes), strconv.Itoa(w.Others))
	}
	return table.String()
}
