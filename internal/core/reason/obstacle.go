package reason

import (
	"fmt"
	"time"

	"github.com/allot-scheduler/allot/internal/resource"
)

// ObstacleKind is the sort of thing that keeps preemption from helping a pod.
type ObstacleKind string

// The kinds.
const (
	PreemptionOff    ObstacleKind = "PreemptionOff"
	NeverPreempts    ObstacleKind = "NeverPreempts"
	NoGuarantee      ObstacleKind = "NoGuarantee"
	AboveGuarantee   ObstacleKind = "AboveGuarantee"
	OwnQuota         ObstacleKind = "OwnQuota"
	AwaitsBudget     ObstacleKind = "AwaitsBudget"
	NoNode           ObstacleKind = "NoNode"
	Delay            ObstacleKind = "Delay"
	NoBorrower       ObstacleKind = "NoBorrower"
	ProtectedVictims ObstacleKind = "ProtectedVictims"
	NoPlacement      ObstacleKind = "NoPlacement"
	ObserveOnly      ObstacleKind = "ObserveOnly"
)

// Obstacle is why preemption does not help a waiting pod. Unlike a Reason it is only given to those who ask.
type Obstacle struct {
	Kind  ObstacleKind
	Queue string
	// For AboveGuarantee, Used and Need together are more than Guarantee.
	Resource              string
	Need, Used, Guarantee int64
	// Until is when the obstacle ends by itself, if it does.
	Until time.Time
}

// String is the obstacle as the pod's owner reads it.
func (o *Obstacle) String() string {
	until := o.Until.UTC().Format(time.RFC3339)
	switch o.Kind {
	case PreemptionOff:
		return "Preemption is turned off."
	case NeverPreempts:
		return "It evicts nothing, since its preemptionPolicy is Never."
	case NoGuarantee:
		return fmt.Sprintf("It evicts nothing, since queue %s has no guarantee of %s where it could run.", o.Queue, o.Resource)
	case AboveGuarantee:
		return fmt.Sprintf("It evicts nothing, since it is too large for what is left of the guarantee: it needs %s, and queue %s uses %s of %s.",
			Of(resource.Round(o.Resource, o.Need), o.Resource), o.Queue, resource.Round(o.Resource, o.Used), resource.Round(o.Resource, o.Guarantee))
	case OwnQuota:
		return fmt.Sprintf("It evicts nothing, since what it lacks is a quota of %s that no borrower fills.", o.Queue)
	case AwaitsBudget:
		return "It evicts nothing while a budget keeps it from starting."
	case NoNode:
		return "It evicts nothing, since no node suits it."
	case Delay:
		return fmt.Sprintf("It may evict from %s, when its delay ends.", until)
	case NoBorrower:
		return "It may evict, but no queue that it may take from is above its guarantee in what it has a claim on."
	case ProtectedVictims:
		if o.Until.IsZero() {
			return "It may evict, but the pods in its way are protected."
		}
		return fmt.Sprintf("It may evict, but the pods in its way are protected. The first minimum runtime among them ends at %s.", until)
	case NoPlacement:
		return "It may evict, but no choice of victims makes room for it on a node that suits it."
	case ObserveOnly:
		return "It would evict, but observeonly is set."
	}
	return string(o.Kind)
}
