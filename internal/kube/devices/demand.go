package devices

import (
	"encoding/json"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/core/node"
)

// demand is what a node must have for a pod's devices, whatever is free.
type demand struct {
	// Requests has the filters of each request's alternatives.
	Requests [][]string `json:",omitempty"`
	// Advertised are resources that only a device plugin can give the pod, since no class supplies them to containers.
	Advertised []string `json:",omitempty"`
}

func (m *demand) key() string {
	if len(m.Requests)+len(m.Advertised) == 0 {
		return ""
	}
	key, _ := json.Marshal(m) // It has nothing that could fail.
	return string(key)
}

// Refusal says why pods with some Need.Nodes cannot use a node, or nothing. The answer holds until the node is outdated.
func (d *Devices) Refusal(key string, n *node.Spec) string {
	if key == "" {
		return ""
	}
	var m demand
	if err := json.Unmarshal([]byte(key), &m); err != nil {
		return err.Error()
	}
	for _, name := range m.Advertised {
		if advertised := n.Ref.(*v1.Node).Status.Allocatable[v1.ResourceName(name)]; advertised.IsZero() {
			return "without a device plugin for " + name
		}
	}
	for _, filters := range m.Requests {
		mayDo := func(filter string) bool {
			a := d.askOf(filter)
			return d.verdictOn(a, d.inventories[n.Name]).count > 0 || a.opaque
		}
		if !slices.ContainsFunc(filters, mayDo) {
			return "without a device of class " + d.askOf(filters[0]).Class + " that suits the claim"
		}
	}
	return ""
}
