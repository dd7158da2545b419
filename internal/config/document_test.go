package config

import (
	"strings"
	"testing"
)

// Parsing takes at least one allocation for each value, so few allocations show that there was none.
func TestADenseTextIsRefusedUnparsed(t *testing.T) {
	fill := func(head, unit, tail string) string {
		return head + strings.Repeat(unit, (MaxSize-len(head)-len(tail))/len(unit)) + tail
	}
	for name, text := range map[string]string{
		"a list in brackets":    fill("[", "1,", "1]"),
		"a list of lines":       fill("partitions:\n", "- abcdef\n", ""),
		"a list of names":       fill("partitions:\n", "- name: queue12345\n", ""),
		"keys without values":   fill("{", "a,", "a}"),
		"empty lists":           fill("[", "[],", "1]"),
		"too many queues":       fill("partitions:\n- queues:\n", "  - {name: q, resources: {guaranteed: {vcore: 1, memory: 1Gi}, max: {vcore: 9, memory: 9Gi}}}\n", ""),
		"directives":            fill("", "%TAG !a! b\n", ""),
		"documents":             fill("kind: List\n", "---\n", ""),
		"a second document":     fill("partitions: [{queues: []}]\n---\n", "- a\n", ""),
		"after a false comment": fill("[\"\n# \",", "a,", "a]"),
	} {
		content := []byte(text)
		var fromFile, loading error
		allocations := testing.AllocsPerRun(1, func() {
			_, fromFile = FromFile(content)
			_, loading = Load(content)
		})
		for _, err := range []error{fromFile, loading} {
			if err == nil || !strings.Contains(err.Error(), "more than the limit of 300000 values") {
				t.Errorf("%s: %v", name, err)
			}
		}
		if allocations > 1000 {
			t.Errorf("%s: %v allocations", name, allocations)
		}
	}
}

func TestTheLargestRealFilesAreDenseEnoughToParse(t *testing.T) {
	for name, text := range map[string]string{
		"queues": inRoot(repeat(MaxQueues-1,
			"{name: q%d, submitacl: 'a,b c', resources: {guaranteed: {vcore: 1, memory: 1Gi}, max: {vcore: 9, memory: 9Gi}}, maxapplications: 5}")),
		"limits": inRoot("{name: a, limits: [" + repeat(80_000, "{users: [u%d], maxresources: {vcore: 1, memory: 1Gi}, maxapplications: 5}") + "]}"),
	} {
		r := quietReader()
		if !r.withinDensity([]byte(text), 0) {
			t.Errorf("%s: %v", name, r.refusal())
		}
	}
}
