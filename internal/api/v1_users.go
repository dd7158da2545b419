package api

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/allot-scheduler/allot/internal/api/route"
	v1 "github.com/allot-scheduler/allot/internal/api/v1"
	"github.com/allot-scheduler/allot/internal/core/inspect"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/reason"
	"github.com/allot-scheduler/allot/internal/view"
)

// mostIdleLimits is how many limits a user is shown in queues where they have no work.
const mostIdleLimits = 20

// users describes those that one caller may see. A user's own usage counts only
// the applications that the caller may see. What counts against a limit is the whole.
type users struct {
	*call
	pool                  int
	seen, byUser, byGroup map[string][]*view.Application
	limited               []*inspect.Queue
	ofGroup               map[string]map[*inspect.Queue]*view.Share
}

func (c *call) users() (*users, error) {
	pool, poolErr := c.chosenPool()
	visible, err := c.VisibleApplications()
	all := c.Moment.Applications
	u := &users{
		call: c, pool: pool, seen: visible.ByUser(), byUser: all.ByUser(), byGroup: all.ByGroup(),
		limited: keep(c.Moment.Tree.Queues, func(q *inspect.Queue) bool { return len(q.Spec.Limits) > 0 }),
		ofGroup: map[string]map[*inspect.Queue]*view.Share{},
	}
	return u, cmp.Or(poolErr, err)
}

