// Package reason says why a pod waits, in values. The decision that makes a pod
// wait fills one in, and only the edges turn it into text.
package reason

import (
	"slices"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Kind is the sort of thing that a pod waits for. Its value is the reason of
// the pod's condition, so it never changes.
type Kind string

// The kinds.
const (
	// NoRoom means that more nodes would help. Autoscalers act on it.
	NoRoom Kind = "Unschedulable"

	QueueMax         Kind = "QueueMax"
	MaxApplications  Kind = "MaxApplications"
	UserLimit        Kind = "UserLimit"
	GroupLimit       Kind = "GroupLimit"
	UserShare        Kind = "UserShare"
	DriverShare      Kind = "DriverShare"
	PodTooLarge      Kind = "PodTooLarge"
	RuntimeTooLong   Kind = "RuntimeTooLong"
	PoolClosed       Kind = "PoolClosed"
	QueueStopped     Kind = "QueueStopped"
	LifetimeExceeded Kind = "LifetimeExceeded"
	Paused           Kind = "Paused"
	NotLent          Kind = "NotLent"
	Unevictable      Kind = "Unevictable"
	ResourceQuota    Kind = "ResourceQuota"
	OverBudget       Kind = "OverBudget"

	ApplicationRefused Kind = "ApplicationRefused"
	GroupLookup        Kind = "GroupLookup"
	InvalidPod         Kind = "InvalidPod"
	ClaimNotReady      Kind = "ClaimNotReady"
	BindFailed         Kind = "BindFailed"
	ConstraintError    Kind = "ConstraintError"

	InvalidGang    Kind = "InvalidGang"
	GangIncomplete Kind = "GangIncomplete"
	RoomReserved   Kind = "RoomReserved"
	Preempting     Kind = "Preempting"
	SetAside       Kind = "SetAside"
)

// The kinds that say why a pod is evicted, failed or warned.
const (
	Preempted       Kind = "Preempted"
	QuotaLowered    Kind = "QuotaLowered"
	Overran         Kind = "MaxRuntimeExceeded"
	GangHalfStarted Kind = "GangHalfStarted"
	GangBroken      Kind = "GangBroken"
	Requeued        Kind = "Requeued"
	WindowOpened    Kind = "WindowOpened"
	// GangTimedOut has YuniKorn's name.
	GangTimedOut   Kind = "ResourceReservationTimeout"
	MemberMismatch Kind = "GangMemberMismatch"

	// These two are of a workload that waits without pods, and say why it is suspended.
	Roomless    Kind = "Roomless"
	PodsOverdue Kind = "PodsOverdue"
)

// Gated is Kubernetes' own reason. The engine never gives it, since it is not told of such a pod.
const Gated Kind = "SchedulingGated"

// IsQuota reports whether a reason of this kind has arithmetic that moves with usage.
func (k Kind) IsQuota() bool {
	switch k {
	case QueueMax, MaxApplications, UserLimit, GroupLimit, UserShare, DriverShare, NotLent, Unevictable, ResourceQuota:
		return true
	}
	return false
}

// Applications stands where a resource's name does, when applications are counted.
const Applications = "applications"

// Reason is why a pod waits. It is not changed once it has been handed out.
type Reason struct {
	Kind    Kind
	Queue   string // the queue whose setting is in the way
	Subject string // the user, the group or the namespace that it is set for, or who gave an order; for NotLent, the queue whose room is short
	Pool    string // where the setting holds in one pool only

	// The arithmetic: Used, Ahead and Need together are more than Limit.
	Resource   string
	Need, Used int64
	Ahead      int64 // what earlier pods that wait will use
	Limit      int64
	LimitGrows bool // more nodes would raise Limit

	Balance *Balance // of the budget that is in the way
	Window  *Window  // that is in the way, or that evicts

	Request resource.List
	InAll   bool      // Request is the whole gang's, and not one member's
	Nodes   int       // in the cluster
	Refused []Refusal // nodes ruled out, by cause

	Members int       // of the gang, if it has more than one
	Missing int       // members that do not exist yet
	Start   time.Time // that a reservation promises; zero if none is known
	Retry   time.Time // when a back-off ends

	Detail string
}

// Refusal counts the nodes that one cause rules out.
type Refusal struct {
	Cause string
	Nodes int
}

// Same reports whether two reasons differ at most in figures that move all the
// time. A pod is told again only when its reason is not the same.
func Same(a, b *Reason) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Queue == b.Queue && a.Subject == b.Subject && a.Pool == b.Pool &&
		a.Resource == b.Resource && a.Need == b.Need && (a.Ahead > 0) == (b.Ahead > 0) && (a.LimitGrows || a.Limit == b.Limit) &&
		a.Detail == b.Detail && a.Members == b.Members && (a.Missing > 0) == (b.Missing > 0) && a.Start.Sub(b.Start).Abs() < time.Minute &&
		slices.Equal(a.Request, b.Request) && sameBalance(a.Balance, b.Balance) && sameWindow(a.Window, b.Window) && a.Retry.Equal(b.Retry) &&
		slices.EqualFunc(a.Refused, b.Refused, func(x, y Refusal) bool { return x.Cause == y.Cause })
}

// Count adds nodes to the refusals of a cause, which it keeps sorted.
func Count(refused []Refusal, cause string, nodes int) []Refusal {
	if nodes <= 0 {
		return refused
	}
	i := 0
	for i < len(refused) && refused[i].Cause < cause {
		i++
	}
	if i == len(refused) || refused[i].Cause != cause {
		refused = slices.Insert(refused, i, Refusal{Cause: cause})
	}
	refused[i].Nodes += nodes
	return refused
}
