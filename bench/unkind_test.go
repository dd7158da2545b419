package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
)

// ownSize returns a request that differs from the given one by some KiB of memory.
func ownSize(request resource.List, kib int) resource.List {
	request = slices.Clone(request)
	request[slices.IndexFunc(request, func(a resource.Amount) bool { return a.Name == resource.MemoryName })].Value += int64(kib) << 10
	return request
}

// nested returns a tree with some children at each level, and the paths of its leaves.
func nested(fanOuts ...int) (text string, paths []string) {
	var level func(path string, fanOuts []int) string
	level = func(path string, fanOuts []int) string {
		if len(fanOuts) == 0 {
			paths = append(paths, path)
			return ""
		}
		queues := make([]string, fanOuts[0])
		for i := range queues {
			queues[i] = fmt.Sprintf("{name: q%d, resources: {guaranteed: 1w, max: 90%%}, queues: [%s]}", i, level(fmt.Sprint(path, ".q", i), fanOuts[1:]))
		}
		return strings.Join(queues, ", ")
	}
	return fmt.Sprintf(`partitions: [{queues: [{name: root, submitacl: "*", queues: [%s]}]}]`, level("root", fanOuts)), paths
}

// BenchmarkEngineUnkind is the drain with what the core groups by taken to an extreme.
func BenchmarkEngineUnkind(b *testing.B) {
	deep, deepLeaves := nested(2, 2, 2, 2, 2, 2, 2, 2, 2, 2)
	_, trees := drainCases()
	for _, c := range []struct {
		name, queues string
		edit         func(i int, spec *ledger.PodSpec)
	}{
		{"own-application", plainTree.text(), func(_ int, spec *ledger.PodSpec) { spec.Submission.ID = spec.Name }},
		{"own-size", plainTree.text(), func(i int, spec *ledger.PodSpec) { spec.Request = ownSize(spec.Request, i) }},
		{"own-size-fair", trees["pools"].text(), func(i int, spec *ledger.PodSpec) { spec.Request = ownSize(spec.Request, i) }},
		{"one-application", tree{}.text(), func(_ int, spec *ledger.PodSpec) {
			spec.Submission = ledger.Submission{ID: "all", Queue: leafPath(0), User: "ann"}
		}},
		{"ten-deep", deep, func(i int, spec *ledger.PodSpec) { spec.Submission.Queue = deepLeaves[i%drainApplications] }},
	} {
		b.Run(c.name, func(b *testing.B) {
			events := append(nodeEvents(drainNodes), newWorkload(drainApplications).podEvents(drainPods, c.edit)...)
			timeDrain(b, loadQueues(b, c.queues), events, drainPods)
		})
	}
}

// BenchmarkEngineScale is the drain with ten times the nodes, pods, applications and leaves.
func BenchmarkEngineScale(b *testing.B) {
	const times = 10
	queues, paths := nested(10, 10, 10)
	events := append(nodeEvents(times*drainNodes), newWorkload(times*drainApplications).podEvents(times*drainPods, func(i int, spec *ledger.PodSpec) {
		spec.Submission.Queue = paths[i%len(paths)]
	})...)
	timeDrain(b, loadQueues(b, queues), events, times*drainPods)
}
