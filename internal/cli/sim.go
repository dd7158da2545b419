package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/sim"
	"github.com/allot-scheduler/allot/internal/sim/measure"
	"github.com/allot-scheduler/allot/internal/sim/report"
	"github.com/allot-scheduler/allot/internal/sim/trace"
)

type simFlags struct {
	format, output, jobs, placements, page string
	configs, nodes                         []string
	estimates                              bool
}

func newSim() *cobra.Command {
	var f simFlags
	cmd := &cobra.Command{
		Use:   "sim TRACE",
		Short: "Replay a trace on the scheduler's engine, in virtual time",
		Long: `Sim plays a workload on the engine that schedules a real cluster, and prints
waits, slowdown, utilisation and evictions, overall and by queue. It needs no
Kubernetes, and the same input always gives the same result.

TRACE is a file, plain or gzipped, or - for standard input: YARN's SLS, SYNTH or
Rumen, the Standard Workload Format, Alibaba's openb, or a CSV such as

  id,submit,duration,queue,user,pods,cpu,memory,gang
  train,0,2h,research,ann,8,4,16Gi,true

With only the trace, it uses the trace's cluster and a queue for each that the
trace names.`,
		Example: `  allot sim jobs.csv
  allot sim jobs.csv --nodes 20xcpu=32,memory=128Gi --config now.yaml --config next.yaml --report report.html
  allot sim log.swf.gz -o json --jobs jobs.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one trace, as in `allot sim jobs.csv`; nodes go with --nodes, and queues with --config")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "", fmt.Sprintf("the trace's format, one of %v; by default its content tells", trace.Formats))
	flags.StringArrayVar(&f.configs, "config", nil, "queues.yaml, or a ConfigMap manifest; repeat it to compare several `file`s")
	flags.StringArrayVar(&f.nodes, "nodes", nil, "`nodes` as a file, or as a count and a size such as 20xcpu=32,memory=128Gi,gpu=8:zone=a; repeat it to add more")
	choiceFlag(cmd, &f.output, "output", "o", "how to print", "text", "json")
	flags.StringVar(&f.jobs, "jobs", "", "write a CSV with a row for each job to this `file`")
	flags.BoolVar(&f.estimates, "estimates", false, "tell each job at its submission when it should start, add that to --jobs, and report how good it was")
	flags.StringVar(&f.placements, "placements", "", "write a CSV with the node and the GPUs of each pod to this `file`")
	flags.StringVar(&f.page, "report", "", "write an HTML page with charts to this `file`")
	return cmd
}

func (f *simFlags) run(cmd *cobra.Command, path string) (err error) {
	if err := f.check(path); err != nil {
		return err
	}
	configs := make([]*queue.Config, max(len(f.configs), 1))
	for i, file := range f.configs {
		loaded, err := loadConfigFile(cmd, file, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		configs[i] = loaded.Config
	}
	bar := newProgressBar(cmd.ErrOrStderr())
	defer bar.clear()
	cluster, err := readSimNodes(f.nodes)
	if err != nil {
		return err
	}
	r := &report.Report{Name: fileName(path)}
	r.Trace, err = readSimTrace(cmd, path, trace.Options{Format: trace.Format(f.format), Cluster: cluster}, bar)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Trace.Close()) }()
	if err := findSimCluster(r.Trace, path); err != nil {
		return err
	}
	// All files are opened first, so that a long run is not lost to a bad path.
	err = writeSimFile(f.page, func(page io.Writer) error {
		err := writeSimFile(f.jobs, func(jobs io.Writer) error {
			return writeSimFile(f.placements, func(placements io.Writer) error { return f.play(cmd, r, configs, jobs, placements, bar) })
		})
		if err != nil || page == nil {
			return err
		}
		return r.WritePage(page)
	})
	bar.clear()
	if err != nil {
		return err
	}
	if f.output == "json" {
		return r.WriteJSON(cmd.OutOrStdout())
	}
	return r.WriteText(cmd.OutOrStdout())
}

func (f *simFlags) check(path string) error {
	f.format = strings.ToLower(f.format)
	if f.format != "" && !slices.Contains(trace.Formats, trace.Format(f.format)) {
		return fmt.Errorf("--format is %q, and must be one of %v", f.format, trace.Formats)
	}
	if path == "-" && slices.Contains(f.configs, "-") {
		return errors.New("the trace and a configuration cannot both come from standard input")
	}
	if f.placements != "" && len(f.configs) > 1 {
		return errors.New("--placements is for one run; give at most one --config")
	}
	taken := slices.Concat([]string{path}, f.configs, f.nodes)
	for _, output := range []string{f.jobs, f.placements, f.page} {
		if output == "-" {
			return errors.New("--jobs, --placements and --report take a file, since the figures go to standard output")
		}
		if output != "" && slices.ContainsFunc(taken, func(other string) bool { return sameRegularFile(output, other) }) {
			return fmt.Errorf("%s is named twice, and would be overwritten", output)
		}
		taken = append(taken, output)
	}
	return nil
}

func (f *simFlags) play(cmd *cobra.Command, r *report.Report, configs []*queue.Config, jobsFile, placementsFile io.Writer, bar *progressBar) error {
	jobs := report.NewJobs(cmp.Or(jobsFile, io.Discard), f.estimates)
	placements := report.NewPlacements(cmp.Or(placementsFile, io.Discard))
	for i, config := range configs {
		run := report.Run{}
		if config != nil {
			run.Config = fileName(f.configs[i])
		}
		options := sim.Options{Config: config, Charts: f.page != "", Estimates: f.estimates}
		options.Progress = func(pods int) { bar.show("Playing", int64(i*r.Trace.Pods+pods), int64(len(configs)*r.Trace.Pods)) }
		if jobsFile != nil {
			options.Ended = func(job *measure.Outcome) error { return jobs.Write(run.Config, job) }
		}
		if placementsFile != nil {
			options.Placed = placements.Write
		}
		var err error
		run.Result, err = sim.Play(cmd.Context(), r.Trace, options)
		if err != nil {
			return err
		}
		r.Runs = append(r.Runs, run)
	}
	return errors.Join(jobs.Flush(), placements.Flush())
}
