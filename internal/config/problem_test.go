package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

const gpuPool = "nodepools: [{name: gpu, selector: {gpu: h100}}]"

func wantOne(t *testing.T, problems []Problem, want string) {
	t.Helper()
	if len(problems) != 1 || !strings.Contains(problems[0].String(), want) {
		t.Errorf("got %q\nwant one with %q", problems, want)
	}
}

func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ", ")
}

func nested(levels int) string {
	return inRoot(strings.Repeat("{name: a, queues: [", levels-1) + strings.Repeat("]}", levels-1))
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for want, text := range map[string]string{
		"no partition named default":                  "# only a comment",
		"line 1: partitions: there is no partition":   "partitions: [{name: annex, queues: []}]",
		"line 2: the text is not UTF-8":               "partitions:\n# caf\xe9",
		"indent with spaces, not tabs":                "partitions:\n\t- name: default",
		"a * must be quoted":                          "partitions:\n- queues:\n  - submitacl: *\n",
		`root.a: parent must be true or false, not "`: inRoot("{name: a, parent: maybe}"),
		`not the quoted text "3"`:                     inRoot("{name: a, maxapplications: '3'}"),
		"root.a: limits must be a list, not a map":    inRoot("{name: a, limits: {users: [ann]}}"),
		`root: an entry of queues must be a map`:      "partitions: [{queues: [a]}]",
		`the queue name "" is empty`:                  inRoot("{parent: true}"),
		"is kept for running pods":                    inRoot("{name: '@recovery@'}"),
		"more than one space":                         inRoot("{name: a, adminacl: 'ann ops '}"),

		"line 1: root: the children's guarantees add up to 100.06%, above 100%: root.a has 50% (line 2), root.b has 50.06% (line 3)": inRoot(
			"{name: a, resources: {guaranteed: 50%}}", "{name: b, resources: {guaranteed: 50.06%}}"),
		"guarantees of vcore in the pool gpu add up to 110%": inPartition(gpuPool,
			"{name: a, pools: {gpu: {guaranteed: 60%}}}", "{name: b, pools: {gpu: {guaranteed: {vcore: 50%, memory: 40%}}}}"),
		"guarantees add up to 120%": inRoot(
			"{name: a, resources: {guaranteed: 60%}}", "{name: b, pools: {default: {guaranteed: 60%}}}"),
		`line 2: root.a: max: the weight "2w" cannot be a max`:      inRoot("{name: a, resources: {max: 2w}}"),
		`max vcore: the weight "2w" cannot be a max`:                inRoot("{name: a, resources: {max: {vcore: 2w}}}"),
		`"101%" is not a percentage`:                                inRoot("{name: a, resources: {max: 101%}}"),
		`"-1w" is not a weight`:                                     inRoot("{name: a, resources: {guaranteed: -1w}}"),
		"guaranteed must be a map of resources, a percentage":       inRoot("{name: a, resources: {guaranteed: 60}}"),
		`maxpod vcore: "5%" is not a whole number`:                  inRoot("{name: a, resources: {maxpod: {vcore: 5%}}}"),
		`"gpus" is not declared under nodepools; did you mean gpu?`: inPartition(gpuPool, "{name: a, pools: {gpus: {}}}"),
		"default pool is given twice":                               inRoot("{name: a, resources: {guaranteed: 1w}, pools: {default: {guaranteed: 2w}}}"),
		"root: root may not have max":                               "partitions: [{queues: [{name: root, pools: {default: {max: 5%}}}]}]",
		"guaranteed vcore 6 over all pools is above its own max of 5": inPartition(gpuPool,
			"{name: a, resources: {guaranteed: {vcore: 3}, max: {vcore: 5}}, pools: {gpu: {guaranteed: {vcore: 3}}}}"),
		"root.a.b: max vcore 6 in the pool gpu is above the max of 5 on root.a": inPartition(gpuPool,
			"{name: a, resources: {max: {vcore: 5}}, queues: [{name: b, pools: {gpu: {max: {vcore: 6}}}}]}"),
		"add up to vcore 6 in the pool gpu, above this queue's guarantee of 5": inPartition(gpuPool,
			"{name: a, pools: {gpu: {guaranteed: {vcore: 5}}}, queues: [{name: b, pools: {gpu: {guaranteed: {vcore: 6}}}}]}"),
		"above its own max of 0": inRoot("{name: a, resources: {guaranteed: {vcore: 1}, max: {vcore: 0}}}"),
		"above the max of 7Ei": inRoot("{name: a, resources: {max: {memory: 7Ei}}, queues: [" +
			repeat(4, "{name: q%d, resources: {guaranteed: {memory: 4Ei}}}") + "]}"),

		"pool default cannot be declared": inPartition("nodepools: [{name: default, selector: {a: b}}]"),
		"pool a is declared twice":        inPartition("nodepools: [{name: a, selector: {a: b}}, {name: a, selector: {a: c}}]"),
		"needs a selector":                inPartition("nodepools: [{name: a}]"),
		`"b c" is not a label value`:      inPartition("nodepools: [{name: a, selector: {a: b c}}]"),
		"neither have a parent nor be":    inPartition("placementrules: [{name: user, parent: {name: reject}}]"),
		"a fixed rule needs a value":      inPartition("placementrules: [{name: fixed}]"),
		`"a..b", the queue name "" is`:    inPartition("placementrules: [{name: fixed, value: a..b}]"),
		"names root (line 1), a parent":   inPartition("placementrules: [{name: FIXED, value: root}]"),

		"remove the ``` lines":        "```yaml\n" + Builtin + "```",
		"line 2 has a no-break space": "partitions:\n- name:\u00a0default\n  queues: []",

		"larger than the limit of 8 MiB":    strings.Repeat("#", MaxSize+1),
		"limit of 2000000 values":           bomb,
		"*a is inside its own anchor":       "partitions: &a [*a]",
		"deeper than the limit of 32":       nested(queue.MaxDepth + 1),
		"more queues than the limit":        inRoot(repeat(MaxQueues, "{name: q%d}")),
		"64 pools are more than the limit":  inPartition("nodepools: [" + repeat(queue.MaxPools+1, "{name: p%[1]d, selector: {a: v%[1]d}}") + "]"),
		"101 resources, more than":          inRoot("{name: a, resources: {max: {" + repeat(MaxResources+1, "r%d: 1") + "}}}"),
		"chain of parent rules is longer":   inPartition("placementrules: [" + strings.Repeat("{name: user, parent: ", 40) + strings.Repeat("}", 40) + "]"),
		"the rule's queues would be deeper": inPartition("placementrules: [{name: fixed, create: true, value: a" + strings.Repeat(".a", 31) + "}]"),
		"limit of 1000000 properties": inRoot("{name: a, properties: {" + repeat(1000, "k%d: v") + "}, queues: [" +
			repeat(1000, "{name: q%d, properties: {k: v}}") + "]}"),
	} {
		if got := load(t, []byte(text)); got.Refusal == nil {
			t.Errorf("accepted, want %q", want)
		} else {
			wantOne(t, got.Refusal.Problems, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for want, text := range map[string]string{
		"did you mean vcore?":                 inRoot("{name: a, limits: [{users: [ann], maxresources: {vcores: 1}}]}"),
		"did you mean 4096Mi?":                inRoot("{name: a, resources: {max: {memory: 4096}}}"),
		"did you mean priority.offset?":       inRoot("{name: a, properties: {priority.ofset: 1}}"),
		"2147483647; the default, 0, is used": inRoot("{name: a, properties: {priority.offset: 2147483648}}"),
		"the default, 30s, is used":           inRoot("{name: a, properties: {preemption.delay: 0s}}"),
		"the default, 1, is used":             inRoot("{name: a, properties: {user.weight.ann: NaN}}"),
		"the default, fifo, is used":          inRoot("{name: a, properties: {application.sort.policy: FAIR}, queues: [{name: b}]}"),
		"root.a.b.c: this queue is stopped whatever its queue.state says, because root.a is (line 2)": inRoot(
			"{name: a, properties: {queue.state: stopped}, queues: [{name: b, queues: [{name: c, properties: {queue.state: running}}]}]}"),
		"root.a: nobody may submit":          "partitions: [{queues: [{name: a, queues: [{name: x}, {name: y}]}, {name: b, adminacl: ann}]}]",
		"ordinary queue root.root":           "partitions: [{queues: [{name: root, submitacl: '*'}, {name: b, submitacl: '*'}]}]",
		`takes "bob" for groups`:             inRoot("{name: a, submitacl: 'ann, bob'}"),
		"ignores a * in a longer list":       inRoot("{name: a, submitacl: 'ann,*'}"),
		"childtemplate is ignored on a":      inRoot("{name: a, childtemplate: {maxapplications: 1}}"),
		"in childtemplate, guaranteed":       inRoot("{name: a, parent: true, childtemplate: {resources: {guaranteed: {vcore: 2}, max: {vcore: 1}}}}"),
		"only the first YAML document":       inRoot() + "\n---\npartitions: []",
		"root.a.b: the guarantee of 2w come": inRoot("{name: a, queues: [{name: b, resources: {guaranteed: 2w}}]}"),
		"5% of memory comes to nothing":      inRoot("{name: a, resources: {guaranteed: {vcore: 1}}, queues: [{name: b, resources: {guaranteed: {vcore: 5%, memory: 5%}}}]}"),
		"5% in the pool gpu comes to":        inPartition(gpuPool, "{name: a, resources: {guaranteed: 1w}, queues: [{name: b, pools: {gpu: {guaranteed: 5%}}}]}"),
		"no queue names the exclusive pool":  inPartition(gpuPool),
		"the pool b stays empty":             inPartition("nodepools: [{name: a, selector: {x: p}, exclusive: false}, {name: b, selector: {x: p, z: q}}]"),
		`no application has the tag "team"`:  inPartition("placementrules: [{name: tag, value: team}]"),
		"a user rule ignores its value":      inPartition("placementrules: [{name: user, value: a}]"),
		"never reached":                      inPartition("placementrules: [{name: reject}, {name: user}]"),
		"so the chain places nothing":        inPartition("placementrules: [{name: user, create: true, parent: {name: fixed, value: a}}]"),
		"must be the only entry":             inPartition("placementrules: [{name: user, filter: {users: [ann, ^svc]}}]"),
	} {
		if got := load(t, []byte(text)); got.Refusal != nil {
			t.Errorf("%v, want the warning %q", got.Refusal, want)
		} else {
			wantOne(t, got.Loaded.Warnings, want)
		}
	}
}

func TestAcceptedAtTheEdge(t *testing.T) {
	for _, text := range []string{
		nested(queue.MaxDepth),
		inRoot() + "\n---\n",
		inRoot("{name: a, resources: {guaranteed: 33.35%}}", "{name: b, resources: {guaranteed: 33.35%}}", "{name: c, resources: {guaranteed: 33.35%}}"),
		inRoot("{name: a, resources: {guaranteed: 90%, max: 10%}, queues: [{name: b, resources: {guaranteed: {vcore: 900}, max: 100%}}]}"),
		inPartition(gpuPool, "{name: a, resources: {guaranteed: 100%}}", "{name: b, pools: {gpu: {guaranteed: 100%}}}"),
		"partitions: [{" + gpuPool + ", queues: [{name: root, submitacl: '*', pools: {gpu: {}}, resources: {max: null, maxpod: {vcore: 8}}}]}]",
	} {
		_, warnings := accept(t, text)
		same(t, text, warnings, "")
	}
	_, warnings := accept(t, inRoot("{name: leaf, childtemplate: {resources: {max: {memory: 1GB}}}}"))
	same(t, "a leaf's template only warns", strings.Contains(warnings, "unknown suffix"), true)
}

func TestEveryProblemAtOnce(t *testing.T) {
	got := load(t, []byte(inRoot(
		"{name: a, resources: {guaranteed: {vcore: 2}, max: {vcore: 1}}}",
		"{name: b, submitACL: ann, resources: {max: {vcores: 1.5}}}",
		"{name: A}"))).Refusal
	var places []string
	for _, p := range got.Problems {
		places = append(places, fmt.Sprint(p.Line, " ", p.Where))
	}
	same(t, "places", places, []string{"2 root.a", "3 root.b", "3 root.b", "4 root"})
	wantOne(t, got.Warnings, "line 3: root.b: max lists \"vcores\"")

	got = load(t, []byte(inRoot(repeat(maxProblems+5, "{name: q.%d}")))).Refusal
	wantOne(t, got.Problems[maxProblems:], "5 more are not shown")
}
