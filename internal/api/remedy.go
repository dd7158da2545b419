package api

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// originOf says where a queue's max comes from, if it is not simply configured as an amount.
func originOf(why *reason.Reason, tree *view.Tree) string {
	q := tree.Lookup(why.Queue)
	if why.Kind != reason.QueueMax || q == nil || q.Parent == nil {
		return ""
	}
	most := q.Terms(cmp.Or(why.Pool, queue.DefaultPool)).Max
	share, ok := most.ByName[why.Resource]
	if most.Every != nil {
		share = *most.Every
		ok = true
	}
	// Where there are several pools, a reason that names none is about the absolute max over all.
	if !ok || share.Form != queue.Percent || why.Pool == "" && len(tree.Pools) > 1 {
		return ""
	}
	return shareText(why.Resource, share) + " of " + q.Parent.Path
}

// circumstances are what a remedy needs to know beside the reason.
type circumstances struct {
	tree *view.Tree
	miss *view.Miss // for NoRoom; it may be nil
	held int64      // for NotLent: what the holders have together
}

// remedy says what would lift a reason. The pod may then wait for another reason.
func remedy(why *reason.Reason, around circumstances) string {
	switch why.Kind {
	case reason.QueueMax, reason.MaxApplications:
		return quotaRemedy(why, "the max of "+why.Queue)
	case reason.UserLimit, reason.GroupLimit:
		return quotaRemedy(why, "the limit of "+why.Subject+" in "+why.Queue)
	case reason.UserShare:
		return fmt.Sprintf("It starts when %s uses less than their share of %s. The share moves with what the queue's other users use and wait for.", why.Subject, why.Queue)
	case reason.DriverShare:
		return quotaRemedy(why, "the drivers' share of "+why.Queue)
	case reason.NoRoom:
		return roomRemedy(why, around.miss)
	case reason.NotLent:
		return lendingRemedy(why, around)
	case reason.Unevictable:
		return unevictableRemedy(why, around.tree)
	case reason.ResourceQuota:
		return fmt.Sprintf("It is tried when the ResourceQuota of namespace %s has %s more left, as it is raised or as pods and holds there end.",
			why.Subject, exactly(why.Resource, excessOf(why)))
	case reason.OverBudget:
		return budgetRemedy(why.Balance)
	case reason.PodTooLarge:
		return fmt.Sprintf("It starts if it asks for at most %s, or %s allows a pod %s.",
			exactly(why.Resource, why.Limit), why.Queue, unrounded(why.Resource, why.Need))
	case reason.RuntimeTooLong:
		return fmt.Sprintf("It starts if its max runtime is at most %s, or maxruntime.largest of %s is raised.", why.Detail, why.Queue)
	case reason.PoolClosed:
		return fmt.Sprintf("It starts when %s is given a share of pool %s, or that pool is no longer exclusive.", why.Queue, why.Pool)
	case reason.QueueStopped:
		return fmt.Sprintf("It starts when %s is no longer stopped.", why.Queue)
	case reason.Paused:
		if why.Queue == "" {
			return "It starts when the application is resumed, with allot resume."
		}
		return "It starts when an administrator runs allot resume " + why.Queue + "."
	case reason.LifetimeExceeded:
		return fmt.Sprintf("Delete its workload and create it again, under a new ID if it names one, or have %s allow a longer lifetime.", why.Queue)
	case reason.ApplicationRefused:
		return "Submit it where the placement rules give a queue that its user may use, or change those rules or the ACLs. It is tried again when the configuration changes."
	case reason.GroupLookup:
		return fmt.Sprintf("It goes on when the directory gives the groups of %s.", why.Subject)
	case reason.InvalidPod:
		return "Correct the pod, or create it again without the fault."
	case reason.Gated:
		return "It is tried when whatever has set its gates removes them."
	case reason.InvalidGang:
		return "Correct the gang's declaration on all its members."
	case reason.GangIncomplete:
		return fmt.Sprintf("It is tried when the missing members have been created: %d more.", why.Missing)
	case reason.ClaimNotReady:
		return "It is tried again when the claim exists and can be bound."
	case reason.BindFailed, reason.ConstraintError:
		return "It is tried again after a pause. If this repeats, the cause above must be put right."
	case reason.RoomReserved:
		if why.Start.IsZero() {
			return "It starts when the earlier work has, or when other room is free."
		}
		return "It starts when the earlier work has, or now if its allot.dev/max-runtime ends by " + why.Start.UTC().Format(time.RFC3339) + "."
	case reason.SetAside:
		return windowRemedy(why.Window)
	case reason.Roomless:
		return "It waits in its old place once its evicted pods have been told to go."
	case reason.PodsOverdue:
		return "It is tried again after the pause. The workload's own events say why its pods were not made; allot.dev/gang-timeout gives them longer."
	case reason.Preempting:
		return "It starts when the evicted pods have gone."
	}
	return "It will not start as it is."
}

func quotaRemedy(why *reason.Reason, limit string) string {
	enough := why.Used + why.Ahead + why.Need
	raised := limit + " is " + unrounded(why.Resource, enough)
	if why.Resource == reason.Applications {
		raised = limit + " is " + exactly(why.Resource, enough)
	} else if why.LimitGrows {
		raised += ", which more nodes may bring about"
	}
	excess := excessOf(why)
	switch {
	case why.Ahead > 0:
		return "No node has room for it, and earlier pods come first. It starts in its turn as room is freed, or with more nodes once " + raised + "."
	case why.Need > why.Limit && why.Kind == reason.DriverShare:
		return "It starts when no other driver runs, or " + raised + "."
	case why.Need > why.Limit:
		return fmt.Sprintf("Freeing %s is not enough. It starts when %s.", why.Resource, raised)
	case why.Resource == reason.Applications && excess == 1:
		return "It starts when 1 application ends, or " + raised + "."
	case why.Resource == reason.Applications:
		return fmt.Sprintf("It starts when %d applications end, or %s.", excess, raised)
	}
	return fmt.Sprintf("It starts when %s, or %s.", freed(why), raised)
}

