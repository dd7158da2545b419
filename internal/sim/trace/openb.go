package trace

import (
	"errors"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
)

// OpenBNodeList is the name under which Alibaba publishes the nodes of its openb traces.
const OpenBNodeList = "openb_node_list_all_node.csv"

func isOpenBPods(names []string) bool {
	return hasAll(names, "cpu_milli", "memory_mib", "creation_time", "deletion_time")
}

func isOpenBNodes(names []string) bool { return hasAll(names, "sn", "cpu_milli", "memory_mib") }

func openBSize(t *table, gpuColumn string) resource.List {
	const most = resource.Largest / mebibyte
	t.require("cpu_milli", "memory_mib")
	size := with(nil, resource.VCoreName, int64(t.whole("cpu_milli", 0, 0, most)))
	size = with(size, resource.MemoryName, int64(t.whole("memory_mib", 0, 0, most))*mebibyte)
	if gpus := t.whole(gpuColumn, 0, 0, most); gpus > 0 {
		size = with(size, GPU, int64(gpus)*resource.Whole)
	}
	return size
}

// readOpenB reads Alibaba's list of pods. Each is a job in the queue of its QoS class.
func readOpenB(in *input, trace *Trace) error {
	t, err := newTable(in, isOpenBPods, "cpu_milli, memory_mib, creation_time and deletion_time")
	if err != nil {
		return err
	}
	var fractions, unscheduled int
	err = t.each(func() error {
		t.require("name", "creation_time", "deletion_time")
		job := &Job{ID: t.text("name"), Queue: t.text("qos"), Submit: t.span("creation_time")}
		began := cell(t, "scheduled_time", job.Submit, parseSpan)
		if t.text("scheduled_time") == "" {
			unscheduled++
		}
		run := t.span("deletion_time") - began
		if run < 0 {
			t.check("deletion_time", errors.New("it is before the pod's start"))
		}
		shape := Shape{Request: openBSize(t, "num_gpu")}
		gpus, _ := shape.Request.Get(GPU)
		switch milli := int64(t.whole("gpu_milli", 0, 0, resource.Whole)); {
		case milli == 0 || milli == resource.Whole:
		case gpus > resource.Whole:
			fractions++
		default:
			shape.Request = with(shape.Request, GPU, milli)
		}
		if models := t.text("gpu_spec"); models != "" {
			shape.Selector = []Match{{GPUModelLabel, strings.Split(models, "|")}}
		}
		job.Shapes = []Shape{shape}
		job.Tasks = []Task{{Count: 1, Run: run}}
		return trace.add(job)
	})
	if fractions > 0 {
		trace.note("Pods whose fractions of several GPUs are rounded up to whole ones: %d.", fractions)
	}
	if unscheduled > 0 {
		trace.note("Pods that were never scheduled, and here run for as long as they existed: %d.", unscheduled)
	}
	return err
}

func readOpenBNodes(in *input, c *census) error {
	t, err := newTable(in, isOpenBNodes, "sn, cpu_milli and memory_mib")
	if err != nil {
		return err
	}
	return t.each(func() error {
		group := Nodes{Name: t.text("sn"), Count: 1, Capacity: openBSize(t, GPU)}
		if model := t.text("model"); model != "" {
			group.Labels = map[string]string{GPUModelLabel: model}
		}
		return c.add(group)
	})
}
