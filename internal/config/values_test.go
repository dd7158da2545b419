package config

import (
	"strings"
	"testing"
)

func TestQueuesAreFoundInHelmValues(t *testing.T) {
	for _, c := range []struct {
		content, text string
		linesBefore   int
	}{
		{"image: {tag: '1'}\nqueues: |\n  a\n", "a\n", 2},
		{"USER-SUPPLIED VALUES:\nqueues: \"a\\nb\"\n", "a\nb", 0},
		{`{"queues": "a"}`, "a", 0},
		{"yunikornDefaults:\n  log.level: 0\n  queues.yaml: |\n    a\n", "a\n", 3},
		{"yunikornDefaults: {service.policyGroup: night, night.yaml: a, queues.yaml: b}", "a", 0},
		{"tolerations: [{kind: x}]\nconfiguration: |\n  a\n", "a\n", 2},
		{"global: {}\nyunikorn:\n  yunikornDefaults: {queues.yaml: a}", "a", 0},
		{"allot: {queues: a}\nyunikorn: {yunikornDefaults: {queues.yaml: b}}", "a", 0},
		{"queues: ''\nyunikornDefaults: {queues.yaml: b}", "b", 0},
		// These are not values, and the loader says what is wrong with them.
		{"queues: [{name: a}]", "queues: [{name: a}]", 0},
		{"{partitions: [], queues: a}", "{partitions: [], queues: a}", 0},
	} {
		got, err := FromFile([]byte(c.content))
		if err != nil || string(got.Text) != c.text || got.LinesBefore != c.linesBefore {
			t.Errorf("%q: %q after %d lines, %v", c.content, got.Text, got.LinesBefore, err)
		}
	}
}

func TestValuesWithoutQueuesAreCalledSo(t *testing.T) {
	const none = "these are a Helm chart's values, and hold no queues.yaml"
	for content, want := range map[string]string{
		string(readFile(t, "../../deploy/values.yaml")):          none,
		string(readFile(t, "../../deploy/values-yunikorn.yaml")): none,
		"yunikornDefaults: {log.level: INFO}":                    none,
		"image: {}\nqueues:\n  partitions: []":                   "line 2: queues must be text (put | after the key), not a map",
		"yunikornDefaults:\n  queues.yaml:\n    partitions: []":  "line 2: queues.yaml must be text (put | after the key), not a map",
	} {
		if _, err := FromFile([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

func TestYuniKornsValuesLoad(t *testing.T) {
	source, err := FromFile(readFile(t, "testdata/helm-values.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := source.Load()
	if err != nil || loaded.Queues != 2 {
		t.Errorf("%+v, %v", loaded, err)
	}
}
