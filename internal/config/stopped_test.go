package config

import "testing"

func TestAZeroThatStopsPodsIsWarnedOf(t *testing.T) {
	const lending = "nodepools: [{name: spot, selector: {spot: true}, exclusive: false}]"
	const opensGPU = "{name: z, pools: {gpu: {}}}"
	for _, c := range []struct{ text, want string }{
		{inRoot("{name: a, resources: {max: 0%}}"), "line 2: root.a: a max of 0 stops this queue: no pod can start"},
		{inRoot("{name: a, resources: {max: {cpu: 0, memory: 1Gi}}}"), "no pod that asks for vcore can start"},
		{inRoot("{name: a, resources: {max: {pods: 0}}, queues: [{name: b, resources: {max: 0%}}]}"), "root.a: a max of 0 stops"},
		{inPartition(gpuPool, "{name: a, resources: {max: {memory: 0}}, pools: {gpu: {max: 50%}}}"), "asks for memory"},
		{inPartition(gpuPool, "{name: a, resources: {max: 0%}, pools: {gpu: {}}}"), "root.a: a max of 0 stops"},
		{inPartition(gpuPool, "{name: a, pools: {default: {max: 0%}}}", opensGPU), "root.a: a max of 0 stops"},
		{inRoot("{name: a, parent: true, childtemplate: {resources: {max: {vcore: 0}}}}"), "in childtemplate, a max of 0 stops"},
		{inRoot("{name: a, resources: {maxpod: {memory: 0}}}"), "maxpod memory is 0"},
		{inRoot("{name: a, limits: [{users: [ann], maxresources: {pods: 0, vcore: 1}}]}"), "maxresources pods is 0, so no pod can start"},

		{text: inRoot("{name: a, resources: {guaranteed: {vcore: 0}, max: {nvidia.com/gpu: 0}, maxpod: {nvidia.com/gpu: 0}}}")},
		{text: inRoot("{name: a, limits: [{users: [ann], maxresources: {nvidia.com/gpu: 0}}]}")},
		{text: inPartition(gpuPool, "{name: a, resources: {max: 0%}, pools: {gpu: {max: 50%}}}")},
		{text: inPartition(gpuPool, "{name: a, pools: {gpu: {max: 0%}}}")},
		{text: inPartition(gpuPool, "{name: a, pools: {gpu: {}}, queues: [{name: b, pools: {default: {max: 0%}}}]}")},
		{text: inPartition(gpuPool, "{name: a, pools: {default: {max: 0%}}, queues: ["+opensGPU+"]}")},
		{text: inPartition(lending, "{name: a, pools: {default: {max: 0%}}}")},
	} {
		got := load(t, []byte(c.text))
		switch {
		case got.Refusal != nil:
			t.Errorf("%v\nin:\n%s", got.Refusal, c.text)
		case c.want == "":
			same(t, c.text, len(got.Loaded.Warnings), 0)
		default:
			wantOne(t, got.Loaded.Warnings, c.want)
		}
	}
}
