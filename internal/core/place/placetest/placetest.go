// Package placetest has constraints for tests, which need no Kubernetes.
package placetest

import (
	"strings"
	"unique"

	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/place"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Constraints are the simplest that have both kinds of rule. A pod's Class.Nodes
// is a label, as KEY:VALUE, that it needs or, with a question mark after it,
// prefers. Pods with one Class.Peers do not share a node. No pod uses a cordoned node.
type Constraints struct {
	placed  map[string]placement // by UID
	moved   map[string]placement // where the pods that have moved were at the last TakeWoken
	refused map[ledger.Class]bool
	woken   []ledger.Class
}

type placement struct {
	node  string
	peers unique.Handle[string]
}

// New returns constraints that know of no pod.
func New() *Constraints {
	return &Constraints{placed: map[string]placement{}, moved: map[string]placement{}, refused: map[ledger.Class]bool{}}
}

// Moved implements ledger.Mirror.
func (c *Constraints) Moved(pod *ledger.PodSpec, node string) {
	if _, known := c.moved[pod.UID]; !known {
		c.moved[pod.UID] = c.placed[pod.UID]
	}
	delete(c.placed, pod.UID)
	if node != "" {
		c.placed[pod.UID] = placement{node, pod.Class.Peers}
	}
}

// Assigned implements ledger.Mirror.
func (*Constraints) Assigned(*ledger.PodSpec, node.Assignment) {}

// Rate implements place.Constraints.
func (c *Constraints) Rate(pod *ledger.PodSpec, n *node.Spec) node.Rating {
	if n.Cordoned {
		return node.Rating{Refusal: "cordoned"}
	}
	if pod.Class.Nodes == (unique.Handle[string]{}) {
		return node.Rating{}
	}
	label, preferred := strings.CutSuffix(pod.Class.Nodes.Value(), "?")
	key, value, _ := strings.Cut(label, ":")
	matches := n.Labels[key] == value
	switch {
	case preferred && matches:
		return node.Rating{Score: 1}
	case !preferred && !matches:
		return node.Rating{Refusal: "not selected"}
	}
	return node.Rating{}
}

// Begin implements place.Constraints.
func (c *Constraints) Begin(pod *ledger.PodSpec) (place.Trial, *reason.Reason) {
	return trial{c, pod}, nil
}

// WakeAll wakes every class that has been refused. Call it when a node has changed.
func (c *Constraints) WakeAll() { c.wake(func(ledger.Class) bool { return true }) }

// TakeWoken implements place.Constraints.
func (c *Constraints) TakeWoken() []ledger.Class {
	for uid, was := range c.moved {
		if was.node != "" && was != c.placed[uid] {
			c.wake(func(class ledger.Class) bool { return class.Peers == was.peers })
		}
	}
	clear(c.moved)
	woken := c.woken
	c.woken = nil
	return woken
}

// TakeWork implements place.Constraints.
func (*Constraints) TakeWork() int { return 0 }

func (c *Constraints) wake(affected func(ledger.Class) bool) {
	for class := range c.refused {
		if affected(class) {
			c.woken = append(c.woken, class)
			delete(c.refused, class)
		}
	}
}

type trial struct {
	constraints *Constraints
	pod         *ledger.PodSpec
}

func (t trial) Filter(n *node.Spec) (string, error) {
	for _, at := range t.constraints.placed {
		if at == (placement{n.Name, t.pod.Class.Peers}) {
			return "with a peer", nil
		}
	}
	return "", nil
}

func (trial) Region() place.Region           { return place.Region{} }
func (trial) Choices() int                   { return 1 }
func (trial) Preferences() place.Preferences { return nil }
func (trial) Best([]*node.Spec) (int, error) { return 0, nil }
func (trial) Reserve(*node.Spec) error       { return nil }
func (trial) Devices() node.Assignment       { return nil }
func (trial) Undo()                          {}
func (t trial) Refused()                     { t.constraints.refused[t.pod.Class] = true }
