package yarn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/allot-scheduler/allot/internal/text"
)

// The variables of a target.
const (
	userVariable        = "%user"
	primaryVariable     = "%primary_group"
	secondaryVariable   = "%secondary_group"
	applicationVariable = "%application"
	specifiedVariable   = "%specified"
	defaultVariable     = "%default"
)

// The fields of a rule's filter in allot.
const (
	byUser        = "users"
	byGroup       = "groups"
	byApplication = "applications"
)

// What becomes of an application whose target is unusable.
const (
	skip         = "skip"
	placeDefault = "placeDefault"
	reject       = "reject"
)

const defaultPath = "root.default"

var errTrailing = errors.New("more follows the closing brace")

// queueMapping is one of YARN's mapping rules, from either format.
type queueMapping struct {
	from  *setting
	title string // which of the setting's rules it is, for messages

	field, name  string // whom it matches; everyone if field is empty
	target       string // a path with variables; empty to reject
	create       bool
	fallback     string
	defaultQueue string
}

func (c *converter) mappings() []queueMapping {
	format := c.get(global, "mapping-rule-format")
	switch {
	case format == nil || strings.EqualFold(format.value, "legacy"):
		return append(c.legacyMappings(global, "queue-mappings", userMapping),
			c.legacyMappings(scope{"yarn.scheduler."}, "queue-placement-rules.app-name", applicationMapping)...)
	case strings.EqualFold(format.value, "json"):
		return c.jsonMappings()
	}
	c.refuse(format, "%s is neither legacy nor json", text.Quote(format.value))
	return nil
}

// legacyMappings reads a list whose items parse turns into whom they match.
func (c *converter) legacyMappings(in scope, key string, parse func(source []string) (field, name string, ok bool)) []queueMapping {
	s := c.raw(in, key) // Hadoop's own file has an empty one
	if s == nil {
		return nil
	}
	var out []queueMapping
	for _, item := range items(s.value) {
		parts := strings.Split(item, ":")
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
		last := len(parts) - 1
		m := queueMapping{from: s, title: text.Quote(item), target: parts[last], create: true, fallback: placeDefault, defaultQueue: defaultPath}
		var ok bool
		m.field, m.name, ok = parse(parts[:last])
		if !ok || m.target == "" {
			c.note(s, "dropped: %s is not a mapping such as u:USER:QUEUE, g:GROUP:QUEUE or, in app-name, APPLICATION:QUEUE", m.title)
			continue
		}
		out = append(out, m)
	}
	return out
}

func userMapping(source []string) (field, name string, ok bool) {
	switch {
	case len(source) != 2 || source[1] == "":
		return "", "", false
	case source[0] == "u" && source[1] == userVariable:
		return "", "", true
	case source[0] == "u":
		return byUser, source[1], true
	}
	return byGroup, source[1], source[0] == "g"
}

func applicationMapping(source []string) (field, name string, ok bool) {
	switch {
	case len(source) != 1 || source[0] == "":
		return "", "", false
	case source[0] == applicationVariable:
		return "", "", true
	}
	return byApplication, source[0], true
}

// jsonRule is a rule in YARN's JSON format.
type jsonRule struct {
	Type, Matches, Policy               string
	ParentQueue, CustomPlacement, Value string
	FallbackResult                      string
	Create                              *bool
}

var (
	filterFields = map[string]string{"user": byUser, "group": byGroup, "application": byApplication}
	// belowParent are the targets of the policies that take a parentQueue.
	belowParent = map[string]string{
		"user": userVariable, "applicationName": applicationVariable,
		"primaryGroup": primaryVariable, "primaryGroupUser": primaryVariable + "." + userVariable,
		"secondaryGroup": secondaryVariable, "secondaryGroupUser": secondaryVariable + "." + userVariable,
	}
)

func (c *converter) jsonMappings() []queueMapping {
	s := c.get(global, "mapping-rule-json")
	if s == nil {
		return nil
	}
	var file struct{ Rules []jsonRule }
	decoder := json.NewDecoder(strings.NewReader(s.value))
	decoder.DisallowUnknownFields() // a misspelt fallbackResult or create would let more through
	if err := decoder.Decode(&file); err != nil || decoder.More() {
		c.refuse(s, `the value is not {"rules": [...]}: %s`, text.Clip(cmp.Or(err, errTrailing).Error(), 200))
		return nil
	}
	var out []queueMapping
	defaultQueue := defaultPath
	for i, rule := range file.Rules {
		m := queueMapping{
			from: s, title: fmt.Sprintf("rule %d", i+1), field: filterFields[rule.Type], name: rule.Matches,
			create: rule.Create == nil || *rule.Create, fallback: cmp.Or(rule.FallbackResult, skip), defaultQueue: defaultQueue,
		}
		if m.field == byUser && m.name == everyone {
			m.field = ""
		}
		var known bool
		m.target, known = rule.target()
		switch {
		case filterFields[rule.Type] == "" || m.name == "":
			c.refuse(s, "%s needs a type of user, group or application, and a name in matches", m.title)
		case !known:
			c.refuse(s, "%s has the policy %s, which is unknown or lacks its value", m.title, text.Quote(rule.Policy))
		case m.fallback != skip && m.fallback != placeDefault && m.fallback != reject:
			c.refuse(s, "%s has the fallbackResult %s; use skip, placeDefault or reject", m.title, text.Quote(m.fallback))
		case m.field != "" && m.name == everyone:
			c.note(s, "dropped: %s matches *, which is a wildcard only for users", m.title)
		case rule.Policy != "setDefaultQueue":
			out = append(out, m)
		case m.field == "":
			defaultQueue = m.target
		default:
			c.note(s, "dropped: %s sets the default queue of only some applications", m.title)
		}
	}
	return out
}

func (r jsonRule) target() (path string, ok bool) {
	switch r.Policy {
	case reject:
		return "", true
	case "specified":
		return specifiedVariable, true
	case "defaultQueue":
		return defaultVariable, true
	case "setDefaultQueue":
		return r.Value, r.Value != ""
	case "custom":
		return r.CustomPlacement, r.CustomPlacement != ""
	}
	path, ok = belowParent[r.Policy]
	if r.ParentQueue != "" {
		path = r.ParentQueue + "." + path
	}
	return path, ok
}
