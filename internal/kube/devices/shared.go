package devices

import (
	"slices"

	resourceapi "k8s.io/api/resource/v1"

	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// share works out what the core is told of a claim that several pods name. It keeps the last answer while that is true.
func (d *Devices) share(c *claim) {
	if len(c.users) < 2 || c.bearer == nil || c.holding() == nil {
		c.shared = nil
		return
	}
	b := d.billOf(c.holding())
	now := &ledger.SharedClaim{Name: c.namespace + "/" + c.name, Charge: b.charge, Devices: b.devices, Bearer: c.bearer.uid}
	for p := range c.users {
		now.Users = append(now.Users, p.uid)
	}
	slices.Sort(now.Users)
	last := c.shared
	if last == nil || last.Bearer != now.Bearer || !slices.Equal(last.Users, now.Users) || !slices.Equal(last.Charge, now.Charge) || !slices.Equal(last.Devices, now.Devices) {
		c.shared = now
	}
}

// addShared notes a pod's part in a claim that several pods name.
func (t *terms) addShared(p *pod, c *claim) {
	switch {
	case c.shared == nil:
	case c.bearer == p:
		t.sharing.Borne = append(t.sharing.Borne, c.shared)
	case !p.started:
		t.sharing.Joined = append(t.sharing.Joined, c.shared)
		t.Bearers += c.shared.Bearer
	}
}

// forCore returns nil for a pod that shares nothing.
func (t *terms) forCore() *ledger.Sharing {
	if len(t.sharing.Borne)+len(t.sharing.Joined) == 0 {
		return nil
	}
	return new(t.sharing)
}

// abandoned reports whether a claim is reserved only for pods that have gone. Kubernetes then releases it in a moment.
func (d *Devices) abandoned(c *claim) bool {
	if d.ReleaseAtOnce || c.allocated == nil || c.bearer != nil || !slices.Contains(c.object.Finalizers, resourceapi.Finalizer) {
		return false
	}
	mayUse := func(consumer resourceapi.ResourceClaimConsumerReference) bool {
		return consumer.Resource != "pods" || d.pods[string(consumer.UID)] != nil
	}
	reserved := c.object.Status.ReservedFor
	return len(reserved) > 0 && !slices.ContainsFunc(reserved, mayUse)
}
