package ledger

import "github.com/allot-scheduler/allot/internal/core/node"

// assign gives a standing that a pod is about to get its devices: those that the
// cluster says it has, else those that it has had on that node, else the node's choice.
func (l *Ledger) assign(from, to *Standing) {
	switch {
	case to.Node == nil:
		to.Devices = nil
	case to.Spec.Devices != nil:
		to.Devices = to.Spec.Devices
	case from.Node != to.Node || from.Size != to.Size || from.Devices == nil:
		to.Devices = l.nodes.Assign(to.Node, to.Size.Request)
	}
}

// assignOn gives devices to the pods that came to a node before its devices did.
func (l *Ledger) assignOn(n *node.Node) {
	if len(n.Spec.Devices.Names) == 0 {
		return
	}
	for _, p := range l.On(n) {
		if p.Size().GPUs > 0 && p.Devices() == nil {
			to := p.standing
			l.assign(&p.standing, &to)
			l.move(p, to)
		}
	}
}

// devices audits what pods have of each device of a node.
func (u *audit) devices(n *node.Node, pods []*Pod) {
	sums := map[string]node.Load{}
	for _, p := range pods {
		stay := p.standing.stay()
		for _, part := range p.Devices() {
			sum := sums[part.Device]
			sum.Used += part.Amount
			sum.Fixed += part.Amount * int64(oneIf(stay.Fixed))
			sum.Leaving += part.Amount * int64(oneIf(stay.Leaving))
			sums[part.Device] = sum
		}
	}
	for _, load := range n.Loads() {
		sum := sums[load.Device]
		sum.Device = load.Device
		u.expect(sum == load, "node %s has the load %v, and its pods %v", n.Name, load, sum)
		delete(sums, load.Device)
	}
	u.expect(len(sums) == 0, "node %s does not count all devices of its pods", n.Name)
}
