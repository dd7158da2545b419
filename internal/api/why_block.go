package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/ledger"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

const mostHolders = 10

// block says what lies behind a reason.
func (c *call) block(w waiters, tree *view.Tree, apps *view.Applications) (block v1.Block, err error) {
	why := *w.why
	block = v1.Block{Pods: w.pods, Example: c.name(view.NameOf(w.example)), Holders: []v1.Holder{}}
	if w.example.StandIn {
		block.Example = nil
	}
	around := circumstances{tree: tree}
	switch why.Kind {
	case reason.QueueMax, reason.MaxApplications, reason.UserLimit, reason.GroupLimit, reason.UserShare:
		used := c.addHolders(&block, apps, why.Resource, quotaUsage(&why, tree))
		block.LimitOrigin = originOf(&why, tree)
		why = refreshed(why, used, tree)
	case reason.NotLent, reason.Unevictable, reason.ResourceQuota:
		around.held = c.addHolders(&block, apps, why.Resource, quotaUsage(&why, tree))
		why, err = c.Views.Refreshed(c.Context(), w.example, w.why)
	case reason.DriverShare:
		var drivers []inspect.Pod
		drivers, err = c.Views.DriversIn(c.Context(), why.Queue)
		why = refreshed(why, c.addPodHolders(&block, apps, why.Resource, drivers), tree)
	case reason.OverBudget:
		why.Balance, err = c.currentBalance(why.Balance)
	case reason.NoRoom:
		// In a gang the reason may be about members of another size.
		if slices.Equal(why.Request, w.example.Request) {
			around.miss, err = c.addNearestMiss(&block, apps, w)
		}
	}
	if err != nil {
		return block, err
	}
	block.Reason = *reasonOf(&why)
	block.Remedy = remedy(&why, around)
	block.Reason.Message = why.WithOrigin(block.LimitOrigin)
	block.Obstacle, err = c.obstacle(w)
	return block, err
}

// contested are the kinds of reason in which a pod lacks room, or a quota that it shares with others.
var contested = []reason.Kind{reason.NoRoom, reason.RoomReserved, reason.QueueMax, reason.GroupLimit, reason.NotLent}

// obstacle says why preemption does not help the example of some waiters, or returns nil.
// It names queues and their totals, which every caller may see, and never a victim or a node.
func (c *call) obstacle(w waiters) (*v1.Obstacle, error) {
	if !slices.Contains(contested, w.why.Kind) || w.why.Resource == reason.Applications {
		return nil, nil
	}
	o, err := c.Views.Obstacle(c.Context(), w.example)
	if o == nil {
		return nil, err
	}
	answer := &v1.Obstacle{Kind: string(o.Kind), Message: o.String(), Queue: o.Queue, Until: o.Until}
	if o.Kind == reason.AboveGuarantee {
		shown := func(value int64) float64 { return resource.Shown(o.Resource, value) }
		answer.Arithmetic = &v1.Arithmetic{Resource: o.Resource, Need: shown(o.Need), Used: shown(o.Used), Limit: shown(o.Guarantee)}
	}
	return answer, err
}

// addNearestMiss adds the nearest node, and who holds what it lacks. It may return nil.
func (c *call) addNearestMiss(block *v1.Block, apps *view.Applications, w waiters) (*view.Miss, error) {
	miss, err := c.Views.NearestMiss(c.Context(), w.example, w.why.Members > 1)
	if err != nil || miss == nil {
		return nil, err
	}
	block.NearestMiss = c.nearestMiss(miss)
	if !lacksOnlyRoom(miss) {
		return miss, nil
	}
	pods, err := c.Views.PodsOn(c.Context(), miss.Node)
	c.addPodHolders(block, apps, miss.Lacks[0].Name, keep(pods, func(p inspect.Pod) bool { return !p.Nominated() }))
	return miss, err
}

