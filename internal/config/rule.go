package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/text"
)

// expressionMarks are the characters that mark a regular expression, if a filter's list has only one entry.
const expressionMarks = `^$*+?()[{}|`

var (
	ruleKeys   = []string{"name", "value", "create", "parent", "filter"}
	filterKeys = []string{"type", "users", "groups", "applications"}

	ruleNames = []string{
		string(queue.Provided), string(queue.User), string(queue.Fixed), string(queue.Tag),
		string(queue.PrimaryGroup), string(queue.SecondaryGroup), string(queue.Application), string(queue.Reject),
	}
	filterTypes = []string{"allow", "deny"}
	tagNames    = []string{"namespace", "namespace.parentqueue"}

	// nothing stands for a list whose entries were all ignored. An empty list
	// would let everyone through an allow filter.
	nothing = regexp.MustCompile(`[^\s\S]`)
)

// link is a rule in a chain of parents.
type link struct {
	*queue.Rule
	line int
}

func (r reader) rules(f field, root *draft) []queue.Rule {
	var rules []queue.Rule
	rejectsAll := 0 // the line of the rule that does
	for _, item := range r.objects(f) {
		before := r.errors.count
		chain := r.chain(item)
		if r.errors.count > before {
			continue
		}
		r.checkChain(chain, root)
		rule := chain[0].Rule
		if rejectsAll > 0 {
			r.warnf(item.line, "this rule is never reached: the rule on line %d rejects everyone", rejectsAll)
		} else if rule.Kind == queue.Reject && passesEveryone(rule.Filter) {
			rejectsAll = item.line
		}
		rules = append(rules, *rule)
	}
	if len(rules) == 0 {
		return []queue.Rule{{Kind: queue.Provided}}
	}
	return rules
}

// chain reads a listed rule, then its parent, and so on.
func (r reader) chain(f field) []link {
	var chain []link
	for r.is(f, yaml.MappingNode, "a rule") {
		if len(chain) == queue.MaxDepth {
			r.errorf(f.line, "the chain of parent rules is longer than the limit of %d", queue.MaxDepth)
			break
		}
		keys := r.object(f, ruleKeys)
		rule := r.rule(keys, f.line)
		if rule.Kind == queue.Reject && (len(chain) > 0 || keys.get("parent").given()) {
			r.errorf(f.line, "a reject rule names no queue, so it can neither have a parent nor be one")
		}
		if len(chain) > 0 {
			chain[len(chain)-1].Parent = rule
		}
		chain = append(chain, link{rule, f.line})
		f = keys.get("parent")
	}
	return chain
}

func (r reader) rule(keys fields, line int) *queue.Rule {
	name := r.text(keys.get("name"))
	value := keys.get("value")
	parent := keys.get("parent")
	rule := &queue.Rule{
		Kind:   queue.RuleKind(strings.ToLower(name)),
		Value:  strings.ToLower(r.text(value)),
		Create: r.boolean(keys.get("create"), false),
		Filter: r.filter(keys.get("filter")),
	}
	switch {
	case !slices.Contains(ruleNames, string(rule.Kind)):
		r.errorf(cmp.Or(keys.get("name").line, line), "there is no rule named %s%s", text.Quote(name), suggestOrList(name, ruleNames))
	case rule.Kind == queue.Fixed && rule.Value == "":
		r.errorf(line, "a fixed rule needs a value: the name or path of a queue")
	case rule.Kind == queue.Fixed:
		for part := range strings.SplitSeq(rule.Value, ".") {
			if !queue.ValidName.MatchString(part) {
				r.errorf(value.line, "in the fixed value %s, the queue name %s %s", text.Quote(rule.Value), text.Quote(part), nameFault(part))
			}
		}
		if isFullPath(rule.Value) && parent.given() {
			r.errorf(value.line, "the fixed value %s is a full path, so the rule cannot have a parent (line %d)", text.Quote(rule.Value), parent.line)
		}
	case rule.Kind == queue.Tag && rule.Value == "":
		r.errorf(line, "a tag rule needs a value that names the tag: %s", oneOf(tagNames))
	case rule.Kind == queue.Tag:
		if !slices.Contains(tagNames, rule.Value) {
			r.warnf(value.line, "no application has the tag %s, so this rule places none%s", text.Quote(rule.Value), suggestOrList(rule.Value, tagNames))
		}
	case rule.Value != "":
		r.warnf(value.line, "a %s rule ignores its value", rule.Kind)
		rule.Value = ""
	}
	return rule
}

