package config

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/allot-scheduler/allot/internal/yamlsize"
)

// manifest is a ConfigMap in a file.
type manifest struct {
	configMap corev1.ConfigMap
	// literal has the line of the | of each value that is written as a
	// literal block, the one style whose lines are lines of the file.
	literal map[string]int
}

// wantBlock is what a value must be that holds a text.
const wantBlock = "text (put | after the key)"

// wrapping is what a file has around a configuration.
type wrapping int

const (
	bare wrapping = iota
	inManifests
	inValues
)

// FromFile finds the configuration in the content of a file: a queues.yaml, the
// values of allot's or YuniKorn's Helm chart, or Kubernetes manifests with
// ConfigMaps among them. Those in ConfigMapNames are overlaid as in a cluster;
// if there are none, all are, in the file's order. Any error is an *Error.
func FromFile(content []byte) (Source, error) {
	r := reader{findings: &findings{}}
	text, ok := r.plainText(content)
	if !ok || !r.withinDensity(text, 0) {
		return Source{}, r.refusal()
	}
	manifests, wrapped := r.manifests(text)
	if wrapped == bare {
		return Source{Text: content}, nil
	}
	if err := r.refusal(); err != nil {
		return Source{}, err
	}
	manifests = inOverlayOrder(manifests)
	configMaps := make([]*corev1.ConfigMap, len(manifests))
	for i, m := range manifests {
		configMaps[i] = &m.configMap
	}
	source, err := FromConfigMaps(configMaps...)
	if err != nil {
		r.errorf(0, "%v", err)
		return Source{}, r.refusal()
	}
	for _, m := range slices.Backward(manifests) {
		if m.hasBinary(source.Key) {
			return source, nil
		}
		if _, ok := m.configMap.Data[source.Key]; ok {
			source.LinesBefore = m.literal[source.Key]
			return source, nil
		}
	}
	if wrapped == inValues {
		r.errorf(0, "these are a Helm chart's values, and hold no %s in %s or %s; give the file or the ConfigMap that has the queues",
			source.Key, ownValue, defaultsValue)
	} else {
		r.errorf(0, "the manifest holds no ConfigMap with the key %s", source.Key)
	}
	return Source{}, r.refusal()
}

func (m *manifest) hasBinary(key string) bool {
	for stored := range m.configMap.BinaryData {
		if name, _ := cutGzipSuffix(stored); name == key {
			return true
		}
	}
	return false
}

func inOverlayOrder(all []*manifest) []*manifest {
	var known []*manifest
	for _, name := range ConfigMapNames {
		for _, m := range all {
			if m.configMap.Name == name {
				known = append(known, m)
			}
		}
	}
	if len(known) == 0 {
		return all
	}
	return known
}

// isPlainlyBare spares a large queues.yaml a second parse.
func isPlainlyBare(text []byte) bool {
	const key = "partitions:"
	hasPartitions := bytes.HasPrefix(text, []byte(key)) || bytes.Contains(text, []byte("\n"+key))
	return hasPartitions && !bytes.Contains(text, []byte("kind:")) && !bytes.Contains(text, []byte(`"kind"`))
}

// manifests returns the ConfigMaps that a text has or stands for. Its first
// document with any content decides how they are wrapped.
func (r reader) manifests(text []byte) (manifests []*manifest, wrapped wrapping) {
	if isPlainlyBare(text) {
		return nil, bare
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	sizes := &yamlsize.Expansion{Most: MaxValues}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return manifests, wrapped
		} else if err != nil {
			r.malformed(err, text, 0)
			return nil, wrapped
		}
		top := document.Content[0]
		if !r.withinExpansion(sizes, top) {
			return nil, wrapped
		}
		if isNull(top) {
			continue
		}
		keys := r.entries(field{"a manifest", top.Line, top})
		if wrapped == inManifests || keys.get("kind").given() {
			wrapped = inManifests
			manifests = r.appendConfigMaps(manifests, keys)
			continue
		}
		if made, found := r.fromValues(keys); found {
			return made, inValues
		}
		return nil, bare
	}
}

func (r reader) appendConfigMaps(manifests []*manifest, keys fields) []*manifest {
	switch r.text(keys.get("kind")) {
	case "List", "ConfigMapList":
		for _, item := range r.objects(keys.get("items")) {
			manifests = r.appendConfigMaps(manifests, r.entries(item))
		}
	case "ConfigMap":
		manifests = append(manifests, r.configMap(keys))
	}
	return manifests
}

func (r reader) manifestOf(name string, data fields) *manifest {
	m := &manifest{literal: map[string]int{}}
	m.configMap.Name = name
	m.configMap.Data = map[string]string{}
	for _, entry := range data {
		if r.is(entry, yaml.ScalarNode, wantBlock) {
			m.configMap.Data[entry.key] = entry.node.Value
		} else {
			m.configMap.Data[entry.key] = ""
		}
		if entry.node.Style&yaml.LiteralStyle != 0 {
			m.literal[entry.key] = entry.node.Line
		}
	}
	return m
}

func (r reader) configMap(keys fields) *manifest {
	name := r.text(r.entries(keys.get("metadata")).get("name"))
	m := r.manifestOf(name, r.entries(keys.get("data")))
	m.configMap.BinaryData = map[string][]byte{}
	for _, entry := range r.entries(keys.get("binaryData")) {
		value, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(r.text(entry)), ""))
		if err != nil {
			r.errorf(entry.line, "%s is not base64: %v", entry.key, err)
		}
		m.configMap.BinaryData[entry.key] = value
	}
	return m
}
