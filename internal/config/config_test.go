package config

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// inRoot puts queues under an open root, the first on line 2 and the rest on a line each.
func inRoot(queues ...string) string { return inPartition("", queues...) }

func inPartition(keys string, queues ...string) string {
	if keys != "" {
		keys += ", "
	}
	return "partitions: [{" + keys + "queues: [{name: root, submitacl: '*', queues: [\n" + strings.Join(queues, ",\n") + "]}]}]"
}

// accept returns the configuration and its warnings, one to a line.
func accept(t *testing.T, text string) (*queue.Config, string) {
	t.Helper()
	loaded, err := Load([]byte(text))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return loaded.Config, (&Error{Problems: loaded.Warnings}).Error()
}

func TestEmptyTextIsTheBuiltinConfiguration(t *testing.T) {
	for _, text := range []string{"", "\uFEFF \r\n"} {
		got, warnings := accept(t, text)
		same(t, "warnings", warnings, "")
		same(t, "config", got, &queue.Config{
			Root:  &queue.Spec{Name: "root", Parent: true, Submit: queue.ACL{Everyone: true}},
			Rules: []queue.Rule{{Kind: queue.Tag, Value: "namespace", Create: true}},
		})
	}
}

func TestPartitionValues(t *testing.T) {
	got, _ := accept(t, `
partitions:
  - {name: annex, queues: [{name: other}]}
  - name: DEFAULT
    nodesortpolicy: {type: binpacking, resourceweights: {vcore: 2, memory: 0.5}}
    usergroupresolver: {type: ldap}
    nodepools:
      - {name: gpu, selector: {example.com/gpus: 8}}
      - {name: spot, selector: {spot: true}, exclusive: no}
    limits: [{limit: all, users: [ann, '*'], groups: [ops], maxapplications: 1e2, maxresources: {vcore: 2, memory: 1Gi}}]
    queues:
      - null
      - name: Prod
        maxapplications: 7
        resources:
          guaranteed: {vcore: 3w, memory: 12.5%, pods: 0, nvidia.com/gpu: 2}
          max: 90%
          maxpod: {vcore: 500m}
        pools:
          gpu: {guaranteed: 0.5w, max: {vcore: 0}}
          spot:
`)
	same(t, "config", got, &queue.Config{
		NodePolicy: node.Policy{Order: node.Binpacking, Weights: map[string]float64{"vcore": 2, "memory": 0.5}}, Resolver: queue.LDAP,
		Rules: []queue.Rule{{Kind: queue.Provided}},
		Pools: []queue.PoolSpec{
			{Name: "gpu", Selector: map[string]string{"example.com/gpus": "8"}},
			{Name: "spot", Selector: map[string]string{"spot": "true"}, Lending: true},
		},
		Root: &queue.Spec{
			Name: "root", Parent: true,
			Limits: []queue.Limit{{
				Description: "all", Users: []string{"ann", "*"}, Groups: []string{"ops"}, MaxApplications: 100,
				MaxResources: resource.ListOf(map[string]int64{"vcore": 2000, "memory": 1 << 30}),
			}},
			Children: []*queue.Spec{{Name: "prod", Terms: queue.Terms{
				MaxApplications: 7,
				Guaranteed: queue.Capacity{ByName: map[string]queue.Share{
					"vcore": {Form: queue.Weight, Ratio: 3}, "memory": {Form: queue.Percent, Ratio: 12.5}, "pods": {}, "nvidia.com/gpu": {Amount: 2000},
				}},
				Max:    queue.Capacity{Every: &queue.Share{Form: queue.Percent, Ratio: 90}},
				MaxPod: resource.List{{Name: "vcore", Value: 500}},
				Pools: map[string]queue.PoolTerms{
					"gpu":  {Guaranteed: queue.Capacity{Every: &queue.Share{Form: queue.Weight, Ratio: 0.5}}, Max: queue.Capacity{ByName: map[string]queue.Share{"vcore": {}}}},
					"spot": {},
				},
			}}},
		},
	})
}

func TestMergeKeys(t *testing.T) {
	got, _ := accept(t, inRoot(
		"&a {name: a, maxapplications: 1, adminacl: ann}",
		"&b {<<: *a, name: b, maxapplications: 2}",
		"{name: c, <<: [*b, {maxapplications: 3, parent: true}]}"))
	same(t, "c", got.Root.Children[2], &queue.Spec{
		Name: "c", Parent: true, Admin: queue.ACL{Users: []string{"ann"}}, Terms: queue.Terms{MaxApplications: 2},
	})
}

