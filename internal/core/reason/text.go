package reason

import (
	"fmt"
	"strings"

	"github.com/allot-scheduler/allot/internal/resource"
)

// String is the reason as its pod's owner reads it.
func (r *Reason) String() string {
	switch r.Kind {
	case NoRoom:
		return r.nodes()
	case QueueMax, MaxApplications:
		return r.arithmetic("Queue "+r.Queue, "its max")
	case UserLimit:
		return r.arithmetic("User "+r.Subject+" in "+r.Queue, "a limit")
	case GroupLimit:
		return r.arithmetic("Group "+r.Subject+" in "+r.Queue, "a limit")
	case UserShare:
		return r.arithmetic("User "+r.Subject+" in "+r.Queue, "a share")
	case DriverShare:
		return r.arithmetic("Queue "+r.Queue, "its share for drivers")
	case PodTooLarge:
		return fmt.Sprintf("Needs %s %s, and no pod in %s may have more than %s.", r.amount(r.Need), r.Resource, r.Queue, r.amount(r.Limit))
	case PoolClosed:
		return fmt.Sprintf("The nodes that suit the pod are in pool %s, which queue %s may not use.", r.Pool, r.Queue)
	case QueueStopped:
		return fmt.Sprintf("Queue %s is stopped, and starts no application.", r.Queue)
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
	case ClaimNotReady:
		return "Waits for a volume or a device: " + r.Detail + "."
	case BindFailed:
		return "Binding failed, and will be tried again: " + r.Detail + "."
	case ConstraintError:
		return "The pod's constraints could not be checked, and will be again: " + r.Detail + "."
	}
	return string(r.Kind)
}

func (r *Reason) amount(value int64) string { return resource.Round(r.Resource, value) }

func (r *Reason) arithmetic(who, limit string) string {
	var text strings.Builder
	if r.Resource == Applications {
		fmt.Fprintf(&text, "%s runs %d applications, of at most %d", who, r.Used, r.Limit)
	} else {
		fmt.Fprintf(&text, "Needs %s %s. %s is at %s of %s of %s",
			r.amount(r.Need), r.Resource, who, r.amount(r.Used), limit, r.amount(r.Limit))
	}
	if r.Pool != "" {
		text.WriteString(" in pool " + r.Pool)
	}
	if r.Ahead > 0 {
		fmt.Fprintf(&text, ", and %s more wait for nodes ahead of this pod", r.amount(r.Ahead))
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
	return fmt.Sprintf("Needs %s. 0/%d nodes will do: %s.", r.Request, r.Nodes, strings.Join(causes, ", "))
}