func isFullPath(value string) bool {
	return value == rootName || strings.HasPrefix(value, rootName+".")
}

// checkChain follows the fixed rules at the outer end of a chain through the
// tree, and refuses a chain that could never give an application a queue.
func (r reader) checkChain(chain []link, root *draft) {
	at := root
	exists := true
	path := rootName
	depth := 1
	for i, rule := range slices.Backward(chain) {
		if rule.Kind != queue.Fixed {
			if exists && !at.spec.Parent {
				r.errorf(rule.line, "the %s rule needs a parent queue, but %s (line %d) is a leaf; give it parent: true", rule.Kind, path, at.line)
			}
			return
		}
		parts := strings.Split(rule.Value, ".")
		if isFullPath(rule.Value) {
			parts = parts[1:]
		}
		depth += len(parts)
		if depth+i > queue.MaxDepth {
			r.errorf(rule.line, "the rule's queues would be deeper than the limit of %d levels", queue.MaxDepth)
			return
		}
		for _, part := range parts {
			path += "." + part
			if exists && !at.spec.Parent {
				r.errorf(rule.line, "the fixed rule names %s, below the leaf %s (line %d); give that queue parent: true", path, at.path, at.line)
				return
			}
			exists = exists && at.byName[part] != nil
			if exists {
				at = at.byName[part]
			}
		}
		switch {
		case !exists && !chain[0].Create:
			r.errorf(rule.line, "the fixed rule names %s, which does not exist, and the listed rule (line %d) lacks create: true", path, chain[0].line)
			return
		case !exists && !rule.Create:
			r.warnf(rule.line, "the parent rule names %s, which does not exist, and lacks create: true, so the chain places nothing", path)
		case exists && i == 0 && at.spec.Parent:
			r.errorf(rule.line, "the fixed rule names %s (line %d), a parent queue; applications run only in leaves", path, at.line)
		}
	}
}

func (r reader) filter(f field) queue.Filter {
	keys := r.object(f, filterKeys)
	written := r.text(keys.get("type"))
	kind := strings.ToLower(written)
	if kind != "" && !slices.Contains(filterTypes, kind) {
		r.errorf(keys.get("type").line, "the filter type %s is neither allow nor deny", text.Quote(written))
	}
	return queue.Filter{
		Deny:         kind == "deny",
		Users:        r.nameList(keys.get("users"), users),
		Groups:       r.nameList(keys.get("groups"), groups),
		Applications: r.nameList(keys.get("applications"), applications),
	}
}

func (r reader) nameList(f field, of *subject) queue.NameList {
	var list queue.NameList
	items := r.texts(f)
	for _, item := range items {
		name := item.node.Value
		marked := strings.ContainsAny(name, expressionMarks)
		switch {
		case len(items) == 1 && marked:
			var err error
			list.Pattern, err = regexp.Compile(name)
			if err != nil {
				r.errorf(item.line, "the filter's only %s, %s, is neither a name nor a valid expression: %v", of.word, text.Quote(name), err)
			}
		case of.pattern.MatchString(name):
			list.Names = append(list.Names, name)
		case len(items) == 1:
			r.errorf(item.line, "the filter's only %s, %s, is neither a name nor an expression: %s", of.word, text.Quote(name), of.form)
		case marked:
			r.warnf(item.line, "the filter ignores %s: an expression must be the only entry of its list", text.Quote(name))
		default:
			r.warnf(item.line, "the filter ignores %s: %s", text.Quote(name), of.form)
		}
	}
	if len(items) > 1 && len(list.Names) == 0 {
		list.Pattern = nothing
	}
	return list
}

func passesEveryone(f queue.Filter) bool {
	listed := func(l queue.NameList) bool { return len(l.Names) > 0 || l.Pattern != nil }
	return !f.Deny && !listed(f.Users) && !listed(f.Groups) && !listed(f.Applications)
}
