package config

import (
	"strings"
	"testing"
)

func TestCPUMeansVCoreInEveryMap(t *testing.T) {
	text := inPartition(gpuPool+", nodesortpolicy: {resourceweights: {NAME: 2}}", `{name: a, parent: true,
		resources: {guaranteed: {NAME: 500m}, max: {NAME: 8}, maxpod: {NAME: 2}},
		pools: {gpu: {guaranteed: {NAME: 1w}, max: {NAME: 50%}}},
		limits: [{users: [ann], maxresources: {NAME: 3}}],
		childtemplate: {resources: {guaranteed: {NAME: 1}, max: {NAME: 2}}}}`)
	want, _ := accept(t, strings.ReplaceAll(text, "NAME", "vcore"))
	for _, name := range []string{"cpu", "CPU"} {
		got, warnings := accept(t, strings.ReplaceAll(text, "NAME", name))
		same(t, name, got, want)
		same(t, "warnings", warnings, "")
	}
}

func TestAMapCountsItsCoresOnce(t *testing.T) {
	for written, want := range map[string]string{
		"{cpu: 1, vcore: 2}": "both vcore and cpu, which are one resource; cpu is ignored",
		"{vcore: 2, cpu: 1}": "both vcore and cpu, which are one resource; cpu is ignored",
		"{CPU: 2, cpu: 1}":   "both CPU and cpu, which are one resource; cpu is ignored",
	} {
		got := load(t, []byte(inRoot("{name: a, resources: {max: "+written+"}}"))).Loaded
		wantOne(t, got.Warnings, want)
		same(t, written, got.Config.Root.Children[0].Max.ByName["vcore"].Amount, 2000)
	}
}

func TestAFaultThatYuniKornCannotSeeOnlyWarns(t *testing.T) {
	for want, text := range map[string]string{
		"line 2: root.a.b: since cpu means vcore, max vcore 4 is above the max of 2": inRoot(
			"{name: a, resources: {max: {cpu: 2}}, queues: [{name: b, resources: {max: {vcore: 4}}}]}"),
		"is above its own max of 1": inRoot("{name: a, resources: {guaranteed: {cpu: 2}, max: {vcore: 1}}}"),
		"maxresources vcore 2 is above": inRoot(
			"{name: a, resources: {max: {vcore: 1}}, limits: [{users: [ann], maxresources: {cpu: 2}}]}"),
		"add up to 120%":          inRoot("{name: a, resources: {guaranteed: {cpu: 60%}}}", "{name: b, resources: {guaranteed: {vcore: 60%}}}"),
		"does not fit in 64 bits": inRoot("{name: a, resources: {max: {cpu: 1E}}}"),
	} {
		if got := load(t, []byte(text)); got.Refusal != nil {
			t.Errorf("%v, want the warning %q", got.Refusal, want)
		} else {
			wantOne(t, got.Loaded.Warnings, want)
		}
	}
}

func TestCPUExcusesNoOtherFault(t *testing.T) {
	for _, text := range []string{
		inRoot("{name: a, resources: {max: {cpu: 2}}, queues: [{name: b, resources: {max: {cpu: 4}}}]}"),
		inRoot("{name: a, resources: {max: {cpu: 2}}}", "{name: b, resources: {guaranteed: {vcore: 2}, max: {vcore: 1}}}"),
		inRoot("{name: a, resources: {max: {cpu: 1.5}}}"),
	} {
		if load(t, []byte(text)).Refusal == nil {
			t.Errorf("accepted:\n%s", text)
		}
	}
}
