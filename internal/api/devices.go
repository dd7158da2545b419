package api

import (
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// devicesOf describes a node's GPUs, with those of its pods that the caller may see.
func (c *call) devicesOf(n *view.Node, pods []*inspect.Pod) []v1.Device {
	var devices []v1.Device
	for _, name := range n.Devices {
		device := v1.Device{Name: name, Resource: n.GPU, Users: []v1.DeviceUser{}}
		var used, promised int64
		for _, p := range pods {
			amount := p.Devices.Of(name)
			used += amount
			if p.Promised() {
				promised += amount
			}
			if amount > 0 && c.Sees(p.Spec.Namespace) {
				device.Users = append(device.Users, v1.DeviceUser{
					Namespace: p.Spec.Namespace, Name: p.Spec.Name, Queue: p.Queue, Amount: resource.Shown(n.GPU, amount),
					Held: p.State == ledger.Held && !p.Promised(), Promised: p.Promised(), Claim: p.Spec.LoneClaim,
				})
			}
		}
		device.Used = resource.Shown(n.GPU, used)
		device.Promised = resource.Shown(n.GPU, promised)
		devices = append(devices, device)
	}
	return devices
}
