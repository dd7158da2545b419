package ledger

import (
	"cmp"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/order"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
)

// Patience is how long a pod that the cluster ends may stay past its End before it counts as stuck.
const Patience = 30 * time.Second

// Pod is the one record of a pod, from its request to the end of its allocation.
type Pod struct {
	standing    Standing // only move changes it
	slot        int
	since       int64
	attempt     uint64
	refusedBy   string
	dismissal   *reason.Reason
	shielded    bool // by its gang
	alone       bool // it was started without a gang
	gangMinimum int
	announced   uint64 // the round of the stream that last had it

	ending                                  order.Entry[*Pod]
	inAll, inApplication, onNode, inLeaving int32
}

func indexInAll(p *Pod) *int32         { return &p.inAll }
func indexInApplication(p *Pod) *int32 { return &p.inApplication }
func indexOnNode(p *Pod) *int32        { return &p.onNode }
func indexInLeaving(p *Pod) *int32     { return &p.inLeaving }

// Standing is a copy of where the pod stands.
func (p *Pod) Standing() Standing { return p.standing }

// Spec is the pod as the cluster last described it.
func (p *Pod) Spec() *PodSpec { return p.standing.Spec }

// State is where the pod is on its way.
func (p *Pod) State() State { return p.standing.State }

// Size is the pod's request. It is nil once the pod has gone.
func (p *Pod) Size() *Size { return p.standing.Size }

// Node is nil unless the pod is placed.
func (p *Pod) Node() *node.Node { return p.standing.Node }

// Devices is what a placed pod has of its node's Devices.
func (p *Pod) Devices() node.Assignment { return p.standing.Devices }

// App is nil for a foreign pod, and for one that waits with a Problem.
func (p *Pod) App() *Application { return p.standing.App }

// Seat is nil while the pod's application has no queue.
func (p *Pod) Seat() *queue.Seat { return p.standing.Seat }

// Pool is that of the pod's node, or while it waits the one that it would go to first.
func (p *Pod) Pool() int { return p.standing.Pool }

// End is the time by which a placed pod will have gone; 0 if that is not known.
func (p *Pod) End() int64 { return p.standing.End }

// Lifted reports that a trial has taken the pod off its node, with or without a Remnant.
func (p *Pod) Lifted() bool { return p.standing.State == Away || p.standing.remnant }

// Unevictable reports that the pod is never preempted, or would not be once it had room.
func (p *Pod) Unevictable() bool { return p.standing.Unevictable }

// ToldToGo reports that the pod has been evicted or deleted. Unlike its state, that holds while a trial has lifted it.
func (p *Pod) ToldToGo() bool { return p.dismissal != nil || p.standing.Spec.Deleted != 0 }

// StartedAlone reports that allot has bound the pod, and not as part of a gang's minimum.
func (p *Pod) StartedAlone() bool { return p.alone }

// GangMinimum is the minimum that the pod's gang declared when the pod started as part of it. It is zero if it did not, or if that is not known.
func (p *Pod) GangMinimum() int { return p.gangMinimum }

// Began is when a placed pod started, or else when it was given its room.
func (p *Pod) Began() int64 { return cmp.Or(p.standing.Spec.Began, p.since) }

// Attempt is the number of the last bind that was asked for.
func (p *Pod) Attempt() uint64 { return p.attempt }

// RefusedBy names the node of the pod's last bind, if that has failed.
func (p *Pod) RefusedBy() string { return p.refusedBy }

// Compare orders pods by their likely ends.
func (p *Pod) Compare(other *Pod) int {
	if p.Likely() != other.Likely() {
		return cmp.Compare(p.Likely(), other.Likely())
	}
	return strings.Compare(p.Spec().UID, other.Spec().UID)
}

// ByAge is negative if a is older than b. The order is total.
func ByAge(a, b *Pod) int { return a.Spec().CompareAge(b.Spec()) }
