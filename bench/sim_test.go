//go:build linux

package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const simNodes, simContainers = 8000, 1_000_000

// slsTrace is a million containers, masters included, on nodes that hold ten each.
type slsTrace struct {
	name    string
	jobSize int
	every   time.Duration // between jobs
	// There are so many queues and users. A container runs from shortest to two minutes.
	queues, users int
	shortest      time.Duration
	taskLines     bool // each container is an object of its own, as in a converted history
}

func (s slsTrace) write(out io.Writer) error {
	w, random := bufio.NewWriter(out), rand.New(rand.NewPCG(1, 1))
	_, _ = fmt.Fprintf(w, `{"num.nodes": %d, "num.racks": 200}`+"\n", simNodes)
	for job := range simContainers / s.jobSize {
		_, _ = fmt.Fprintf(w, `{"job.id": "job_%d", "job.start.ms": %d, "job.queue.name": "q%d", "job.user": "u%d", "job.tasks": [`,
			job, (time.Duration(job) * s.every).Milliseconds(), job%s.queues, job%s.users)
		reduces := s.jobSize / 10
		for left := s.jobSize - 1; left > 0; {
			kind, count := "reduce", left
			if left > reduces {
				kind, count = "map", left-reduces
			}
			if s.taskLines {
				count = 1
			}
			_, _ = fmt.Fprintf(w, "\n"+` {"count": %d, "container.type": %q, "container.duration.ms": %d, "container.memory-mb": 1024, "container.vcores": 1}`,
				count, kind, s.shortest.Milliseconds()+int64(random.IntN(int((2*time.Minute-s.shortest).Milliseconds()))))
			left -= count
			if left > 0 {
				_ = w.WriteByte(',')
			}
		}
		_, _ = w.WriteString("]}\n")
	}
	return w.Flush()
}

// BenchmarkSim times allot sim as a whole process, from its start to its exit.
// The jobs come a little faster than the cluster can run them, or all at once.
// Linux counts the peak of this process into its child's, so run it alone.
func BenchmarkSim(b *testing.B) {
	program := filepath.Join(b.TempDir(), "allot")
	if out, err := exec.Command("go", "build", "-o", program, "../cmd/allot").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for _, trace := range []slsTrace{
		{name: "teams", jobSize: 100, every: 100 * time.Millisecond, queues: 20, users: 200, shortest: 30 * time.Second, taskLines: true},
		{name: "steady", jobSize: 100, every: 75 * time.Millisecond, queues: 10, users: 97, shortest: 10 * time.Second},
		{name: "listed", jobSize: 100, every: 75 * time.Millisecond, queues: 10, users: 97, shortest: 10 * time.Second, taskLines: true},
		{name: "burst", jobSize: 1000, queues: 10, users: 97, shortest: 10 * time.Second},
	} {
		b.Run(trace.name, func(b *testing.B) {
			file, err := os.Create(filepath.Join(b.TempDir(), "trace.json"))
			if err != nil {
				b.Fatal(err)
			}
			if err, closeErr := trace.write(file), file.Close(); err != nil || closeErr != nil {
				b.Fatal(err, closeErr)
			}
			var cpu time.Duration
			var peak int64
			for b.Loop() {
				cmd := exec.Command(program, "sim", file.Name(), "-o", "json")
				cmd.Stderr = os.Stderr
				out, err := cmd.Output()
				var result struct{ Completed, Pods, Nodes int }
				if err != nil || json.Unmarshal(out, &result) != nil ||
					result.Completed != simContainers/trace.jobSize || result.Pods != simContainers || result.Nodes != simNodes {
					b.Fatalf("%v\n%.1000s", err, out)
				}
				cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
				peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
			}
			reportRate(b, simContainers, "containers/s")
			b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(peak)/1024, "peak-MiB")
		})
	}
}
