package config

import (
	"maps"
	"slices"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

var limitKeys = []string{"limit", "users", "groups", "maxresources", "maxapplications", "budget"}

// principal is whom a limit is about: a user, a group, or the wildcard of either.
type principal struct {
	kind *subject
	name string
}

func (who principal) String() string { return who.kind.word + " " + who.name }

// limit is one entry of a queue's limits as written.
type limit struct {
	queue.Limit
	line         int
	principals   []principal
	resources    []share
	written      field // maxresources
	applications count
}

// limits are the entries of one queue.
type limits struct {
	list        []*limit
	byPrincipal map[principal]*limit
}

// of returns the entry that governs a principal here, if any, and whom it names.
func (ls limits) of(who principal) (*limit, principal) {
	if ls.byPrincipal[who] == nil {
		who.name = queue.Wildcard
	}
	return ls.byPrincipal[who], who
}

func (q *draft) setLimits(ls limits) {
	q.limits = ls
	for _, l := range ls.list {
		q.spec.Limits = append(q.spec.Limits, l.Limit)
	}
}

func (r reader) limits(f field) limits {
	items := r.objects(f)
	if len(items) == 0 {
		return limits{}
	}
	ls := limits{byPrincipal: map[principal]*limit{}}
	namedGroup := false
	for _, item := range items {
		keys := r.object(item, limitKeys)
		l := &limit{line: item.line}
		l.Description = r.text(keys.get("limit"))
		before := r.errors.count
		l.Users = r.principals(keys.get("users"), users, l, ls)
		l.Groups = r.principals(keys.get("groups"), groups, l, ls)
		if len(l.Users)+len(l.Groups) == 0 && r.errors.count == before {
			r.errorf(l.line, "the limit names neither users nor groups")
		}
		if len(l.Groups) > 0 && l.Groups[0] == queue.Wildcard && !namedGroup {
			r.errorf(keys.get("groups").line, "group * needs a named group before it on this queue; to cap everyone together, use the queue's own max")
		}
		namedGroup = namedGroup || len(l.Groups) > 0
		r.allowance(keys, l)
		ls.list = append(ls.list, l)
	}
	return ls
}

// principals reads the users or the groups of a limit, and enters them in the index.
func (r reader) principals(f field, kind *subject, l *limit, ls limits) []string {
	var names []string
	for _, item := range r.texts(f) {
		who := principal{kind, item.node.Value}
		names = append(names, who.name)
		if first := ls.byPrincipal[who]; first != nil {
			r.errorf(item.line, "%s is listed twice in this queue's limits, first in the limit on line %d", who, first.line)
			continue
		}
		if who.name != queue.Wildcard && !kind.pattern.MatchString(who.name) {
			r.errorf(item.line, "the limit's %s %s is not valid: %s", kind.word, text.Quote(who.name), kind.form)
		} else if wildcard := ls.byPrincipal[principal{kind, queue.Wildcard}]; wildcard != nil {
			r.errorf(item.line, "%s follows %s * (line %d); the wildcard must come last", who, kind.word, wildcard.line)
		}
		ls.byPrincipal[who] = l
		l.principals = append(l.principals, who)
	}
	return names
}

// allowance reads what a limit allows.
func (r reader) allowance(keys fields, l *limit) {
	resources := keys.get("maxresources")
	before := r.errors.count
	l.resources = r.quantities(resources)
	l.applications = r.applications(keys.get("maxapplications"))
	l.Budget = r.budget(keys.get("budget"))
	l.MaxResources = listOf(l.resources)
	l.MaxApplications = l.applications.value
	switch {
	case r.errors.count > before:
	case len(l.resources) == 0 && l.MaxApplications == 0 && l.Budget == nil:
		r.errorf(l.line, "the limit limits nothing: give it maxresources, or maxapplications above 0")
	case allZero(l.resources) && slices.ContainsFunc(l.resources, share.stopsPods):
		r.errorf(resources.line, "maxresources of only zeros would stop every pod; give a value above 0, or keep people out with an ACL")
	default:
		r.warnOfZeroBound(resources.key, l.resources)
	}
	l.written = resources
}

// spelling returns the text of each quantity.
func (l *limit) spelling() map[string]string {
	texts := map[string]string{}
	for _, entry := range quietReader().entries(l.written) {
		texts[entry.key] = entry.node.Value
	}
	return texts
}

// partitionLimits gives root the limits of the partition.
func (r reader) partitionLimits(root *draft, f field) {
	ls := r.limits(f)
	switch {
	case len(ls.list) == 0:
	case len(root.limits.list) == 0:
		root.setLimits(ls)
	case !slices.EqualFunc(ls.list, root.limits.list, sameAsWritten):
		r.errorf(root.limits.list[0].line, "the limits of root differ from those of the partition (line %d); keep one list, or write both alike", f.line)
	}
}

func sameAsWritten(a, b *limit) bool {
	return a.Description == b.Description && a.MaxApplications == b.MaxApplications && sameBudget(a.Budget, b.Budget) &&
		slices.Equal(a.Users, b.Users) && slices.Equal(a.Groups, b.Groups) && maps.Equal(a.spelling(), b.spelling())
}
