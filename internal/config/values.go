package config

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// The values that hold a configuration.
const (
	ownValue      = "queues"           // allot's chart: the text
	defaultsValue = "yunikornDefaults" // YuniKorn's chart: the data of a ConfigMap
	earlyValue    = "configuration"    // YuniKorn's chart before 1.2: the text
)

// otherValues tell the values of either chart where those hold no configuration.
var otherValues = []string{"image", "schedulerNames", "scheduler", "admission", "embedAdmissionController", "admissionController"}

// fromValues returns the ConfigMaps that a Helm chart would make of its values,
// and whether the keys are values at all. Those of a subchart are under its name.
func (r reader) fromValues(keys fields) (manifests []*manifest, found bool) {
	if keys.get("partitions").node != nil {
		return nil, false
	}
	for _, entry := range keys {
		switch {
		case entry.key == defaultsValue:
			manifests = append(manifests, r.manifestOf("yunikorn-defaults", r.entries(entry)))
		case entry.key == ownValue && entry.node.Kind != yaml.SequenceNode: // A list is a partition's, out of place.
			manifests = r.appendText(manifests, "allot", entry)
		case entry.key == earlyValue:
			manifests = r.appendText(manifests, "yunikorn-configs", entry)
		case (entry.key == "allot" || entry.key == "yunikorn") && entry.node.Kind == yaml.MappingNode:
			below, _ := r.fromValues(r.entries(entry))
			manifests = append(manifests, below...)
		case !slices.Contains(otherValues, entry.key):
			continue
		}
		found = true
	}
	return manifests, found
}

// appendText adds a ConfigMap for a value that is the text of a queues.yaml. A chart makes none of an empty one.
func (r reader) appendText(manifests []*manifest, name string, value field) []*manifest {
	if !r.is(value, yaml.ScalarNode, wantBlock) || value.node.Value == "" {
		return manifests
	}
	value.key = defaultPolicyGroup + ".yaml"
	return append(manifests, r.manifestOf(name, fields{value}))
}
