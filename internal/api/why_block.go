package api

import (
	"cmp"
	"slices"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/view"
)

const mostHolders = 10

// block says what lies behind a reason.
func (c *call) block(w waiters, tree *view.Tree, apps *view.Applications) (block v1.Block, err error) {
	why := *w.why
	block = v1.Block{Pods: w.pods, Example: c.name(view.NameOf(w.example)), Holders: []v1.Holder{}}
	var miss *view.Miss
	switch why.Kind {
	case reason.QueueMax, reason.MaxApplications, reason.UserLimit, reason.GroupLimit, reason.UserShare:
		used := c.addHolders(&block, apps, why.Resource, quotaUsage(&why, tree))
		block.LimitOrigin = originOf(&why, tree)
		why = refreshed(why, used, tree)
	case reason.DriverShare:
		var drivers []inspect.Pod
		drivers, err = c.Views.DriversIn(c.Context(), why.Queue)
		why = refreshed(why, c.addPodHolders(&block, apps, why.Resource, drivers), tree)
	case reason.NoRoom:
		// In a gang the reason may be about members of another size.
		if slices.Equal(why.Request, w.example.Request) {
			miss, err = c.Views.NearestMiss(c.Context(), w.example, why.Members > 1)
		}
	}
	if err == nil && miss != nil {
		block.NearestMiss = c.nearestMiss(miss)
		if miss.Lacks != nil && miss.Cause == "" && !miss.TooSmall {
			var pods []inspect.Pod
			pods, err = c.Views.PodsOn(c.Context(), miss.Node)
			c.addPodHolders(&block, apps, miss.Lacks[0].Name, pods)
		}
	}
	block.Reason = *reasonOf(&why)
	block.Remedy = remedy(&why, miss)
	block.Reason.Message = why.WithOrigin(block.LimitOrigin)
	return block, err
}

// refreshed brings a reason's figures up to date, if they still block the pod. A pod
// is not told each change of usage, nor of a max that follows the cluster's size.
func refreshed(told reason.Reason, used int64, tree *view.Tree) reason.Reason {
	why := told
	if q := tree.Lookup(why.Queue); q != nil && why.Kind == reason.QueueMax && why.LimitGrows {
		most, _ := q.Pools[max(slices.Index(tree.Pools, why.Pool), 0)].Max.Get(why.Resource)
		why.Limit = cmp.Or(most, why.Limit)
	}
	why.Used = used
	// One pod may take a user past their share, so a share blocks only once it is reached.
	if used+why.Ahead+why.Need <= why.Limit || why.Kind == reason.UserShare && used < why.Limit {
		return told
	}
	return why
}

// quotaUsage returns a function that gives how much of a reason's quota an application uses.
func quotaUsage(why *reason.Reason, tree *view.Tree) func(*view.Application) int64 {
	pool := slices.Index(tree.Pools, why.Pool)
	return func(app *view.Application) int64 {
		ofUser := why.Kind == reason.UserLimit || why.Kind == reason.UserShare
		if !view.Within(app.Queue, why.Queue) || ofUser && app.User != why.Subject || why.Kind == reason.GroupLimit && app.Group != why.Subject {
			return 0
		}
		if why.Resource == reason.Applications && app.Counted {
			return 1
		}
		used := app.Used
		if pool >= 0 && pool < len(app.UsedIn) {
			used = app.UsedIn[pool]
		}
		amount, _ := used.Get(why.Resource)
		return amount
	}
}

// addHolders lists the applications that use most of a resource, and returns what all use.
func (c *call) addHolders(block *v1.Block, apps *view.Applications, resource string, usage func(*view.Application) int64) (total int64) {
	for _, app := range apps.All {
		amount := usage(app)
		total += amount
		if amount <= 0 || !c.Sees(app.Namespace) {
			continue
		}
		at := len(block.Holders)
		for at > 0 && block.Holders[at-1].Amount < amount {
			at--
		}
		if at < mostHolders {
			holder := v1.Holder{Namespace: app.Namespace, Application: app.ID, Queue: app.Queue, User: app.User, Amount: amount}
			block.Holders = slices.Insert(block.Holders[:min(len(block.Holders), mostHolders-1)], at, holder)
		}
	}
	block.Resource = resource
	block.HeldByOthers = total
	for _, holder := range block.Holders {
		block.HeldByOthers -= holder.Amount
	}
	return total
}

// addPodHolders is addHolders for those of some pods that have room, which may be in no application.
func (c *call) addPodHolders(block *v1.Block, apps *view.Applications, resource string, pods []inspect.Pod) (total int64) {
	amounts := map[[2]string]int64{}
	for _, p := range pods {
		if amount, _ := p.Spec.Request.Get(resource); p.State.Placed() {
			amounts[[2]string{p.Spec.Namespace, p.Application}] += amount
			total += amount
		}
	}
	inApplications := c.addHolders(block, apps, resource, func(app *view.Application) int64 {
		if !app.Finished.IsZero() {
			return 0
		}
		return amounts[[2]string{app.Namespace, app.ID}]
	})
	block.HeldByOthers += total - inApplications
	return total
}

func (c *call) nearestMiss(miss *view.Miss) *v1.NearestMiss {
	answer := &v1.NearestMiss{Lacks: resources(miss.Lacks), Cause: miss.Cause, Message: "The nearest node"}
	if c.SeesNodes() {
		answer.Node = miss.Node
		answer.Message = "The nearest node, " + miss.Node + ","
	}
	switch {
	case miss.Cause != "" || miss.Lacks != nil:
	case miss.Reserved:
		answer.Cause = "its room is reserved for earlier work"
	default:
		answer.Cause = "other pods, volumes, devices or the max of its pool stand in the way"
	}
	switch {
	case miss.TooSmall:
		answer.Message += " is too small, and lacks " + miss.Lacks.String()
	case miss.Lacks != nil:
		answer.Message += " lacks " + miss.Lacks.String()
	default:
		answer.Message += " has room"
	}
	if answer.Cause != "" {
		answer.Message += ", and is ruled out: " + answer.Cause
	}
	answer.Message += "."
	return answer
}
