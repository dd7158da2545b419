package yarn

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

var ruleKinds = map[string]queue.RuleKind{
	userVariable: queue.User, primaryVariable: queue.PrimaryGroup, secondaryVariable: queue.SecondaryGroup,
	applicationVariable: queue.Application, specifiedVariable: queue.Provided,
}

// placement returns the placement rules: the mappings, and before or after
// them the queue that the pod asks for.
func (c *converter) placement() *yaml.Node {
	c.noteLine(0, "a pod names its queue by the full path, unless it is a child of root. If that queue is missing or "+
		"does not admit the user, the next rule and at last root.default are tried, where YARN rejects the application")
	mappings := c.mappings()
	if len(mappings) > MaxMappings {
		c.refuse(mappings[MaxMappings].from, "there are more mappings than the limit of %d", MaxMappings)
		mappings = nil
	}
	override, s := c.flag(global, "queue-mappings-override.enable")
	out := sequence()
	if !override {
		out.Content = append(out.Content, c.provided(true))
		if len(mappings) > 0 && c.byPath[defaultPath] != nil {
			c.note(mappings[0].from, "approximated: a pod that asks for the queue default gets it, where YARN applies the mappings")
		}
	}
	var last *queueMapping // the one that leaves nobody for later rules
	for i := range mappings {
		m := &mappings[i]
		if last != nil {
			c.note(m.from, "dropped: %s is never reached, since %s places or rejects everyone", m.title, last.title)
			continue
		}
		rules, final := c.rules(m)
		out.Content = append(out.Content, rules...)
		if final && m.field == "" {
			last = m
		}
	}
	if override && last == nil {
		out.Content = append(out.Content, c.provided(true))
	} else if override {
		c.note(s, "the queue that a pod asks for counts only where a rule says so, since %s applies to everyone", last.title)
	}
	return out
}

// provided returns the rule for the queue that a pod asks for. With create,
// allot would make a queue below any parent, so it is set only if YARN would too.
func (c *converter) provided(create bool) *yaml.Node {
	some, all := creators(c.parents, createsLeaves)
	if create && some && !all {
		c.noteLine(0, "a pod cannot create a queue by asking for it: create: true on the provided rule would allow that below every parent")
	}
	if create && all {
		c.noteLine(0, "a pod may create a queue by asking for it, at any depth")
	}
	return link(queue.Provided, "", create && all, nil)
}

// creators reports whether some, and whether all, of the parents can create a kind of queue.
func creators(parents []*draft, need creation) (some, all bool) {
	return slices.ContainsFunc(parents, func(q *draft) bool { return q.creates >= need }),
		!slices.ContainsFunc(parents, func(q *draft) bool { return q.creates < need })
}

// rules converts a mapping. It is final if it leaves nothing that it matches to later mappings.
func (c *converter) rules(m *queueMapping) (rules []*yaml.Node, final bool) {
	fallback := reject
	certain := false
	if m.target != "" {
		fallback = m.fallback
		rules, certain = c.routes(m, m.target)
	}
	if !certain && fallback == placeDefault {
		var more []*yaml.Node
		more, certain = c.routes(m, defaultVariable)
		rules = append(rules, more...)
	}
	if !certain && fallback != skip {
		rules = append(rules, link(queue.Reject, "", false, nil))
		certain = true
	}
	for _, rule := range rules {
		put(rule, "filter", c.filter(m))
	}
	return rules, certain
}

// routes returns the rules that lead to a target. It is certain if the target
// always exists or is created, so that only an ACL can refuse it.
func (c *converter) routes(m *queueMapping, target string) (rules []*yaml.Node, certain bool) {
	if target == specifiedVariable {
		return []*yaml.Node{c.provided(m.create)}, false
	}
	parts := strings.SplitN(strings.Replace(target, defaultVariable, m.defaultQueue, 1), ".", queue.MaxDepth)
	for _, part := range parts {
		// Below a parent, allot's provided rule would still follow a full path.
		if part == specifiedVariable || ruleKinds[part] == "" && !queue.ValidName.MatchString(part) {
			c.note(m.from, "approximated: %s places nothing, since a rule cannot have %s in a path", m.title, text.Quote(part))
			return nil, false
		}
	}
	search := ruleKinds[parts[0]] != ""
	starts, parts := c.starts(parts)
	for _, start := range starts {
		if rule, always := c.route(m, start, parts, search); rule != nil {
			rules = append(rules, rule)
			certain = always
		}
	}
	switch {
	case len(rules) == 0 && (target != defaultVariable || m.target == defaultVariable):
		c.note(m.from, "approximated: %s places nothing, since %s is no single leaf that exists or may be created", m.title, text.Quote(target))
	case len(rules) > 1:
		c.note(m.from, "approximated: %s tries the name below each parent in turn, where YARN refuses a name that two queues have", m.title)
	}
	return rules, certain
}