func TestPropertyInheritance(t *testing.T) {
	got, _ := accept(t, inRoot(`{name: a, properties: {
		application.sort.policy: fair, queue.sort.policy: utilization, application.sort.priority: Disabled,
		priority.policy: FENCE, priority.offset: -5, preemption.policy: fence, queue.state: STOPPED, cost: 7,
		usage.halflife: 1h, application.max.lifetime: 2h, user.min.percent: 25%, user.limit.factor: 1.5,
		driver.max.percent: 10, user.weight.ann@example.com: 2},
		queues: [
			{name: plain},
			{name: own, queues: [{name: below}], properties: {
				application.sort.policy: stateaware, queue.sort.policy: shortest, application.max.lifetime: 0,
				preemption.policy: Disabled, user.weight.bob: 3}}]}`))
	a := got.Root.Children[0]
	plain, own := a.Children[0], a.Children[1]
	want := queue.Settings{
		ApplicationOrder: "fair", QueueOrder: "utilization", IgnorePriority: true, PriorityFence: true, PriorityOffset: -5,
		Stopped: true, HalfLife: time.Hour, MaxLifetime: 2 * time.Hour, MinUserPercent: 25, UserLimitFactor: 1.5,
		PreemptionFence: true, MaxDriverPercent: 10, UserWeights: map[string]float64{"ann@example.com": 2},
	}
	same(t, "a", a.Settings, want)
	want.PriorityFence, want.PriorityOffset, want.Stopped, want.PreemptionFence = false, 0, false, false
	same(t, "plain", plain.Settings, want)
	want.ApplicationOrder, want.QueueOrder, want.MaxLifetime, want.UserWeights["bob"] = "fifo", "fair", 0, 3
	want.Protected = true
	same(t, "own", own.Settings, want)
	same(t, "below", own.Children[0].Settings, want)

	for key, want := range map[string][3]string{
		"cost":              {"7", "7", "7"},
		"priority.offset":   {"-5", "0", "0"},
		"priority.policy":   {"FENCE", "default", "default"},
		"preemption.policy": {"fence", "default", "Disabled"},
		"queue.state":       {"STOPPED", "", ""},
	} {
		same(t, key, [3]string{a.Properties[key], plain.Properties[key], own.Children[0].Properties[key]}, want)
	}
}

func TestTemplateInheritance(t *testing.T) {
	got, _ := accept(t, inRoot(`{name: a, properties: {application.sort.policy: fair},
		childtemplate: {maxapplications: 3, properties: {priority.offset: 4}},
		queues: [
			{name: inherits, parent: true, childtemplate: {properties: {}}},
			{name: replaces, parent: true, childtemplate: {resources: {max: 10%}}},
			{name: leaf}]}`))
	a := got.Root.Children[0]
	want := &queue.Terms{MaxApplications: 3, Properties: map[string]string{"priority.offset": "4"}, Settings: queue.Settings{PriorityOffset: 4}}
	same(t, "root", got.Root.Template, nil)
	same(t, "a", a.Template, want)
	same(t, "inherits", a.Children[0].Template, want)
	same(t, "replaces", a.Children[1].Template, &queue.Terms{Max: queue.Capacity{Every: &queue.Share{Form: queue.Percent, Ratio: 10}}})
	same(t, "leaf", a.Children[2].Template, nil)
	same(t, "the leaf's own", a.Children[2].MaxApplications, 0)
}

func TestACL(t *testing.T) {
	for text, want := range map[string]queue.ACL{
		"":                              {},
		" ":                             {},
		"*":                             {Everyone: true},
		"* ":                            {Everyone: true},
		"ann *":                         {Everyone: true},
		"ann,*,7up,,":                   {Users: []string{"ann"}},
		" system:authenticated":         {Groups: []string{"system:authenticated"}},
		"system:serviceaccount:ns:sa":   {Users: []string{"system:serviceaccount:ns:sa"}},
		"ann@example.com,Bob ops,dev\n": {Users: []string{"ann@example.com", "Bob"}, Groups: []string{"ops", "dev"}},
	} {
		got, _ := accept(t, inRoot(fmt.Sprintf("{name: a, submitacl: %q}", text)))
		same(t, text, got.Root.Children[0].Submit, want)
	}
}

func TestRules(t *testing.T) {
	got, _ := accept(t, inPartition(`placementrules: [
		{name: reject, filter: {type: Deny, users: [ann@example.com], groups: [^ops], applications: [a.1, b]}},
		{name: User, create: true, parent: {name: primaryGroup, parent: {name: fixed, value: Root}}},
		{name: application, filter: {groups: [night shift, day shift]}},
		{name: tag, value: Namespace}]`))
	same(t, "rules", got.Rules, []queue.Rule{
		{Kind: queue.Reject, Filter: queue.Filter{
			Deny:         true,
			Users:        queue.NameList{Names: []string{"ann@example.com"}},
			Groups:       queue.NameList{Pattern: regexp.MustCompile("^ops")},
			Applications: queue.NameList{Names: []string{"a.1", "b"}},
		}},
		{Kind: queue.User, Create: true, Parent: &queue.Rule{Kind: queue.PrimaryGroup, Parent: &queue.Rule{Kind: queue.Fixed, Value: "root"}}},
		{Kind: queue.Application, Filter: queue.Filter{Groups: queue.NameList{Pattern: nothing}}},
		{Kind: queue.Tag, Value: "namespace"},
	})
}
