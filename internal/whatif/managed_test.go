package whatif

import (
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/scenario"
	"github.com/allot-scheduler/allot/internal/snapshot"
)

func TestAJobThatWaitsWithoutPodsIsPreviewed(t *testing.T) {
	const steps = `
	- nodes: {name: node, cpu: 4}
	- apply: {apiVersion: batch/v1, kind: Job, metadata: {name: train, labels: {allot.dev/managed: "true"}}, spec: {suspend: true, parallelism: 3, template: {
	    metadata: {labels: {queue: root.a}, annotations: {note: hush}},
	    spec: {schedulerName: yunikorn, restartPolicy: Never, containers: [{name: main, image: hush, env: [{name: A, value: hush}], resources: {limits: {cpu: 1}}}]}}}}
	- sleep: 1s
	- pods: {name: later, queue: root.a, cpu: 3}`
	within(t, inRoot("", "{name: a, resources: {max: {vcore: 2}}}"), steps, func(w world) {
		// The horizon is past the time-out of its holds, which its pods must have taken.
		report := w.ask(Question{Next: w.queues(inRoot("", "{name: a}")), Horizon: time.Hour})
		w.pods(report.Pods, map[string]int{"job/train waiting>started": 1, "later waiting>waiting Unschedulable": 1})

		var text strings.Builder
		must(0, must(snapshot.Take(w.t.Context(), w.Config(), scenario.Namespace))(w.t).Write(&text))(w.t)
		if strings.Contains(text.String(), "hush") {
			w.t.Errorf("a snapshot has too much of a template:\n%s", &text)
		}
	})
}