// starts returns the queues that a path may start from, and the path below
// them. In YARN the first name may be that of a queue anywhere in the tree.
func (c *converter) starts(parts []string) ([]*draft, []string) {
	named := c.byName[strings.ToLower(parts[0])]
	switch {
	case parts[0] == rootName:
		return []*draft{c.root}, parts[1:]
	case ruleKinds[parts[0]] != "" && c.spend(len(c.parents)):
		return c.parents, parts
	case len(named) == 1:
		return named, parts[1:]
	}
	return nil, nil
}

// route returns the chain of rules for a path below a queue, or nil if it can
// lead to no leaf. A link creates its queue only where YARN would, which is
// never while it searches the tree for the path's first name.
func (c *converter) route(m *queueMapping, start *draft, parts []string, search bool) (rule *yaml.Node, certain bool) {
	for len(parts) > 0 {
		child := c.byPath[strings.ToLower(start.path+"."+parts[0])]
		if child == nil {
			break
		}
		start = child
		parts = parts[1:]
	}
	if start.leaf() != (len(parts) == 0) || !c.spend(1+len(parts)) {
		return nil, false
	}
	if start != c.root {
		rule = link(queue.Fixed, start.path, false, nil)
	}
	parents := []*draft{start} // those of the file that the next name may be below
	certain = true
	for i, part := range parts {
		need := createsAll
		kind := ruleKinds[part]
		value := ""
		if i == len(parts)-1 {
			need = createsLeaves
		}
		if kind == "" {
			kind = queue.Fixed
			value = part
		}
		some, all := creators(parents, need)
		wanted := m.create && kind != queue.SecondaryGroup && (i > 0 || !search)
		create := wanted && all
		if wanted && some && !all {
			c.note(m.from, "approximated: %s creates no queue, since only some of the parents that it leads to allow that", m.title)
		}
		parents = matching(parents, value, need == createsLeaves)
		if len(parents) == 0 && !create {
			return nil, false
		}
		c.noteKind(m, kind)
		rule = link(kind, value, create, rule)
		certain = certain && create
	}
	return rule, certain
}

// matching returns the leaves, or else the parents, among the children of some
// queues: those with a name, or all if it is empty.
func matching(parents []*draft, name string, leaves bool) []*draft {
	var out []*draft
	for _, parent := range parents {
		for _, child := range parent.children {
			if child.leaf() == leaves && (name == "" || strings.EqualFold(child.name, name)) {
				out = append(out, child)
			}
		}
	}
	return out
}

func (c *converter) noteKind(m *queueMapping, kind queue.RuleKind) {
	c.usesGroups = c.usesGroups || kind == queue.PrimaryGroup || kind == queue.SecondaryGroup
	if kind == queue.Application {
		c.note(m.from, "approximated: %s reads an application's ID, where YARN reads its name", m.title)
	}
}

func link(kind queue.RuleKind, value string, create bool, parent *yaml.Node) *yaml.Node {
	rule := mapping()
	put(rule, "name", plain(string(kind)))
	if value != "" {
		put(rule, "value", scalar(value))
	}
	if create {
		put(rule, "create", plain("true"))
	}
	if parent != nil {
		put(rule, "parent", flow(parent))
	}
	return rule
}

// filter matches exactly one name. One that allot would refuse, or take for an
// expression, is written as an anchored expression.
func (c *converter) filter(m *queueMapping) *yaml.Node {
	out := flow(mapping())
	literal := config.ValidUser(m.name) && !strings.HasSuffix(m.name, "$")
	switch m.field {
	case "":
		return out
	case byGroup:
		literal = config.ValidGroup(m.name)
		c.usesGroups = true
	case byApplication:
		c.noteKind(m, queue.Application)
	}
	name := m.name
	if !literal {
		name = "^" + regexp.QuoteMeta(name) + "$"
	}
	put(out, m.field, sequence(scalar(name)))
	return out
}
