package config

import (
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

const withGPUs = "nodepools: [{name: gpu, selector: {gpu: 'yes'}}]"

func TestLendable(t *testing.T) {
	got, warnings := accept(t, inPartition(withGPUs,
		"{name: a, resources: {guaranteed: 50%, lendable: {cpu: 0, memory: 25%}}, pools: {gpu: {guaranteed: 1w, lendable: 0%}}}",
		"{name: b, parent: true, childtemplate: {resources: {lendable: 10%}}}"))
	same(t, "warnings", warnings, "")
	a := got.Root.Children[0]
	same(t, "by name", a.Lendable, queue.Capacity{ByName: map[string]queue.Share{"vcore": {}, "memory": {Form: queue.Percent, Ratio: 25}}})
	same(t, "in a pool", a.Pools["gpu"].Lendable, queue.Capacity{Every: &queue.Share{Form: queue.Percent}})
	same(t, "in a template", got.Root.Children[1].Template.Lendable, queue.Capacity{Every: &queue.Share{Form: queue.Percent, Ratio: 10}})
}

func TestBadLendable(t *testing.T) {
	for text, want := range map[string]string{
		inRoot("{name: a, resources: {lendable: 2w}}"):                                      `the weight "2w" cannot be a lending limit`,
		inRoot("{name: a, resources: {lendable: 101%}}"):                                    "is not a percentage from 0% to 100%",
		inRoot("{name: a, resources: {lendable: 0}}"):                                       "lendable must be a map of resources, a percentage",
		inRoot("{name: a, resources: {lendable: {vcore: -1}}}"):                             "lendable vcore: ",
		inRoot("{name: a, resources: {lendable: 1%}, pools: {default: {lendable: 2%}}}"):    "lendable in the default pool is given twice",
		"partitions: [{queues: [{name: root, submitacl: '*', resources: {lendable: 0%}}]}]": "root may not have lendable",
	} {
		if _, err := Load([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", text, err, want)
		}
	}
	_, warnings := accept(t, inPartition(withGPUs, "{name: a, resources: {guaranteed: {vcore: 1}, lendable: {vcore: 0, memory: 0}}, pools: {gpu: {lendable: 0%}}}"))
	same(t, "warnings", strings.Split(strings.TrimSpace(warnings), "\n"), []string{
		"line 2: root.a: lendable has no effect, because this queue has no guarantee of memory",
		"line 2: root.a: lendable has no effect, because this queue has no guarantee in the pool gpu",
	})
}

func TestMinRuntimeAndGangTimeoutAreInherited(t *testing.T) {
	got, warnings := accept(t, inRoot(`{name: a, properties: {preemption.minruntime: 10m, gang.timeout.max: 2h}, queues: [
		{name: plain}, {name: own, properties: {preemption.minruntime: 0, gang.timeout.max: 0}}]}`))
	a := got.Root.Children[0]
	same(t, "plain", a.Children[0].Settings, queue.Settings{MinRuntime: 10 * time.Minute, MaxGangTimeout: 2 * time.Hour})
	same(t, "own", a.Children[1].Settings, queue.Settings{MaxGangTimeout: time.Hour})
	if !strings.Contains(warnings, `gang.timeout.max is "0"`) || strings.Contains(warnings, "minruntime") {
		t.Errorf("the warnings are %s", warnings)
	}
}
