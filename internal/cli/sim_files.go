package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/sim/trace"
)

// writeSimFile gives write a nil writer if there is no path.
func writeSimFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return write(nil)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	return cmp.Or(write(buffer), buffer.Flush(), file.Close())
}

func readSimTrace(cmd *cobra.Command, path string, options trace.Options, bar *progressBar) (*trace.Trace, error) {
	in := &watchedReader{ctx: cmd.Context(), from: cmd.InOrStdin(), bar: bar}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		if info, err := file.Stat(); err == nil {
			in.size = info.Size()
		}
		in.from = file
	}
	return trace.Read(fileName(path), in, options)
}

func readSimNodes(values []string) (trace.Cluster, error) {
	var cluster trace.Cluster
	for _, value := range values {
		file, err := os.Open(value)
		switch {
		case err == nil:
			nodes, err := trace.ReadCluster(value, file)
			err = cmp.Or(err, file.Close())
			if err != nil {
				return nil, err
			}
			cluster = append(cluster, nodes...)
		case trace.Describes(value):
			nodes, err := trace.ParseNodes(value)
			if err != nil {
				return nil, fmt.Errorf("--nodes %s: %w", value, err)
			}
			cluster = append(cluster, nodes)
		default:
			return nil, fmt.Errorf("--nodes takes a file, or a count and a size such as 20xcpu=32,memory=128Gi: %w", err)
		}
	}
	if len(values) > 0 {
		if err := cluster.Check(); err != nil {
			return nil, fmt.Errorf("--nodes: %w", err)
		}
	}
	return cluster, nil
}

// findSimCluster gives a trace that has no cluster openb's list beside it, or else a made-up one.
func findSimCluster(t *trace.Trace, path string) (err error) {
	if t.Cluster != nil {
		return nil
	}
	if t.Format == trace.OpenB && path != "-" {
		for _, suffix := range []string{"", ".gz"} {
			list := filepath.Join(filepath.Dir(path), trace.OpenBNodeList+suffix)
			if _, err := os.Stat(list); err == nil {
				t.Notes = append(t.Notes, "The nodes are those of "+list+".")
				t.Cluster, err = readSimNodes([]string{list})
				return err
			}
		}
	}
	t.MakeUpCluster()
	return nil
}

func sameRegularFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	if errA != nil || errB != nil {
		return filepath.Clean(a) == filepath.Clean(b)
	}
	return first.Mode().IsRegular() && os.SameFile(first, second)
}
