package bench

import (
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"
)

// watchMemory reports, when the returned function is called, the most memory
// that the Go runtime has held since: heap, stacks and its own, for the work and
// its input alike.
func watchMemory(b *testing.B) func() {
	b.Helper()
	debug.FreeOSMemory()
	stop, peak := make(chan struct{}), make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		ticker := time.NewTicker(10 * time.Millisecond)
		defer ticker.Stop()
		for most, stopped := uint64(0), false; ; {
			metrics.Read(samples)
			most = max(most, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			if stopped {
				peak <- most
				return
			}
			select {
			case <-stop:
				stopped = true
			case <-ticker.C:
			}
		}
	}()
	return func() {
		close(stop)
		b.ReportMetric(float64(<-peak)/(1<<20), "peak-MiB")
	}
}

// reportRate reports how much was done in each second of the timed part.
func reportRate(b *testing.B, perIteration int, unit string) {
	b.Helper()
	b.ReportMetric(float64(perIteration*b.N)/b.Elapsed().Seconds(), unit)
}
