package whatif

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/allot-scheduler/allot/internal/kube/translate"
	"github.com/allot-scheduler/allot/internal/kube/watch"
	"github.com/allot-scheduler/allot/internal/mockcluster"
	"github.com/allot-scheduler/allot/internal/snapshot"
)

// madePrefix begins the UID of what a question makes.
const madePrefix = "whatif-"

// scene is a snapshot in memory, and what a question does to it.
type scene struct {
	cluster   *mockcluster.Cluster
	now       time.Time
	names     []string // that the scheduler answers to
	notes     []string
	namespace string // allot's own

	nodes  map[string]*v1.Node
	onNode map[string][]*v1.Pod // filled when it is first needed
	// extras are for the plugins, which read them from the cluster itself.
	extras []mockcluster.Object
	// displaced are the pods of removed nodes, by UID.
	displaced map[string]*v1.Pod
	made      int // objects that the question has made
}

func newScene(s *snapshot.Snapshot, names []string) (*scene, error) {
	c := &scene{
		now: s.Taken, names: names, namespace: s.Queues.Namespace, notes: s.Gaps(),
		nodes: map[string]*v1.Node{}, displaced: map[string]*v1.Pod{},
	}
	placeholders := 0
	schedulers := map[string]bool{}
	var err error
	c.cluster, err = s.Serve(func(object mockcluster.Object) bool {
		switch object := object.(type) {
		case *v1.Node:
			c.nodes[object.Name] = object
		case *v1.Pod:
			schedulers[object.Spec.SchedulerName] = true
			if c.ours(object) && translate.IsPlaceholder(object) {
				placeholders++
				return false
			}
			// A pod that is past its grace period may be stuck, and so is kept.
			return object.DeletionTimestamp == nil || object.DeletionTimestamp.Time.Before(c.now)
		}
		return true
	})
	if placeholders > 0 {
		c.note("YuniKorn's placeholder pods (%d) are left out: allot holds a gang's room without them.", placeholders)
	}
	if len(schedulers) > 0 && !slices.ContainsFunc(names, func(name string) bool { return schedulers[name] }) {
		c.note("No pod names the scheduler %s; they name %.200s. --scheduler-name says whose pods to preview.",
			strings.Join(names, " or "), strings.Join(slices.Sorted(maps.Keys(schedulers)), ", "))
	}
	return c, err
}

func (c *scene) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.notes, text) {
		c.notes = append(c.notes, text)
	}
}

func (c *scene) ours(pod *v1.Pod) bool { return slices.Contains(c.names, pod.Spec.SchedulerName) }

// stamp makes an object new at the time of the preview.
func (c *scene) stamp(object metav1.Object) {
	c.made++
	object.SetUID(types.UID(fmt.Sprintf("%s%08d", madePrefix, c.made)))
	object.SetCreationTimestamp(metav1.NewTime(c.now))
	object.SetResourceVersion("")
	object.SetGeneration(0)
	object.SetDeletionTimestamp(nil)
}

func (c *scene) podsOn(node string) []*v1.Pod {
	if c.onNode == nil {
		c.onNode = map[string][]*v1.Pod{}
		for _, pod := range mockcluster.List[v1.Pod](c.cluster, "") {
			c.onNode[pod.Spec.NodeName] = append(c.onNode[pod.Spec.NodeName], pod)
		}
	}
	return c.onNode[node]
}

// prepare returns a question's changes to nodes and pods.
func (c *scene) prepare(ctx context.Context, q *Question) ([]watch.Change, error) {
	added, err := c.addNodes(q.AddNodes)
	if err != nil {
		return nil, err
	}
	removed, err := c.removeNodes(q.RemoveNodes)
	if err != nil {
		return nil, err
	}
	submitted, err := c.submit(ctx, q.Submit)
	return slices.Concat(added, removed, submitted), err
}

func (c *scene) addExtras() error { return c.cluster.Add(c.extras...) }

// dropGrants removes from every pod the record of what was decided at its bind.
func (c *scene) dropGrants() error {
	for _, pod := range mockcluster.List[v1.Pod](c.cluster, "") {
		if pod.Annotations[translate.GrantKey] == "" {
			continue
		}
		err := mockcluster.Update(c.cluster, pod.Namespace, pod.Name, func(pod *v1.Pod) { delete(pod.Annotations, translate.GrantKey) })
		if err != nil {
			return err
		}
	}
	return nil
}
