package yunikorn

import (
	"cmp"
	"maps"

	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/view"
)

// Queue is a queue, perhaps with its subtree.
type Queue struct {
	Name                 string            `json:"queuename"`
	Parent               string            `json:"parent,omitempty"`
	Partition            string            `json:"partition"`
	Status               string            `json:"status,omitempty"`
	Max                  Resources         `json:"maxResource,omitempty"`
	Guaranteed           Resources         `json:"guaranteedResource,omitempty"`
	Allocated            Resources         `json:"allocatedResource,omitempty"`
	Pending              Resources         `json:"pendingResource,omitempty"`
	Preempting           Resources         `json:"preemptingResource,omitempty"`
	Headroom             Resources         `json:"headroom,omitempty"`
	AbsUsedCapacity      Resources         `json:"absUsedCapacity,omitempty"`
	IsLeaf               bool              `json:"isLeaf"`
	IsManaged            bool              `json:"isManaged"`
	Properties           map[string]string `json:"properties,omitempty"`
	Template             *Template         `json:"template,omitempty"`
	Children             []Queue           `json:"children,omitempty"`
	ChildNames           []string          `json:"childNames,omitempty"`
	MaxRunningApps       int64             `json:"maxRunningApps,omitempty"`
	RunningApps          int64             `json:"runningApps,omitempty"`
	CurrentPriority      int32             `json:"currentPriority"`
	PriorityOffset       int32             `json:"priorityOffset,omitempty"`
	SortingPolicy        string            `json:"sortingPolicy,omitempty"`
	PrioritySorting      bool              `json:"prioritySorting"`
	IsPriorityFence      bool              `json:"isPriorityFence"`
	PreemptionEnabled    bool              `json:"preemptionEnabled"`
	IsPreemptionFence    bool              `json:"isPreemptionFence"`
	PreemptionDelay      string            `json:"preemptionDelay,omitempty"`
	QuotaPreemptionDelay string            `json:"quotaPreemptionDelay,omitempty"`
}

// Template is what the leaves that rules create are given. It has only absolute amounts.
type Template struct {
	MaxApplications int64             `json:"maxApplications,omitempty"`
	Max             Resources         `json:"maxResource,omitempty"`
	Guaranteed      Resources         `json:"guaranteedResource,omitempty"`
	Properties      map[string]string `json:"properties,omitempty"`
}

func absolute(c queue.Capacity) Resources {
	amounts := Resources{}
	for name, share := range c.ByName {
		if share.Form == queue.Absolute {
			amounts[name] = resource.RoundedUp(name, share.Amount)
		}
	}
	return amounts
}

// own returns amounts as they are configured, and what percentages, weights and the terms of pools come to.
func own(q *inspect.Queue, pick func(queue.PoolTerms) queue.Capacity, effective resource.List) Resources {
	all := []queue.Capacity{pick(queue.PoolTerms{Guaranteed: q.Spec.Guaranteed, Max: q.Spec.Max})}
	amounts := absolute(all[0])
	for _, terms := range q.Spec.Pools {
		all = append(all, pick(terms))
	}
	for _, amount := range effective {
		for i, c := range all {
			if share, named := c.ByName[amount.Name]; c.Every != nil || named && (i > 0 || share.Form != queue.Absolute) {
				amounts[amount.Name] = resource.RoundedUp(amount.Name, amount.Value)
			}
		}
	}
	return amounts
}

// ownMax is a queue's max in the resources that its own terms name. Root's is the cluster.
func ownMax(q *inspect.Queue) Resources {
	if q.Parent == nil {
		return resources(q.Max)
	}
	return own(q, func(t queue.PoolTerms) queue.Capacity { return t.Max }, q.Max)
}

// ownGuarantee is a queue's guarantee in the resources that its own terms name.
func ownGuarantee(q *inspect.Queue) Resources {
	return own(q, func(t queue.PoolTerms) queue.Capacity { return t.Guaranteed }, q.Guarantee)
}

func headroom(q *inspect.Queue) Resources {
	room := Resources{}
	for ; q != nil; q = q.Parent {
		for name, most := range ownMax(q) {
			amount, _ := q.Used.Get(name)
			used := resource.RoundedUp(name, amount)
			if left, ok := room[name]; !ok || most-used < left {
				room[name] = most - used
			}
		}
	}
	return room
}

