package yarn

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/node"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

var update = flag.Bool("update", false, "write testdata/example.yaml again")

// lines writes settings, divided by semicolons, in Ambari's form and with the common prefix.
func lines(settings string) []byte {
	var text strings.Builder
	for s := range strings.SplitSeq(settings, ";") {
		s = strings.TrimLeft(s, " \t\n")
		if s != "" && !strings.HasPrefix(s, "yarn.") {
			s = keyPrefix + s
		}
		text.WriteString(s + "\n")
	}
	return []byte(text.String())
}

// converted is a result as the scheduler runs it, with 100 vcores and 100 GiB in each pool.
type converted struct {
	*Result
	*queue.Tree
}

func convert(t testing.TB, text []byte) converted {
	t.Helper()
	result, err := Convert(text)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := config.Load(result.YAML)
	if err != nil {
		t.Fatalf("%v\n%s", err, result.YAML)
	}
	c := converted{result, queue.NewTree(loaded.Config, resource.NewNames())}
	c.resize()
	return c
}

func (c converted) resize() {
	pools := make([]node.Pool, len(c.Pools))
	for i := range pools {
		pools[i].Capacity.Set(resource.VCore, 100_000)
		pools[i].Capacity.Set(resource.Memory, 100<<30)
	}
	c.Resize(pools)
}

// place returns the queue of an application of "user" or "user group,group", or "refused".
func (c converted) place(who, asked string) string {
	user, groups, _ := strings.Cut(who, " ")
	q, err := c.Route(&queue.Applicant{ID: "nightly", Queue: asked, User: user, Groups: items(groups), Namespace: &queue.Namespace{}})
	if err != nil {
		return "refused"
	}
	c.resize()
	return q.Path
}

