package whatif

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/allot-scheduler/allot/internal/scheduler"
)

func TestBadNodes(t *testing.T) {
	for text, want := range map[string]string{
		"nodes.yaml":          "neither a file",
		"0xnode-7":            "less than 1",
		"1000000000000xcpu=1": "over the limit",
		"1xcpu=1,vcore=2":     "given twice",
		"1xcpu=1,zone=a":      "labels follow a colon",
		"1xcpu=-1":            "not a quantity",
		"1xcpu=1e999999999":   "over the limit",
		"1xcpu=1,memory=128":  "has no unit",
		"1xcpu=1,memory":      "not a quantity",
		"1xcpu=1:zone":        "not a label",
	} {
		if _, err := ParseNodes(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", text, err, want)
		}
	}
}

func TestManifests(t *testing.T) {
	const one = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}}`
	for text, want := range map[string]int{
		"\ufeff" + one:        1,
		one + "\r---\r" + one: 2,
		"# note\r\n---\r\n" + one + "\r\n---\r\n---\r\n" + one:                     2,
		`{"apiVersion": "v1", "kind": "List", "items": [` + one + "," + one + "]}": 2,
	} {
		if got := len(must(ReadManifests(strings.NewReader(text)))(t)); got != want {
			t.Errorf("%q has %d objects, want %d", text, got, want)
		}
	}
	for want, text := range map[string]string{
		"holds no object":                            "# nothing",
		"document 2: it is not a Kubernetes":         one + "\n---\npartitions: []",
		"document 2: yaml: line 4":                   one + "\n---\na: b\n c: d",
		`line 2: mapping key "kind" already defined`: "kind: Pod\nkind: Job",
		`Pod "p": unknown field "spec.priorty"`:      "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {priorty: 1}}",
		"item 1: it is not a Kubernetes":             "{apiVersion: v1, kind: List, items: [7]}",
		"larger than the limit of 32 MiB":            strings.Repeat(" ", MaxManifestSize+1),
	} {
		if _, err := ReadManifests(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func FuzzReadManifests(f *testing.F) {
	f.Add([]byte(pod("p", "labels: {a: b}", "priority: 1")))
	f.Add([]byte("{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Node, status: {capacity: {cpu: 1}}}, {apiVersion: a/b, kind: C}]}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		objects, err := ReadManifests(bytes.NewReader(text))
		if (err == nil) != (len(objects) > 0) {
			t.Errorf("%d objects, and the error %v", len(objects), err)
		}
		_, _ = NodesOf(objects)
	})
}

func TestTextKeepsUsersWordsAsTextAndLongTablesShort(t *testing.T) {
	r := Report{Notes: []string{"\x1b[2J"}}
	for range shownRows + 5 {
		r.Pods = append(r.Pods, PodChange{Name: "p", After: PodState{State: scheduler.Waits, Message: "a\x1b[2J\nb"}})
	}
	var text strings.Builder
	must(0, r.WriteText(&text))(t)
	if got := text.String(); strings.Contains(got, "\x1b") || strings.Count(got, "a�[2J�b") != shownRows || !strings.Contains(got, "and 5 more") {
		t.Error(got)
	}
}

func TestCostlyManifestsAreRefused(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\n"
	var keys strings.Builder
	for i := range mostKeys + 1 {
		fmt.Fprintf(&keys, "k%d: v\n", i)
	}
	for want, text := range map[string]string{
		"more than the limit of 50000 values": strings.Repeat("- a\n", 1<<20),
		"more than the limit of 1000 keys":    pod + keys.String(),
		"with aliases expanded":               pod + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 100) + "]",
	} {
		if _, err := ReadManifests(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}