func lacksOnlyRoom(miss *view.Miss) bool {
	return miss.Lacks != nil && miss.Cause == "" && !miss.TooSmall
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
		if !fills(app, why) {
			return 0
		}
		if why.Resource == reason.Applications && app.Counted {
			return 1
		}
		used := app.Used
		byPool := app.UsedIn
		if why.Kind == reason.Unevictable {
			used = app.Unevictable
			byPool = app.UnevictableIn
		}
		if pool >= 0 && pool < len(byPool) {
			used = byPool[pool]
		}
		amount, _ := used.Get(why.Resource)
		return amount
	}
}

// fills reports whether what an application uses is in the way of a pod with a reason.
func fills(app *view.Application, why *reason.Reason) bool {
	inQueue := view.Within(app.Queue, why.Queue)
	switch why.Kind {
	case reason.UserLimit, reason.UserShare:
		return inQueue && app.User == why.Subject
	case reason.GroupLimit:
		return inQueue && app.Group == why.Subject
	case reason.NotLent: // What the queue that does not lend frees is kept for it.
		return !inQueue && view.Within(app.Queue, why.Subject)
	case reason.ResourceQuota:
		return app.Namespace == why.Subject
	}
	return inQueue
}

// addHolders lists the applications that use most of a resource, and returns what all use.
func (c *call) addHolders(block *v1.Block, apps *view.Applications, name string, usage func(*view.Application) int64) (total int64) {
	for _, app := range apps.All {
		amount := usage(app)
		total += amount
		if amount <= 0 || !c.Sees(app.Namespace) {
			continue
		}
		shown := resource.Shown(name, amount)
		at := len(block.Holders)
		for at > 0 && block.Holders[at-1].Amount < shown {
			at--
		}
		if at < mostHolders {
			holder := v1.Holder{Namespace: app.Namespace, Application: app.ID, Queue: app.Queue, User: app.User, Amount: shown}
			block.Holders = slices.Insert(block.Holders[:min(len(block.Holders), mostHolders-1)], at, holder)
		}
	}
	others := total
	for _, holder := range block.Holders {
		others -= resource.FromShown(name, holder.Amount)
	}
	block.Resource = name
	block.HeldByOthers = resource.Shown(name, others)
	return total
}

// addPodHolders is addHolders for those of some pods that have room, which may be in no application.
func (c *call) addPodHolders(block *v1.Block, apps *view.Applications, name string, pods []inspect.Pod) (total int64) {
	amounts := map[[2]string]int64{}
	for _, p := range pods {
		if amount, _ := p.Spec.Request.Get(name); p.State.Placed() {
			amounts[[2]string{p.Spec.Namespace, p.Application}] += amount
			total += amount
		}
	}
	inApplications := c.addHolders(block, apps, name, func(app *view.Application) int64 {
		if !app.Finished.IsZero() {
			return 0
		}
		return amounts[[2]string{app.Namespace, app.ID}]
	})
	block.HeldByOthers = resource.Shown(name, resource.FromShown(name, block.HeldByOthers)+total-inApplications)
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
	if lacksOnlyRoom(miss) && miss.Nominees != nil {
		c.addNominees(answer, miss.Nominees)
	}
	return answer
}

// addNominees says for whom the nearest node's room is kept. It names only the pods that the caller may see.
func (c *call) addNominees(answer *v1.NearestMiss, nominees []*ledger.PodSpec) {
	whom := "a pod that another scheduler has nominated"
	if len(nominees) > 1 {
		whom = fmt.Sprintf("%d pods that other schedulers have nominated", len(nominees))
	}
	var names []string
	for _, nominee := range nominees {
		if name := c.name(view.NameOf(nominee)); name != nil && len(names) < mostHolders {
			answer.KeptFor = append(answer.KeptFor, *name)
			names = append(names, name.Namespace+"/"+name.Name)
		}
	}
	if names != nil {
		whom += ": " + strings.Join(names, ", ")
	}
	answer.Message += " Room there is kept for " + whom + "."
}
