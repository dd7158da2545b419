package yunikorn

import (
	"reflect"
	"runtime"
	"strconv"

	"github.com/allot-scheduler/allot/internal/api/scrape"
)

// collectRuntime gives Go's own statistics, as YuniKorn names them.
func collectRuntime(s *scrape.Scrape) {
	const prefix = "yunikorn_runtime_go_"
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)

	add := s.Gauge(prefix+"mem_stats", "The figures of Go's MemStats.", "MemStats")
	for field, value := range reflect.ValueOf(stats).Fields() {
		if value.CanUint() {
			add(float64(value.Uint()), field.Name)
		} else if value.CanFloat() {
			add(value.Float(), field.Name)
		}
	}
	pause := s.Gauge(prefix+"pause_ns", "The latest pauses for garbage collection, by their place in a ring.", "PauseNs")
	end := s.Gauge(prefix+"pause_end", "When each of those pauses ended, in Unix nanoseconds.", "PauseEnd")
	for i := range min(int(stats.NumGC), len(stats.PauseNs)) {
		pause(float64(stats.PauseNs[i]), strconv.Itoa(i))
		end(float64(stats.PauseEnd[i]), strconv.Itoa(i))
	}
	generic := s.Gauge(prefix+"generic", "Counts of goroutines and of calls to C.", "Generic")
	generic(float64(runtime.NumGoroutine()), "NumGoroutine")
	generic(float64(runtime.NumCgoCall()), "NumCgoCall")

	bySize := func(name, help string, objects func(class int) uint64) {
		var sizes []float64
		var counts []uint64
		bytes := 0.0
		for i, class := range stats.BySize {
			sizes = append(sizes, float64(class.Size))
			counts = append(counts, objects(i))
			bytes += float64(objects(i)) * float64(class.Size)
		}
		s.Histogram(prefix+"alloc_bysize_"+name, help)(sizes, counts, bytes)
	}
	bySize("maxsize", "The allocator's classes of size, in bytes.", func(int) uint64 { return 1 })
	bySize("malloc", "Objects that were allocated, by class of size.", func(i int) uint64 { return stats.BySize[i].Mallocs })
	bySize("free", "Objects that were freed, by class of size.", func(i int) uint64 { return stats.BySize[i].Frees })
}
