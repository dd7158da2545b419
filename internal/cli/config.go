package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/config"
)

func newConfig() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Work with queues.yaml",
		// Without these, a misspelt verb would print the help and exit with 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newConfigCheck(), newConfigShow(), newConfigConvert())
	return cmd
}

// loadConfigFile loads what config.FromFile reads, from standard
// input if path is "-". It writes every error and warning to report, as
// "file:line: severity: where: message"; the error of a refusal only counts them.
func loadConfigFile(cmd *cobra.Command, path string, report io.Writer) (*config.Loaded, error) {
	content, err := readConfigFile(cmd, path)
	if err != nil {
		return nil, err
	}
	var loaded *config.Loaded
	source, err := config.FromFile(content)
	if err == nil {
		loaded, err = source.Load()
	}
	name := fileName(path)
	if source.Key != "" && source.LinesBefore == 0 {
		name += "[" + source.Key + "]" // lines count from the start of this value
	}
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		writeConfigProblems(report, name, "error", refusal.Problems)
		writeConfigProblems(report, name, "warning", refusal.Warnings)
		return nil, fmt.Errorf("%s is refused: %s, %s", fileName(path),
			counted(len(refusal.Problems), "error"), counted(len(refusal.Warnings), "warning"))
	} else if err != nil {
		return nil, err
	}
	_, ofSettings := source.Reporting()
	loaded.Warnings = append(loaded.Doubts(), ofSettings...)
	writeConfigProblems(report, name, "warning", loaded.Warnings)
	return loaded, nil
}

// readConfigFile reads just enough for the loader to see that a file is too large.
func readConfigFile(cmd *cobra.Command, path string) ([]byte, error) {
	in := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		in = file
	}
	return io.ReadAll(io.LimitReader(in, config.MaxSize+1))
}

func writeConfigProblems(w io.Writer, name, severity string, problems []config.Problem) {
	for _, line := range config.Report(name, severity, problems) {
		_, _ = fmt.Fprintln(w, line)
	}
}
