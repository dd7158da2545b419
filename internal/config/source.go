package config

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	policyGroupKey     = "service.policyGroup"
	defaultPolicyGroup = "queues"
	gzipSuffix         = ".gz"
)

// ConfigMapNames are the ConfigMaps that contain the configuration, in the order
// in which they are overlaid.
var ConfigMapNames = []string{"yunikorn-defaults", "yunikorn-configs", "allot"}

// Source is the text of a configuration, and where it was found.
type Source struct {
	Text      []byte
	ConfigMap string            // the name of the one that gave the text; empty if none did
	Key       string            // of the text, such as queues.yaml
	Settings  map[string]string // all other keys
	// LinesBefore is how many lines of a manifest come before the text. It is
	// 0 where the text's lines are not lines of a file, as when it is gzipped.
	LinesBefore int
}

// UnusedSettings names, in order, the settings of YuniKorn's scheduler that mean nothing here.
func (s Source) UnusedSettings() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Settings)), func(key string) bool {
		group, _, _ := strings.Cut(key, ".")
		return key == policyGroupKey || reportingSetters[key] != nil || !slices.Contains([]string{"service", "log", "kubernetes", "health", "event"}, group)
	})
}

// FromNamespace is FromConfigMaps of those in ConfigMapNames, given a namespace's by name.
func FromNamespace(configMaps map[string]*corev1.ConfigMap) (Source, error) {
	var overlay []*corev1.ConfigMap
	for _, name := range ConfigMapNames {
		overlay = append(overlay, configMaps[name])
	}
	return FromConfigMaps(overlay...)
}

// FromConfigMaps overlays ConfigMaps key by key, the later winning, and picks
// the key that service.policyGroup names. Nil entries are skipped. With an
// error, the Source names the ConfigMap and key at fault.
func FromConfigMaps(configMaps ...*corev1.ConfigMap) (Source, error) {
	values := map[string]string{}
	origins := map[string]string{}
	for _, configMap := range configMaps {
		if configMap == nil {
			continue
		}
		for key, value := range configMap.Data {
			values[key] = value
			origins[key] = configMap.Name
		}
		room := MaxSize
		// In sorted order a gzipped key comes after its plain twin, and so wins.
		for _, stored := range slices.Sorted(maps.Keys(configMap.BinaryData)) {
			key, value, err := unpack(stored, configMap.BinaryData[stored], room)
			if err != nil {
				return Source{ConfigMap: configMap.Name, Key: stored}, fmt.Errorf("ConfigMap %s, key %s: %w", configMap.Name, stored, err)
			}
			room = max(room-len(value), 0)
			values[key] = string(value)
			origins[key] = configMap.Name
		}
	}
	key := cmp.Or(values[policyGroupKey], defaultPolicyGroup) + ".yaml"
	source := Source{Text: []byte(values[key]), ConfigMap: origins[key], Key: key, Settings: values}
	delete(values, key)
	return source, nil
}

// unpack gunzips a binaryData key that ends in .gz, to no more than room bytes.
func unpack(key string, value []byte, room int) (string, []byte, error) {
	key, gzipped := cutGzipSuffix(key)
	if !gzipped {
		return key, value, nil
	}
	unzipper, err := gzip.NewReader(bytes.NewReader(value))
	if err == nil {
		value, err = io.ReadAll(io.LimitReader(unzipper, int64(room)+1))
	}
	if err != nil {
		return "", nil, fmt.Errorf("corrupt gzip: %w", err)
	}
	if len(value) > room {
		return "", nil, fmt.Errorf("gunzipped, the data is larger than the limit of %d MiB", MaxSize>>20)
	}
	return key, value, nil
}

func cutGzipSuffix(key string) (string, bool) {
	if end := len(key) - len(gzipSuffix); end >= 0 && strings.EqualFold(key[end:], gzipSuffix) {
		return key[:end], true
	}
	return key, false
}
