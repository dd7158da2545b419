package whatif

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAPreviewShowsWhatAWindowEvicts(t *testing.T) {
	within(t, inRoot("", "{name: a}"), `
	- nodes: {name: node, cpu: 8}
	- pods: {name: job, queue: root.a, cpu: 4}`, func(w world) {
		next := w.queues(`partitions: [{windows: [{name: fix, nodes: [node-0], start: 2000-01-01 02:00, duration: 2h, evict: true}],
  queues: [{name: root, submitacl: "*", queues: [{name: a}]}]}]`)
		soon := w.ask(Question{Next: next})
		w.pods(soon.Pods, map[string]int{})
		if !slices.ContainsFunc(soon.Notes, func(note string) bool { return strings.HasPrefix(note, "Window fix opens in 1h59m") }) {
			t.Errorf("the notes are %q", soon.Notes)
		}
		w.pods(w.ask(Question{Next: next, Horizon: 3 * time.Hour}).Pods, map[string]int{"job running>evicted WindowOpened": 1})
	})
}
