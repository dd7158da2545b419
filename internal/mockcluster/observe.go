package mockcluster

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Milestone is a step in a pod's life.
type Milestone uint8

// A pod passes each milestone once at most.
const (
	Bound       Milestone = iota + 1 // it has a node, by a Binding or from its creation
	Finished                         // it has succeeded or failed
	Terminating                      // it was deleted or evicted through the API
	Deleted                          // it is gone
)

// PodChange says that a pod has passed a milestone.
type PodChange struct {
	Milestone       Milestone
	Namespace, Name string
	UID             types.UID
	Node            string
	Phase           v1.PodPhase
}

// Observe calls observe for every milestone until stop is called, at no cost in decoding. The call is made on the
// writer's goroutine, after the write and before its reply, with no lock held. So observe may call the cluster, and
// must be safe for concurrent use; calls for concurrent writes may come in any order, and may outlast stop.
func (c *Cluster) Observe(observe func(PodChange)) (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.observers = append(slices.Clip(c.observers), &observe)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.observers = slices.DeleteFunc(slices.Clone(c.observers), func(other *func(PodChange)) bool { return other == &observe })
	}
}

func (c *Cluster) notePodChange(before, after *record) {
	if len(c.observers) == 0 {
		return
	}
	if after == nil {
		c.changes = append(c.changes, before.passed(Deleted))
		return
	}
	if before == nil {
		before = &record{}
	}
	if before.node == "" && after.node != "" {
		c.changes = append(c.changes, after.passed(Bound))
	}
	if !finished(before.phase) && finished(after.phase) {
		c.changes = append(c.changes, after.passed(Finished))
	}
	if !before.terminating && after.terminating {
		c.changes = append(c.changes, after.passed(Terminating))
	}
}

func (r *record) passed(m Milestone) PodChange {
	return PodChange{Milestone: m, Namespace: r.namespace, Name: r.name, UID: r.uid, Node: r.node, Phase: r.phase}
}
