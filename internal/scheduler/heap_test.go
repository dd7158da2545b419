package scheduler

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"runtime"
	"strconv"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/mockcluster"
)

var heapPods = flag.Int("heap.pods", 250_000, "pod lifetimes that TestTheHeapDoesNotGrow plays")

// TestTheHeapDoesNotGrow gives a loop ever new namespaces, applications, users,
// shapes, label values and nodes, past the watch and the writers. It compares
// the heap at the end with that after a tenth, or after the histories have filled.
func TestTheHeapDoesNotGrow(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
	const filled = 130_000
	ctx, cancel := context.WithCancel(t.Context())
	s, err := New(Options{Cluster: mockcluster.New(mockcluster.Options{}).Config(), SchedulerNames: []string{"allot"}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	l, watcher, err := s.openLoop(ctx, watch.Served{}, nil, func(watch.Change) {})
	defer l.close()
	defer cancel()
	if err == nil {
		err = l.load(ctx, watcher)
	}
	if err != nil {
		t.Fatal(err)
	}
	c := &churn{loop: l, now: time.Now()}
	var early uint64
	for c.ended < *heapPods {
		c.round()
		if early == 0 && c.ended >= max(filled, *heapPods/10) {
			early = liveHeap()
		}
	}
	late := liveHeap()
	t.Logf("%d of %d pods ran; the heap was %.1f MiB, and is %.1f MiB", c.ran, c.ended, float64(early)/(1<<20), float64(late)/(1<<20))
	if err := l.engine.Audit(); err != nil || late > early+early/10 || c.ran < c.ended/2 {
		t.Errorf("the heap has grown, or too few pods ran, or the books are wrong: %v", err)
	}
}

func liveHeap() uint64 {
	runtime.GC()
	runtime.GC() // Interned strings go in the second.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

type churn struct {
	*loop
	now              time.Time
	made, ran, ended int
	alive            [][]any // what each of the last rounds made
}

func (c *churn) name(prefix string) string {
	c.made++
	return prefix + strconv.Itoa(c.made)
}

// round makes a namespace, a node and some applications, and ends those of ten rounds ago.
func (c *churn) round() {
	const applications, size, lifetime = 10, 12, 10
	c.now = c.now.Add(5 * time.Second)
	namespace := c.name("team")
	node := c.name("node")
	made := []any{
		&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
		&v1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node, Labels: map[string]string{v1.LabelHostname: node, "owner": namespace}},
			Status:     v1.NodeStatus{Allocatable: v1.ResourceList{v1.ResourceCPU: resource.MustParse("115"), v1.ResourceMemory: resource.MustParse("1Ti"), v1.ResourcePods: resource.MustParse("200")}},
		},
	}
	for a := range applications {
		template := c.template(a, namespace)
		for range size {
			pod := template
			pod.Name = c.name("pod")
			pod.UID = types.UID(pod.Name)
			made = append(made, &pod)
		}
	}
	items := c.inbox.take() // What the writers and the timers have left there.
	c.alive = append(c.alive, made)
	if len(c.alive) > lifetime {
		for _, object := range c.alive[0] {
			items = append(items, watch.Change{Old: object})
		}
		c.alive = c.alive[1:]
		c.ended = c.ended + applications*size
	}
	for _, object := range made {
		items = append(items, watch.Change{New: object})
	}
	c.takeIn(c.now, items)
	c.refreshOutdated()
	for decisions, wake := c.engine.Step(c.now, 1000); len(decisions) > 0 || wake.Equal(c.now); decisions, wake = c.engine.Step(c.now, 1000) {
		for _, d := range decisions {
			if start, ok := d.(*decision.Start); ok {
				for _, m := range start.Members {
					c.ran++
					c.apply(core.Outcome{UID: m.Pod.UID, Attempt: m.Attempt})
				}
			}
		}
	}
	c.shown.recorder.Told(c.now, c.engine.Explain())
	c.shown.recorder.Turn(c.now)
}

func (c *churn) template(application int, namespace string) v1.Pod {
	id := c.name("app")
	pod := v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, CreationTimestamp: metav1.NewTime(c.now), Labels: map[string]string{"applicationId": id},
			Annotations: map[string]string{"yunikorn.apache.org/user.info": fmt.Sprintf(`{"user":%q}`, c.name("user"))},
		},
		Spec: v1.PodSpec{SchedulerName: "allot", Containers: []v1.Container{{Resources: v1.ResourceRequirements{Requests: v1.ResourceList{
			v1.ResourceCPU: *resource.NewQuantity(1, resource.DecimalSI), v1.ResourceMemory: *resource.NewQuantity(int64(c.made), resource.BinarySI),
		}}}}},
	}
	switch application {
	case 0:
		pod.Spec.NodeSelector = map[string]string{"owner": namespace}
	case 1:
		if len(c.alive) > 0 && c.ended%50_000 > 600 {
			break // The plugins would take most of the time.
		}
		pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{
			{TopologyKey: v1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
		}}}
	case 2, 3:
		pod.Annotations["allot.dev/gang-size"] = "12"
		pod.Annotations["allot.dev/prefer-topology"] = c.name("label")
	case 4:
		pod.Annotations["yunikorn.apache.org/task-group-name"] = "w"
		pod.Annotations["yunikorn.apache.org/task-groups"] = fmt.Sprintf(`[{"name":"w","minMember":14,"minResource":{"cpu":"1","memory":"%d"}}]`, c.made)
	case 5:
		pod.Annotations["allot.dev/max-runtime"] = strconv.Itoa(c.made)
	}
	return pod
}