// excessOf is by how much a pod would pass its reason's limit.
func excessOf(why *reason.Reason) int64 { return why.Used + why.Ahead + why.Need - why.Limit }

// freed says that the excess is freed, as in "2 vcore are freed".
func freed(why *reason.Reason) string {
	excess := excessOf(why)
	if count, err := strconv.Atoi(resource.Format(why.Resource, excess)); err == nil && count > 1 {
		return exactly(why.Resource, excess) + " are freed"
	}
	return exactly(why.Resource, excess) + " is freed"
}

// lendingRemedy offers each way that is enough by itself.
func lendingRemedy(why *reason.Reason, around circumstances) string {
	if why.Ahead > 0 {
		return "No node has room for it, and earlier pods come first. It starts in its turn as room is freed, or with more nodes."
	}
	excess := excessOf(why)
	var ways []string
	if excess <= around.held {
		ways = append(ways, freed(why)+" by queues that keep nothing")
	}
	if keeper := around.tree.Lookup(why.Queue); keeper != nil {
		if kept, _ := keeper.In(cmp.Or(why.Pool, queue.DefaultPool)).Kept.Get(why.Resource); excess <= kept {
			ways = append(ways, why.Queue+" lends "+exactly(why.Resource, excess)+" more")
		}
	}
	if why.LimitGrows {
		ways = append(ways, "enough nodes are added")
	} else {
		ways = append(ways, "the max of "+why.Subject+" is "+exactly(why.Resource, excess)+" higher")
	}
	return "It starts when " + strings.Join(ways, ", or ") + "."
}

func unevictableRemedy(why *reason.Reason, tree *view.Tree) string {
	const borrowing = " It can borrow room instead, once neither it nor any member of its gang has the annotation allot.dev/evictable."
	raised := "the guarantee of " + why.Queue + " is " + exactly(why.Resource, why.Used+why.Need)
	if why.Pool != "" {
		raised += " in pool " + why.Pool
	}
	if q := tree.Lookup(why.Queue); q != nil && !q.Leaf() {
		return "It starts when " + raised + ". What the queues below that are guaranteed counts as taken." + borrowing
	}
	if why.Need > why.Limit {
		return "It starts when " + raised + "." + borrowing
	}
	return "It starts when " + freed(why) + " by unevictable pods, or " + raised + "." + borrowing
}

// unrounded writes an amount in the unit that reasons use, so exactly that a remedy which is followed to the letter is enough.
func unrounded(name string, value int64) string {
	if name == resource.VCoreName {
		return resource.Round(name, value) // It only changes the unit.
	}
	return resource.Format(name, value)
}

func exactly(name string, value int64) string { return reason.Of(unrounded(name, value), name) }

func roomRemedy(why *reason.Reason, miss *view.Miss) string {
	switch {
	case !why.Start.IsZero():
		return "It is promised a start by " + why.Start.UTC().Format(time.RFC3339) + ", and starts sooner if room is freed or nodes are added."
	case why.Nodes == 0:
		return "It starts when a node that suits it joins the cluster."
	case miss != nil && miss.Cause != "":
		return "No node suits it, whatever is freed. It starts when one that does is added, or its constraints are eased."
	case miss != nil && miss.TooSmall:
		return "No node that suits it is large enough. It starts when one is added, or it asks for less."
	case why.Members > 1:
		return fmt.Sprintf("It starts when room for %d more of its members is freed or added.", max(why.Need-why.Used, 1))
	case miss != nil && miss.Nominees != nil:
		return "It starts when what the nearest node lacks is freed there, or a node with room is added. " +
			"The room that is kept comes free if the nominated pod does not take it in time."
	case miss != nil && miss.Lacks != nil:
		return "It starts when what the nearest node lacks is freed there, or a node with room is added."
	}
	return "It starts when what rules out a node is lifted, or a node that suits it is added."
}

func budgetRemedy(b *reason.Balance) string {
	raised := "the budget of " + b.Whose() + " is raised"
	switch {
	case b.Hours == 0:
		return "It starts when " + raised + "."
	case b.Need > b.Hours:
		return "No renewal is enough. It starts when it declares a shorter run time, or " + raised + "."
	case b.Need > 0 && b.Spent+b.Need <= b.Hours:
		return fmt.Sprintf("It starts when running work ends early, or on %s, or when %s.", b.Renews, raised)
	case b.Need > 0 && b.Spent < b.Hours:
		return fmt.Sprintf("It starts on %s, or when it declares a shorter run time, or %s.", b.Renews, raised)
	}
	return fmt.Sprintf("It starts on %s, or when %s above %s.", b.Renews, raised, resource.RoundHours(b.Spent+b.Need))
}

func windowRemedy(w *reason.Window) string {
	text := fmt.Sprintf("It is tried again by %s, when the window ends, or when another node has room.", w.End.UTC().Format(time.RFC3339))
	if w.Open {
		return text
	}
	return text + " It may start there now if its allot.dev/max-runtime ends by " + w.Start.UTC().Format(time.RFC3339) + "."
}
