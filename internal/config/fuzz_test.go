package config

import (
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/core/queue"
)

// FuzzLoad checks that any text gets one verdict, the same each time, and that
// an accepted tree keeps the promises of queue.Config.
func FuzzLoad(f *testing.F) {
	for _, path := range slices.Concat(glob(f, "testdata/accept/[^l]*.yaml"), glob(f, "testdata/differ/*.yaml"), glob(f, examples)) {
		f.Add(readFile(f, path))
	}
	f.Add([]byte("kind: List\nitems:\n- kind: ConfigMap\n  binaryData: {a: AAAA}\n  data:\n    queues.yaml: |\n      partitions: [{queues: []}]\n"))
	f.Fuzz(func(t *testing.T, content []byte) {
		source, err := FromFile(content)
		if err != nil {
			return
		}
		got := load(t, source.Text)
		same(t, "a second run", load(t, source.Text), got)
		if got.Loaded == nil {
			return
		}
		config := got.Loaded.Config
		if config.Root.Name != "root" || !config.Root.Parent || len(config.Rules) == 0 {
			t.Errorf("root %+v, rules %v", config.Root, config.Rules)
		}
		same(t, "queues", checkSpec(t, config, config.Root, 1), got.Loaded.Queues)
	})
}

func checkSpec(t *testing.T, config *queue.Config, spec *queue.Spec, depth int) (queues int) {
	t.Helper()
	if depth > queue.MaxDepth || !queue.ValidName.MatchString(spec.Name) || spec.Name != strings.ToLower(spec.Name) ||
		!spec.Parent && (len(spec.Children) > 0 || spec.Template != nil) {
		t.Errorf("%+v at depth %d", spec, depth)
	}
	for name := range spec.Pools {
		if name != queue.DefaultPool && !slices.ContainsFunc(config.Pools, func(p queue.PoolSpec) bool { return p.Name == name }) {
			t.Errorf("%s names the unknown pool %s", spec.Name, name)
		}
	}
	names := map[string]bool{}
	for _, child := range spec.Children {
		names[child.Name] = true
		queues += checkSpec(t, config, child, depth+1)
	}
	same(t, "distinct children", len(names), len(spec.Children))
	return queues + 1
}

// FuzzACL checks that an ACL grants only what its text names, and that what it
// grants reads back the same.
func FuzzACL(f *testing.F) {
	for _, text := range []string{"", "*", " ops", "ann,bob ops,dev", "ann,* *", "a  b", "ann@example.com\tops"} {
		f.Add(text)
	}
	read := func(text string) (queue.ACL, int) {
		r := reader{findings: &findings{}}
		acl := r.acl(field{"submitacl", 1, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}})
		return acl, r.errors.count
	}
	f.Fuzz(func(t *testing.T, text string) {
		acl, refusals := read(text)
		if refusals > 0 && grants(acl) || acl.Everyone && !slices.Contains(strings.Fields(text), "*") {
			t.Fatalf("%q grants %+v", text, acl)
		}
		for _, name := range slices.Concat(acl.Users, acl.Groups) {
			if name == "" || !strings.Contains(text, name) || strings.ContainsAny(name, "*, \t\n") {
				t.Errorf("%q grants %q", text, name)
			}
		}
		if !acl.Everyone {
			again, _ := read(strings.Join(acl.Users, ",") + " " + strings.Join(acl.Groups, ","))
			same(t, text, again, acl)
		}
	})
}