// notes checks that a note has some text, and that a comment has it too.
func (c converted) notes(t *testing.T, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(c.Notes), want) {
		t.Errorf("no note has %q:\n%s", want, &config.Error{Problems: c.Notes})
	}
	if unfolded := strings.Join(strings.Fields(strings.ReplaceAll(string(c.YAML), "#", "")), " "); !strings.Contains(unfolded, want) {
		t.Errorf("no comment has %q:\n%s", want, c.YAML)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

const example = "../../../examples/capacity-scheduler.xml"

func TestTheExample(t *testing.T) {
	got := convert(t, readFile(t, example)).YAML
	if *update {
		if err := os.WriteFile("testdata/example.yaml", got, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(string(readFile(t, "testdata/example.yaml")), string(got)); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsNotCarriedOverIsNamed(t *testing.T) {
	for setting, want := range map[string]string{
		"root.a.capacity=":                                            "root.a.capacity: dropped: the value is empty",
		"root.a.capacity=${share}":                                    "refers to something that the file does not define",
		"root.a.capacity=[vcores=4]":                                  "a value without memory counts as unset",
		"root.a.capacity=[memory=1.5Gi]":                              `memory "1.5Gi" is read as 1536Mi`,
		"root.a.capacity=[memory=1,gpu=1]":                            "gpu is taken for nvidia.com/gpu",
		"root.capacity=50":                                            "root always has all the nodes",
		"root.ghost.capacity=5":                                       `root declares no queue "ghost"`,
		"root.A.capacity=5":                                           "YARN minds the case",
		"a.capacity=5":                                                "the path lacks root",
		"root.user-limit-factor=2":                                    "YARN reads it only on a leaf",
		"root.a.acl_submit_jobs=ann":                                  "YARN ignores this key too",
		"root.a.acl_submit_applications=ann":                          "keeps nobody out",
		"root.a.priority=3":                                           "only below a parent with priority-utilization",
		"root.a.ordering-policy=org.example.Mine":                     "becomes fifo",
		"root.a.default-application-lifetime=60":                      "only the maximum holds",
		"root.a.disable_preemption=yes":                               "neither true nor false",
		"root.a.default-node-label-expression=gpu":                    "needs a nodeSelector",
		"root.a.accessible-node-labels=no.dots":                       `the label "no.dots"`,
		"root.accessible-node-labels.default.capacity=-1":             "no pool has this label",
		"lazy-preemption-enabled=true":                                "a placement that it has found",
		"yarn.resourcemanager.scheduler.monitor.enable=1":             "neither true nor false",
		"yarn.nodemanager.address=x":                                  "not a setting of the Capacity Scheduler",
		"mapping-rule-format=json; mapping-rule-json-file=rules.json": "no other file is read",
		"queue-mappings=u:ann":                                        `"u:ann" is not a mapping`,
		"queue-mappings=u:ann:team_%user":                             `a rule cannot have "team_%user" in a path`,
		"queue-mappings=u:%user:a,u:bob:a":                            `"u:bob:a" is never reached`,
		"":                                                            "are not carried over",
	} {
		t.Run(setting, func(t *testing.T) { convert(t, lines("root.queues=a;"+setting)).notes(t, want) })
	}
}

func TestRefusals(t *testing.T) {
	deep, many := "", "root.queues=q"
	for path := "root"; len(path) < 100; path += ".a" {
		deep += path + ".queues=a;"
	}
	for i := range config.MaxQueues {
		many += fmt.Sprint(",q", i)
	}
	labels := "root.accessible-node-labels=l"
	for i := range queue.MaxPools - 1 {
		labels += fmt.Sprint(",l", i)
	}
	for _, c := range []struct{ settings, want string }{
		{"", "there is no setting yarn.scheduler.capacity.root.queues"},
		{"root.queues=a b", `line 1: root.queues: "a b" cannot name a queue`},
		{"root.queues=a,A", "differ only in case"},
		{"root.queues=a; root.a.capacity=12,5", `line 2: root.a.capacity: "12,5" is not a percentage`},
		{"root.queues=a; root.a.capacity=101", "is above 100%"},
		{"root.queues=a; root.a.capacity=[memory=4GB]", `"memory=4GB" is not a resource with an amount`},
		{"root.queues=a; root.a.capacity=[memory=99999Pi]", "does not fit in 64 bits"},
		{"root.queues=a; root.a.maximum-capacity=2w", "a weight cannot be a max"},
		{"root.queues=a; root.a.state=paused", "neither RUNNING nor STOPPED"},
		{"root.queues=a; root.a.user-limit-factor=NaN", "is not a number"},
		{"root.queues=a; root.a.max-parallel-apps=1.5", "is not a whole number"},
		{"root.a.capacity=60; root.queues=a,b; root.b.capacity=50", "line 2: root: the children's guarantees add up to 110%, above 100%: root.a has 60%, root.b has 50%"},
		{`root.queues=a; mapping-rule-format=json; mapping-rule-json={"rules":[{"creat":false}]}`, `unknown field "creat"`},
		{`root.queues=a; mapping-rule-format=json; mapping-rule-json={"rules":[{"type":"user","matches":"*","policy":"x"}]}`, "rule 1 has the policy"},
		{"root.queues=a; queue-mappings=" + strings.Repeat("u:ann:a,", MaxMappings+1), "more mappings than the limit"},
		{deep, "deeper than the limit of 32"},
		{many, "more queues than the limit"},
		{"root.queues=a;" + labels + ",more", "more labels than the limit"},
		{many[:40_000] + ";" + labels, "more than the limit of 200000 notes"},
		{"b=${yarn.scheduler.capacity.c}${yarn.scheduler.capacity.c};" +
			"c=${yarn.scheduler.capacity.b}${yarn.scheduler.capacity.b}", "with references expanded"},
		{"a=" + strings.Repeat("x", config.MaxSize), "larger than the limit of 8 MiB"},
	} {
		_, err := Convert(lines(c.settings))
		if _, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: error %.300v, want %q", c.settings, err, c.want)
		}
	}
}
