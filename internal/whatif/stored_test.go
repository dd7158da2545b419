package whatif

import (
	"testing"

	"k8s.io/client-go/kubernetes"

	"github.com/allot-scheduler/allot/internal/control"
	"github.com/allot-scheduler/allot/internal/scenario"
)

func TestAPreviewKnowsWhatWasSpentAndWhatIsPaused(t *testing.T) {
	within(t, inRoot("", "{name: a, resources: {max: {vcore: 4}}}, {name: b, resources: {max: {vcore: 0}}}"), `
	- nodes: {name: node, cpu: 8}
	- pods: {name: first, queue: root.a, cpu: 4}
	- sleep: 60s
	- pods: {name: second, queue: root.a, cpu: 1}
	- pods: {name: other, queue: root.b, cpu: 1}`, func(w world) {
		record := control.Format.In(kubernetes.NewForConfigOrDie(w.Config()).CoreV1().ConfigMaps(scenario.Namespace))
		must(record.Load(w.t.Context()))(w.t)
		pause := control.Order{Command: control.Command{Verb: control.Pause, Target: control.Target{Queue: "root.b"}}, By: "otto"}
		must(0, record.Save(w.t.Context(), &control.Orders{pause}))(w.t)
		for hours, want := range map[string]string{"0.05": "second waiting>waiting OverBudget", "1": "second waiting>started"} {
			next := w.queues(inRoot("", "{name: a, budget: {period: week, hours: {vcore: "+hours+"}}}, {name: b}"))
			w.pods(w.ask(Question{Next: next}).Pods, map[string]int{want: 1})
		}
	})
}