// queueOf converts a queue.
func queueOf(q *inspect.Queue, subtree bool) Queue {
	s := &q.Spec.Settings
	answer := Queue{
		Name: q.Path, Status: "Active", Max: ownMax(q), Guaranteed: ownGuarantee(q), Headroom: headroom(q),
		Allocated: resources(q.Used), Pending: resources(q.Pending), Preempting: resources(q.Leaving),
		IsLeaf: q.Leaf(), IsManaged: q.Origin != queue.Dynamic, Properties: q.Spec.Properties,
		MaxRunningApps: q.Spec.MaxApplications, RunningApps: q.Started, CurrentPriority: q.Priority, PriorityOffset: s.PriorityOffset,
		SortingPolicy: "fair", PrioritySorting: !s.IgnorePriority, IsPriorityFence: s.PriorityFence,
		PreemptionEnabled: !s.Protected, IsPreemptionFence: s.PreemptionFence,
		PreemptionDelay: cmp.Or(s.PreemptionDelay, queue.DefaultPreemptionDelay).String(), QuotaPreemptionDelay: s.QuotaDelay.String(),
	}
	answer.AbsUsedCapacity = percentages(answer.Allocated, answer.Max)
	if q.Parent != nil {
		answer.Parent = q.Parent.Path
	}
	if q.Leaf() {
		answer.SortingPolicy = cmp.Or(s.ApplicationOrder, "fifo")
	}
	if s.Stopped {
		answer.Status = "Stopped"
	} else if q.Origin == queue.Draining {
		answer.Status = "Draining"
	}
	if t := q.Spec.Template; t != nil {
		answer.Template = &Template{t.MaxApplications, absolute(t.Max), absolute(t.Guaranteed), t.Properties}
	}
	for _, child := range q.Children {
		answer.ChildNames = append(answer.ChildNames, child.Path)
		if subtree {
			answer.Children = append(answer.Children, queueOf(child, true))
		}
	}
	return answer
}

// Usage is what a user or a group has in a queue's subtree.
type Usage struct {
	QueuePath       string    `json:"queuePath"`
	Used            Resources `json:"resourceUsage,omitempty"`
	Running         []string  `json:"runningApplications,omitempty"`
	Max             Resources `json:"maxResources,omitempty"`
	MaxApplications int64     `json:"maxApplications,omitempty"`
	Children        []*Usage  `json:"children,omitempty"`
}

// UserUsage is what a user has.
type UserUsage struct {
	Name   string            `json:"userName"`
	Groups map[string]string `json:"groups,omitempty"`
	Queues *Usage            `json:"queues,omitempty"`
}

// GroupUsage is what a group has.
type GroupUsage struct {
	Name         string   `json:"groupName"`
	Applications []string `json:"applications,omitempty"`
	Queues       *Usage   `json:"queues,omitempty"`
}

// limitedIn returns the queues whose limits name each user, and each group.
func limitedIn(tree *view.Tree) (users, groups map[string][]*inspect.Queue) {
	users = map[string][]*inspect.Queue{}
	groups = map[string][]*inspect.Queue{}
	for _, q := range tree.Queues {
		for _, limit := range q.Spec.Limits {
			for _, name := range limit.Users {
				users[name] = append(users[name], q)
			}
			for _, name := range limit.Groups {
				groups[name] = append(groups[name], q)
			}
		}
	}
	maps.DeleteFunc(users, func(name string, _ []*inspect.Queue) bool { return name == queue.Wildcard })
	return users, groups
}

// usageOf returns the tree of the queues where some applications are, or that have a limit.
func usageOf(tree *view.Tree, apps []*view.Application, limited []*inspect.Queue, limitOf func(*inspect.Queue) *queue.Limit) *Usage {
	shares := tree.Shares(apps)
	made := map[*inspect.Queue]*Usage{}
	var reach func(*inspect.Queue) *Usage
	reach = func(q *inspect.Queue) *Usage {
		if made[q] != nil || q == nil {
			return made[q]
		}
		u := &Usage{QueuePath: q.Path}
		if share := shares[q]; share != nil {
			u.Used = resources(resource.ListOf(share.Used))
			for _, app := range share.Running {
				u.Running = append(u.Running, app.ID)
			}
		}
		if limit := limitOf(q); limit != nil {
			u.Max = resources(limit.MaxResources)
			u.MaxApplications = limit.MaxApplications
		}
		if parent := reach(q.Parent); parent != nil {
			parent.Children = append(parent.Children, u)
		}
		made[q] = u
		return u
	}
	for _, app := range apps {
		reach(tree.Lookup(app.Queue))
	}
	for _, q := range limited {
		reach(q)
	}
	return reach(tree.Queues[0])
}

// userUsageOf adds up a user's applications.
func userUsageOf(tree *view.Tree, name string, apps []*view.Application, limited []*inspect.Queue) UserUsage {
	usage := UserUsage{name, map[string]string{}, usageOf(tree, apps, limited, func(q *inspect.Queue) *queue.Limit { return q.UserLimit(name) })}
	for _, app := range apps {
		if app.Group != "" {
			usage.Groups[app.ID] = app.Group
		}
	}
	return usage
}

// groupUsageOf adds up a group's applications.
func groupUsageOf(tree *view.Tree, name string, apps []*view.Application, limited []*inspect.Queue) GroupUsage {
	usage := GroupUsage{Name: name, Queues: usageOf(tree, apps, limited, func(q *inspect.Queue) *queue.Limit { return q.GroupLimit(name) })}
	for _, app := range apps {
		usage.Applications = append(usage.Applications, app.ID)
	}
	return usage
}
