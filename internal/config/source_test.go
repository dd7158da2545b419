package config

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func gzipped(t *testing.T, text string) []byte {
	t.Helper()
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	if _, err := w.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func configMapOf(name string, data map[string]string, binary map[string][]byte) *corev1.ConfigMap {
	m := &corev1.ConfigMap{Data: data, BinaryData: binary}
	m.Name = name
	return m
}

func TestFromConfigMaps(t *testing.T) {
	type data = map[string]string
	type binary = map[string][]byte
	first := configMapOf("first", data{"queues.yaml": "one", "a": "1", "b": "1"}, nil)
	for name, c := range map[string]struct {
		second *corev1.ConfigMap
		want   Source
	}{
		"nil":      {nil, Source{Text: []byte("one"), ConfigMap: "first", Key: "queues.yaml", Settings: data{"a": "1", "b": "1"}}},
		"settings": {configMapOf("second", data{"b": "2"}, nil), Source{Text: []byte("one"), ConfigMap: "first", Key: "queues.yaml", Settings: data{"a": "1", "b": "2"}}},
		"gzip beats data": {
			configMapOf("second", data{"queues.yaml": "two"}, binary{"queues.yaml.GZ": gzipped(t, "three")}),
			Source{Text: []byte("three"), ConfigMap: "second", Key: "queues.yaml", Settings: data{"a": "1", "b": "1"}},
		},
		"policy group": {
			configMapOf("second", data{"service.policyGroup": "night"}, binary{"night.yaml": []byte("two")}),
			Source{Text: []byte("two"), ConfigMap: "second", Key: "night.yaml", Settings: data{"a": "1", "b": "1", "queues.yaml": "one", "service.policyGroup": "night"}},
		},
	} {
		got, err := FromConfigMaps(first, c.second)
		if err != nil {
			t.Fatal(err)
		}
		same(t, name, got, c.want)
	}
	if got, err := FromConfigMaps(); err != nil || len(got.Text) > 0 || got.ConfigMap != "" {
		t.Errorf("no ConfigMaps: %+v, %v", got, err)
	}

	whole := gzipped(t, Builtin)
	for want, value := range map[string][]byte{
		"corrupt gzip: gzip: invalid header": []byte(Builtin),
		"corrupt gzip: unexpected EOF":       whole[:len(whole)-4],
		"larger than the limit":              gzipped(t, strings.Repeat(" ", MaxSize+1)),
	} {
		got, err := FromConfigMaps(first, configMapOf("second", nil, binary{"queues.yaml.gz": value}))
		if err == nil || !strings.Contains(err.Error(), want) || got.ConfigMap != "second" {
			t.Errorf("%q, %v; want second, %s", got.ConfigMap, err, want)
		}
	}
}

func TestFromFile(t *testing.T) {
	manifest := func(name, rest string) string {
		return "---\nkind: ConfigMap\nmetadata: {name: " + name + "}\n" + rest + "\n"
	}
	block := func(text string) string { return "data:\n  queues.yaml: |\n    " + text }
	zipped := "binaryData: {queues.yaml.gz: " + base64.StdEncoding.EncodeToString(gzipped(t, "zipped")) + "}"
	for _, c := range []struct {
		content, text string
		linesBefore   int
	}{
		{"partitions: [] # of a kind", "partitions: [] # of a kind", 0},
		{"kind: [", "kind: [", 0},
		{manifest("any", block("a")), "a\n", 5},
		{"---\n# empty\n---\nkind: Service\n" + manifest("any", block("a")), "a\n", 9},
		{manifest("allot", block("a")) + manifest("yunikorn-configs", block("b")) + manifest("other", block("c")), "a\n", 5},
		{manifest("any", block("a")+"\n"+zipped), "zipped", 0},
		{`{"kind": "List", "items": [{"kind": "ConfigMap", "data": {"queues.yaml": "a"}}]}`, "a", 0},
	} {
		got, err := FromFile([]byte(c.content))
		if err != nil || string(got.Text) != c.text || got.LinesBefore != c.linesBefore {
			t.Errorf("%q: %q after %d lines, %v", c.content, got.Text, got.LinesBefore, err)
		}
	}
	for want, content := range map[string]string{
		"no ConfigMap with the key queues.yaml": manifest("allot", "data: {queue.yaml: a}"),
		"line 4: queues.yaml must be text":      manifest("allot", "data: {queues.yaml: {partitions: []}}"),
		"not base64":                            manifest("allot", "binaryData: {queues.yaml.gz: '!'}"),
		"corrupt gzip":                          manifest("allot", "binaryData: {queues.yaml.gz: AAAA}"),
		"malformed YAML":                        manifest("allot", block("a")) + "---\n[",
	} {
		if _, err := FromFile([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

func TestBothSidesOfAConflictHaveTheLinesOfTheFile(t *testing.T) {
	_, err := Source{Text: []byte(inRoot("{name: a}", "{name: a}")), LinesBefore: 10}.Load()
	if want := "line 13: root: two children are named a, ignoring case; the first is on line 12"; err == nil || err.Error() != want {
		t.Errorf("%v, want %s", err, want)
	}
}

func TestASettingThatIsHonouredIsNotCalledUnused(t *testing.T) {
	source := Source{Settings: map[string]string{
		"service.policyGroup": "queues", "health.checkInterval": "1m", "event.trackingEnabled": "true", "event.ringBufferCapacity": "5",
		"event.RESTResponseSize": "5", "event.maxStreams": "5", "event.maxStreamsPerHost": "5",
		"event.requestCapacity": "5", "log.level": "INFO", "note": "ours",
	}}
	if got, want := strings.Join(source.UnusedSettings(), " "), "event.requestCapacity log.level"; got != want {
		t.Errorf("the unused settings are %q, want %q", got, want)
	}
}
