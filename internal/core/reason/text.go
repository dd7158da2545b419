package reason

import (
	"fmt"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// String is the reason as its pod's owner reads it.
func (r *Reason) String() string { return r.WithOrigin("") }

// WithOrigin is String, and says where a queue's max comes from, as in "50% of root".
func (r *Reason) WithOrigin(origin string) string {
	switch r.Kind {
	case NoRoom:
		return r.nodes()
	case QueueMax, MaxApplications:
		return r.arithmetic("Queue "+r.Queue, "its max", origin)
	case UserLimit:
		return r.arithmetic("User "+r.Subject+" in "+r.Queue, "a limit", "")
	case GroupLimit:
		return r.arithmetic("Group "+r.Subject+" in "+r.Queue, "a limit", "")
	case UserShare:
		return r.arithmetic("User "+r.Subject+" in "+r.Queue, "a share", "")
	case DriverShare:
		return r.arithmetic("Queue "+r.Queue, "its share for drivers", "")
	case NotLent:
		return r.arithmetic("Queue "+r.Subject, "a limit", "") + " The rest is kept for " + r.Queue + ", which does not lend it."
	case Unevictable:
		return "May not be evicted, so it runs only within a guarantee. " + r.arithmetic("Such work in "+r.Queue, "a guarantee", "")
	case ResourceQuota:
		return fmt.Sprintf("The gang's missing members need %s. The ResourceQuota of namespace %s has %s left, and %s is held for other members there.",
			r.quantity(r.Need), r.Subject, r.amount(r.Limit), r.amount(r.Used))
	case OverBudget:
		return r.Balance.String()
	case PodTooLarge:
		return fmt.Sprintf("Needs %s, and no pod in %s may have more than %s.", r.quantity(r.Need), r.Queue, r.amount(r.Limit))
	case RuntimeTooLong:
		return fmt.Sprintf("Declares a longer max runtime than the %s that queue %s allows.", r.Detail, r.Queue)
	case PoolClosed:
		return fmt.Sprintf("The nodes that suit the pod are in pool %s, which queue %s may not use.", r.Pool, r.Queue)
	case QueueStopped:
		return fmt.Sprintf("Queue %s is stopped, and starts no application.", r.Queue)
	case Paused:
		if r.Queue == "" {
			return r.Subject + " has paused the application."
		}
		return fmt.Sprintf("%s has paused queue %s.", r.Subject, r.Queue)
	case LifetimeExceeded:
		return fmt.Sprintf("The application has outlived the %s that queue %s allows.", r.Detail, r.Queue)
	case GroupLookup:
		if r.Detail == "" {
			return fmt.Sprintf("The groups of user %s are being looked up.", r.Subject)
		}
		return fmt.Sprintf("The groups of user %s could not be looked up, and will be again: %s.", r.Subject, r.Detail)
	case ApplicationRefused:
		return "No queue takes the application: " + r.Detail + "."
	case InvalidPod:
		return "The pod cannot be scheduled as it is: " + r.Detail + "."
	case Gated:
		return "Is not scheduled until its scheduling gates are removed: " + r.Detail + "."
	case ClaimNotReady:
		return "Waits for a volume or a device: " + r.Detail + "."
	case BindFailed:
		return "Binding failed, and will be tried again: " + r.Detail + "."
	case ConstraintError:
		return "The pod's constraints could not be checked, and will be again: " + r.Detail + "."
	case RoomReserved:
		return r.reserved()
	case SetAside:
		return r.Window.waiting()
	case InvalidGang:
		return "The gang cannot start as it is declared: " + r.Detail + "."
	case GangIncomplete:
		return fmt.Sprintf("The gang starts with %d members, and %d of them %s not exist yet.", r.Members, r.Missing, forCount(r.Missing == 1, "does", "do"))
	case Roomless:
		return "The workload has no room, and is suspended until there is room for all of it."
	case PodsOverdue:
		return fmt.Sprintf("The workload's pods did not all start in the %s for which room was held. It is tried again at %s.", r.Detail, r.Retry.UTC().Format(time.RFC3339))
	case Preempting:
		return "Has been given room, and starts when the pods that were evicted for it have gone."
	}
	return r.notice()
}

// notice is the text of what is done to a pod, rather than of why it waits.
func (r *Reason) notice() string {
	switch r.Kind {
	case Preempted:
		return fmt.Sprintf("Evicted for work in queue %s, %s.", r.Queue, r.Detail)
	case QuotaLowered:
		return fmt.Sprintf("Evicted because queue %s has been above its max in %s for %s.", r.Queue, r.Resource, r.Detail)
	case Overran:
		return fmt.Sprintf("Evicted from room that was reserved in queue %s, and lent for the pod's max runtime of %s.", r.Queue, r.Detail)
	case GangHalfStarted:
		return "Evicted because the rest of the gang could not be started in time."
	case GangBroken:
		return fmt.Sprintf("Evicted because the gang has lost a member, whose replacement has found no room in %s.", r.Detail)
	case Requeued:
		return fmt.Sprintf("Evicted because %s has requeued the application.", r.Subject)
	case WindowOpened:
		return r.Window.evicting()
	case GangTimedOut:
		return fmt.Sprintf("The gang's time-out of %s has passed while this pod waits, and its style is hard.", r.Detail)
	case MemberMismatch:
		return "The pod does not match its gang's declaration: " + r.Detail + "."
	}
	return string(r.Kind)
}

func (r *Reason) start() string { return r.Start.UTC().Format(time.RFC3339) }

func (r *Reason) reserved() string {
	text := fmt.Sprintf("Needs %s. The free room is reserved for earlier work in queue %s", r.Request, r.Queue)
	if r.Start.IsZero() {
		return text + "."
	}
	return fmt.Sprintf("%s, and is lent only to work that ends by %s.", text, r.start())
}

func (r *Reason) amount(value int64) string { return resource.Round(r.Resource, value) }

func (r *Reason) quantity(value int64) string { return Of(r.amount(value), r.Resource) }

// Of puts a resource's name after an amount of it, as in "2 pods" and "1 pod".
func Of(amount, name string) string {
	if amount == "1" && (name == Applications || name == resource.PodsName) {
		name = strings.TrimSuffix(name, "s")
	}
	return amount + " " + name
}

func forCount(isOne bool, one, several string) string {
	if isOne {
		return one
	}
	return several
}

func (r *Reason) arithmetic(who, limit, origin string) string {
	var text strings.Builder
	passable := r.Kind == UserShare || r.Kind == DriverShare // The first work may pass a share, whatever its size.
	switch {
	case r.Members > 1 && r.Need > r.Limit && r.Resource != Applications && !passable:
		fmt.Fprintf(&text, "The gang of %d needs %s, and is too large to start. %s has %s of %s", r.Members, r.quantity(r.Need), who, limit, r.amount(r.Limit))
	case r.Resource == Applications:
		fmt.Fprintf(&text, "%s runs %s, of at most %d", who, r.quantity(r.Used), r.Limit)
	default:
		if r.Members > 1 {
			fmt.Fprintf(&text, "Is in a gang of %d. ", r.Members)
		}
		fmt.Fprintf(&text, "Needs %s. %s is at %s of %s of %s", r.quantity(r.Need), who, r.amount(r.Used), limit, r.amount(r.Limit))
	}
	if origin != "" {
		text.WriteString(" (" + origin + ")")
	}
	if r.Pool != "" {
		text.WriteString(" in pool " + r.Pool)
	}
	if r.Ahead > 0 {
		fmt.Fprintf(&text, ", and earlier pods that wait will take %s more", r.amount(r.Ahead))
	}
	return text.String() + "."
}

func (r *Reason) nodes() string {
	if r.Nodes == 0 {
		return fmt.Sprintf("Needs %s. The cluster has no nodes.", r.Request)
	}
	causes := make([]string, len(r.Refused))
	for i, refusal := range r.Refused {
		causes[i] = fmt.Sprintf("%d %s", refusal.Nodes, refusal.Cause)
	}
	var text strings.Builder
	switch {
	case r.InAll:
		fmt.Fprintf(&text, "The gang needs %s in all, by its minResources", r.Request)
	case r.Members > 1:
		whom := forCount(r.Need == 1, "1 member", fmt.Sprintf("each of %d members", r.Need))
		fmt.Fprintf(&text, "The gang of %d needs %s for %s, and there is room for %d", r.Members, r.Request, whom, r.Used)
	default:
		fmt.Fprintf(&text, "Needs %s", r.Request)
	}
	switch {
	case r.Detail != "":
		fmt.Fprintf(&text, " with its gang, where %s is %s", r.Subject, r.Detail)
	case r.Subject != "":
		fmt.Fprintf(&text, " in one %s", r.Subject)
	}
	if r.Members > 1 || r.InAll {
		fmt.Fprintf(&text, ". Of %d %s: %s.", r.Nodes, forCount(r.Nodes == 1, "node", "nodes"), strings.Join(causes, ", "))
	} else {
		fmt.Fprintf(&text, ". 0/%d nodes will do: %s.", r.Nodes, strings.Join(causes, ", "))
	}
	if !r.Start.IsZero() {
		fmt.Fprintf(&text, " Room is reserved, and it is promised a start by %s.", r.start())
	}
	return text.String()
}
