package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
)

// What YARN's three formats share.

const mapPriority, reducePriority = 20, 10

func yarnNode() resource.List { return yarnSize(nil, 10240, 10) }

// yarnSize overwrites a list.
func yarnSize(list resource.List, mebibytes, vcores int64) resource.List {
	return append(list[:0], resource.Amount{Name: resource.MemoryName, Value: mebibytes * mebibyte}, resource.Amount{Name: resource.VCoreName, Value: vcores * 1000})
}

func yarnContainer(list resource.List) resource.List { return yarnSize(list, 1024, 1) }

// yarnAmount reads the amount of a resource, under YARN's name for it, into a list.
func (d *document) yarnAmount(list *resource.List, name string) error {
	unit := 1
	switch name {
	case "memory-mb", "memory", "memory.mb":
		name = resource.MemoryName
		unit = mebibyte
	case "vcores":
		name = resource.VCoreName
		unit = 1000
	case "yarn.io/gpu":
		name = GPU
		unit = resource.Whole
	}
	var value int
	if err := d.whole(&value, 0, resource.Largest/unit); err != nil {
		return err
	}
	*list = with(*list, name, int64(value*unit))
	if len(*list) > MaxResources {
		return fmt.Errorf("there are more resources than the limit of %d", MaxResources)
	}
	return nil
}

// container is a task as YARN has it.
type container struct {
	Task
	priority int // lower is sooner
	reduce   bool
}

// application gathers a job with a master.
type application struct {
	Job
	kind       string
	containers []container
	pods       int
}

func newApplication() *application {
	return &application{Job: Job{Driver: true, User: "default", Shapes: []Shape{{}}}, pods: 1}
}

func (a *application) add(c container, request resource.List) error {
	a.pods += c.Count
	if a.pods > MaxPodsPerJob {
		return fmt.Errorf("the job has more pods than the limit of %d", MaxPodsPerJob)
	}
	c.Shape = a.shapeOf(request)
	a.containers = append(a.containers, c)
	return nil
}

func isReduce(kind string) bool { return strings.EqualFold(strings.TrimSpace(kind), "reduce") }

func isMap(kind string) bool {
	kind = strings.TrimSpace(kind)
	return strings.EqualFold(kind, "map") || strings.EqualFold(kind, "stream")
}

func checkKind(kind string) error {
	if !slices.Contains([]string{"mapreduce", "stream", "dag"}, strings.ToLower(kind)) {
		return fmt.Errorf("%.40q is none of mapreduce, stream and dag", kind)
	}
	return nil
}

// job orders the containers: reduces follow maps, and the urgent are asked for first.
func (a *application) job(master resource.List, label string) *Job {
	job := a.Job
	kind := cmp.Or(strings.ToLower(a.kind), "mapreduce")
	job.Shapes[0].Request = master
	for i := range job.Shapes {
		if label != "" {
			job.Shapes[i].Selector = []Match{{PoolLabel, []string{label}}}
		}
	}
	for i := range a.containers {
		c := &a.containers[i]
		if kind == "mapreduce" && c.reduce {
			c.Stage = 1
		}
		if kind != "dag" {
			c.Delay = 0
		}
	}
	slices.SortStableFunc(a.containers, func(a, b container) int { return cmp.Or(a.Stage-b.Stage, a.priority-b.priority) })
	job.Tasks = make([]Task, len(a.containers))
	for i, c := range a.containers {
		job.Tasks[i] = c.Task
	}
	return &job
}

// hosts gathers the nodes that tasks name.
type hosts struct {
	census
	seen map[string]bool
}

// readHost reads /rack/node.
func (d *document) readHost(h *hosts) error {
	raw, err := d.scalar("a string")
	if err != nil || len(raw) == 0 || h == nil || h.seen[string(raw)] {
		return err
	}
	path := string(raw)
	if err := checkName(path); err != nil {
		return err
	}
	h.seen[path] = true
	at := strings.LastIndexByte(path, '/')
	return h.add(Nodes{Name: path[at+1:], Count: 1, Capacity: yarnNode(), Labels: map[string]string{RackLabel: strings.Trim(path[:at+1], "/")}})
}

// hostsFor returns nil if the trace has a cluster already.
func hostsFor(trace *Trace) *hosts {
	if trace.Cluster != nil {
		return nil
	}
	return &hosts{seen: map[string]bool{}}
}

// addRacks spreads nodes evenly.
func (h *hosts) addRacks(nodes, racks int) error {
	for rack := range min(nodes, racks) {
		group := Nodes{Count: (nodes + racks - 1 - rack) / racks, Capacity: yarnNode(), Labels: map[string]string{RackLabel: fmt.Sprint("rack", rack)}}
		if err := h.add(group); err != nil {
			return err
		}
	}
	return nil
}

func (h *hosts) giveTo(trace *Trace) {
	if h != nil {
		trace.Cluster = h.Cluster
	}
}
