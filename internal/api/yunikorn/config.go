package yunikorn

import (
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/view"
)

// Config is queues.yaml. Its fields' names are the keys of the JSON form, and in
// lower case those of the YAML form. Only the YAML form has allot's additions.
type Config struct {
	Partitions               []partitionConfig
	Checksum                 string
	Extra                    map[string]string `json:",omitempty" yaml:",omitempty"`
	DeadlockDetectionEnabled bool
	DeadlockTimeoutSeconds   int
}

type partitionConfig struct {
	Name           string
	Queues         []queueConfig
	PlacementRules []ruleConfig  `json:",omitempty" yaml:",omitempty"`
	Limits         []limitConfig `json:",omitempty" yaml:",omitempty"`
	Preemption     struct {
		Enabled                *bool          `json:",omitempty" yaml:",omitempty"`
		QuotaPreemptionEnabled *bool          `json:",omitempty" yaml:",omitempty"`
		Additions              map[string]any `json:"-" yaml:",inline"`
	} `yaml:",omitempty"`
	NodeSortPolicy struct {
		Type            string             `json:",omitempty" yaml:",omitempty"`
		ResourceWeights map[string]float64 `json:",omitempty" yaml:",omitempty"`
	} `yaml:",omitempty"`
	UserGroupResolver struct {
		Type string `json:"type,omitempty" yaml:",omitempty"`
	} `yaml:",omitempty"`
	Additions map[string]any `json:"-" yaml:",inline"`
}

type queueConfig struct {
	Name            string
	Parent          bool              `json:",omitempty" yaml:",omitempty"`
	Resources       resourcesConfig   `yaml:",omitempty"`
	MaxApplications int64             `json:",omitempty" yaml:",omitempty"`
	Properties      map[string]string `json:",omitempty" yaml:",omitempty"`
	AdminACL        string            `json:",omitempty" yaml:",omitempty"`
	SubmitACL       string            `json:",omitempty" yaml:",omitempty"`
	ChildTemplate   struct {
		MaxApplications int64             `json:",omitempty" yaml:",omitempty"`
		Properties      map[string]string `json:",omitempty" yaml:",omitempty"`
		Resources       resourcesConfig   `yaml:",omitempty"`
		Additions       map[string]any    `json:"-" yaml:",inline"`
	} `yaml:",omitempty"`
	Queues    []queueConfig  `json:",omitempty" yaml:",omitempty"`
	Limits    []limitConfig  `json:",omitempty" yaml:",omitempty"`
	Additions map[string]any `json:"-" yaml:",inline"`
}

type resourcesConfig struct {
	Guaranteed quantities     `json:",omitempty" yaml:",omitempty"`
	Max        quantities     `json:",omitempty" yaml:",omitempty"`
	Additions  map[string]any `json:"-" yaml:",inline"`
}

// quantities are as written. A share of every resource is under the name *.
type quantities map[string]string

func (q *quantities) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*q = quantities{"*": n.Value}
		return nil
	}
	return n.Decode((*map[string]string)(q))
}

func (q quantities) MarshalYAML() (any, error) {
	if share, ok := q["*"]; ok {
		return share, nil
	}
	return map[string]string(q), nil
}

type ruleConfig struct {
	Name   string
	Create bool `json:",omitempty" yaml:",omitempty"`
	Filter struct {
		Type      string         `json:",omitempty" yaml:",omitempty"`
		Users     []string       `json:",omitempty" yaml:",omitempty"`
		Groups    []string       `json:",omitempty" yaml:",omitempty"`
		Additions map[string]any `json:"-" yaml:",inline"`
	} `yaml:",omitempty"`
	Parent *ruleConfig `json:",omitempty" yaml:",omitempty"`
	Value  string      `json:",omitempty" yaml:",omitempty"`
}

type limitConfig struct {
	Limit           string
	Users           []string          `json:",omitempty" yaml:",omitempty"`
	Groups          []string          `json:",omitempty" yaml:",omitempty"`
	MaxResources    map[string]string `json:",omitempty" yaml:",omitempty"`
	MaxApplications int64             `json:",omitempty" yaml:",omitempty"`
	Additions       map[string]any    `json:"-" yaml:",inline"`
}

// configOf reads a configuration that has been accepted, and inserts root where that is implied.
func configOf(current *view.Config) (*Config, error) {
	c := &Config{}
	// A value of a form that only allot takes is left out.
	if err := yaml.Unmarshal(current.Text, c); err != nil && !errors.As(err, new(*yaml.TypeError)) {
		return nil, err
	}
	c.Checksum, _ = view.Checksum(current.Text)
	c.Extra = map[string]string{}
	for key, value := range current.Settings {
		if !strings.HasSuffix(key, ".yaml") {
			c.Extra[key] = value
		}
	}
	for i := range c.Partitions {
		p := &c.Partitions[i]
		if p.Name == "" || strings.EqualFold(p.Name, partitionName) {
			p.Name = partitionName
		}
		if len(p.Queues) != 1 || !strings.EqualFold(p.Queues[0].Name, "root") {
			p.Queues = []queueConfig{{Name: "root", Queues: p.Queues}}
		}
		p.Queues[0].Parent = true
	}
	return c, nil
}

// Rule is a placement rule.
type Rule struct {
	Name       string            `json:"name"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Filter     *Filter           `json:"filter,omitempty"`
	Parent     *Rule             `json:"parentRule,omitempty"`
}

// Filter chooses whom a rule applies to.
type Filter struct {
	Type      string   `json:"type"`
	UserList  []string `json:"userList,omitempty"`
	GroupList []string `json:"groupList,omitempty"`
	UserExp   string   `json:"userExp,omitempty"`
	GroupExp  string   `json:"groupExp,omitempty"`
}

// rulesOf lists the rules in force, and last the one for running applications that none of them gives a queue.
func rulesOf(c *queue.Config) (rules []*Rule) {
	for i := range c.Rules {
		rules = append(rules, ruleOf(&c.Rules[i]))
	}
	return append(rules, &Rule{Name: "recovery", Parameters: map[string]string{"queue": queue.RecoveryPath}})
}

func ruleOf(r *queue.Rule) *Rule {
	if r == nil {
		return nil
	}
	rule := &Rule{Name: string(r.Kind), Parameters: map[string]string{"create": strconv.FormatBool(r.Create)}, Parent: ruleOf(r.Parent)}
	switch r.Kind {
	case queue.Tag:
		rule.Parameters["tagName"] = r.Value
	case queue.Fixed:
		rule.Parameters["queue"] = r.Value
		rule.Parameters["qualified"] = strconv.FormatBool(view.Within(r.Value, "root"))
	}
	expression := func(list queue.NameList) string {
		if list.Pattern == nil {
			return ""
		}
		return list.Pattern.String()
	}
	f := Filter{"allow", r.Filter.Users.Names, r.Filter.Groups.Names, expression(r.Filter.Users), expression(r.Filter.Groups)}
	if r.Filter.Deny {
		f.Type = "deny"
	}
	if r.Filter.Deny || len(f.UserList)+len(f.GroupList)+len(f.UserExp)+len(f.GroupExp) > 0 {
		rule.Filter = &f
	}
	return rule
}