// names returns the users with work in the pool. Over all pools it adds those who only have a limit: the
// caller, and for one who may read the configuration, all whom that names.
func (u *users) names() []string {
	names := keep(slices.Collect(maps.Keys(u.seen)), func(name string) bool {
		return slices.ContainsFunc(u.seen[name], func(app *view.Application) bool { return app.IsIn(u.pool) })
	})
	if u.pool == view.AllPools && u.UserName != "" && len(u.limitsOf(u.UserName)) > 0 {
		names = append(names, u.UserName)
	}
	for at := 0; u.pool == view.AllPools && at < len(u.limited) && u.SeesConfig(); at++ {
		for _, limit := range u.limited[at].Spec.Limits {
			names = append(names, keep(limit.Users, func(name string) bool { return name != queue.Wildcard })...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (u *users) describe(name string) v1.User {
	apps := keep(u.seen[name], func(app *view.Application) bool { return app.IsIn(u.pool) })
	limits := slices.Concat(u.limitsOf(name), u.sharesOf(name))
	slices.SortStableFunc(limits, func(a, b v1.Limit) int { return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Group, b.Group)) })
	return v1.User{Name: name, Applications: len(apps), Usage: usageOf(view.FiguresOf(apps, u.pool)), Limits: append([]v1.Limit{}, limits...)}
}

// limitsOf returns the limits that bind a user's work, and those that would in the other queues that they may submit to.
// In those others, whatever counts against a limit may be hidden work. So only the user, and one who sees all work, are shown a limit that is in use.
func (u *users) limitsOf(name string) (limits []v1.Limit) {
	tree := u.Moment.Tree
	applicant := u.applicant(name)
	own := tree.Shares(u.byUser[name])
	working := tree.Shares(u.seen[name])
	seesUse := name == u.UserName || u.SeesAll()
	idle := 0
	for _, q := range u.limited {
		if working[q] == nil && (idle >= mostIdleLimits || !admits(q, applicant)) {
			continue
		}
		before := len(limits)
		add := func(group string, limit *queue.Limit, share *view.Share) {
			if working[q] != nil || seesUse || share == nil {
				limits = append(limits, limitOf(q, group, limit, share))
			}
		}
		if limit := q.UserLimit(name); limit != nil {
			add("", limit, own[q])
		}
		for _, group := range groupsUnder(q, u.seen[name], applicant) {
			if u.ofGroup[group] == nil {
				u.ofGroup[group] = tree.Shares(u.byGroup[group])
			}
			add(group, q.GroupLimit(group), u.ofGroup[group][q])
		}
		if working[q] == nil {
			idle += len(limits) - before
		}
	}
	return limits
}

// applicant is a user with all the groups that are known of them.
func (u *users) applicant(name string) *queue.Applicant {
	groups := map[string]bool{}
	note := func(some []string) {
		for _, group := range some {
			groups[group] = true
		}
	}
	for _, app := range u.seen[name] {
		note(app.Groups)
	}
	if name == u.UserName {
		note(u.Groups())
	}
	return &queue.Applicant{User: name, Groups: slices.Sorted(maps.Keys(groups))}
}

// admits reports whether an applicant may submit to a queue, or to any below it.
func admits(q *inspect.Queue, applicant *queue.Applicant) bool {
	for above := q.Parent; above != nil; above = above.Parent {
		if above.Spec.Admits(applicant) {
			return true
		}
	}
	return admitsBelow(q, applicant)
}

func admitsBelow(q *inspect.Queue, applicant *queue.Applicant) bool {
	return q.Spec.Admits(applicant) || slices.ContainsFunc(q.Children, func(child *inspect.Queue) bool { return admitsBelow(child, applicant) })
}

// groupsUnder returns the groups whose limits in a queue count some applications.
// If none of those is below the queue, it returns the group that the queue would choose.
func groupsUnder(q *inspect.Queue, apps []*view.Application, applicant *queue.Applicant) (groups []string) {
	apps = keep(apps, func(app *view.Application) bool { return view.Within(app.Queue, q.Path) })
	for _, app := range apps {
		if q.GroupLimit(app.Group) != nil && !slices.Contains(groups, app.Group) {
			groups = append(groups, app.Group)
		}
	}
	if len(apps) > 0 {
		return groups
	}
	for _, limit := range q.Spec.Limits {
		if at := slices.IndexFunc(limit.Groups, func(group string) bool { return slices.Contains(applicant.Groups, group) }); at >= 0 {
			return limit.Groups[at : at+1]
		}
	}
	if q.GroupLimit(queue.Wildcard) != nil {
		return []string{queue.Wildcard}
	}
	return nil
}

func limitOf(q *inspect.Queue, group string, limit *queue.Limit, share *view.Share) v1.Limit {
	answer := v1.Limit{Queue: q.Path, Group: group, Used: v1.Resources{}, Max: resources(limit.MaxResources), MaxApplications: limit.MaxApplications}
	if share != nil {
		answer.Used = v1.Resources(share.Used)
		answer.RunningApplications = int64(len(share.Running))
	}
	return answer
}

// sharesOf returns a user's share of each leaf in which that stops their pods. A share depends on the pod that asks, so no other has a figure.
func (u *users) sharesOf(name string) (shares []v1.Limit) {
	for _, app := range u.seen[name] {
		for _, w := range app.Waiters {
			why := w.Reason
			if why == nil || why.Kind != reason.UserShare || w.Outdated || slices.ContainsFunc(shares, func(l v1.Limit) bool { return l.Queue == why.Queue }) {
				continue
			}
			shares = append(shares, v1.Limit{Queue: why.Queue, Share: true, Used: v1.Resources{why.Resource: why.Used}, Max: v1.Resources{why.Resource: why.Limit}})
		}
	}
	return shares
}

func (c *call) listUsers() (any, error) {
	u, err := c.users()
	if err != nil {
		return nil, err
	}
	var list v1.UserList
	found := c.searcher()
	list.Paging, list.Items, err = page(c, keep(u.names(), func(name string) bool { return found(name) }), u.describe)
	return list, err
}

func (c *call) getUser() (any, error) {
	u, err := c.users()
	if err != nil {
		return nil, err
	}
	if name := c.PathValue("name"); slices.Contains(u.names(), name) {
		return u.describe(name), nil
	}
	return nil, route.Fail(http.StatusNotFound, "user %.200q has no application that you may see", c.PathValue("name"))
}
