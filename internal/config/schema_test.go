package config

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

const schemaPath = "../../docs/queues.schema.json"

func TestSchemaHasTheKeysOfTheLoader(t *testing.T) {
	type object struct {
		Properties map[string]struct{ Examples []string }
	}
	var schema struct {
		object
		Defs map[string]object `json:"$defs"`
	}
	if err := json.Unmarshal(readFile(t, schemaPath), &schema); err != nil {
		t.Fatal(err)
	}
	schema.Defs["top"] = schema.object
	want := map[string][]string{
		"top": topKeys, "partition": partitionKeys, "nodePool": nodePoolKeys, "nodeSort": nodeSortKeys,
		"preemption": preemptionKeys, "reservation": reservationKeys, "resolver": resolverKeys, "queue": queueKeys, "template": templateKeys,
		"resources": resourcesKeys, "poolTerms": poolTermsKeys, "properties": propertyKeys, "limit": limitKeys,
		"rule": ruleKeys, "filter": filterKeys, "usage": usageKeys, "budget": budgetKeys, "window": windowKeys,
	}
	for name, def := range schema.Defs {
		same(t, name, slices.Sorted(maps.Keys(def.Properties)), slices.Sorted(slices.Values(want[name])))
		delete(want, name)
	}
	same(t, "objects that the schema lacks", len(want), 0)
	same(t, "rules", schema.Defs["rule"].Properties["name"].Examples, ruleNames)
	same(t, "resolvers", schema.Defs["resolver"].Properties["type"].Examples, resolverTypes)
	for key, p := range schema.Defs["properties"].Properties {
		for _, example := range p.Examples {
			_, warnings := accept(t, inRoot("{name: a, properties: {"+key+": "+example+"}}"))
			same(t, key+": "+example, warnings, "")
		}
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(path string) error {
		text, err := yaml.YAMLToJSON(readFile(t, path))
		if err != nil {
			t.Fatal(err)
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
	for _, path := range slices.Concat(glob(t, "testdata/*/*.yaml"), glob(t, examples)) {
		if _, err := Load(readFile(t, path)); err != nil {
			continue
		}
		if err := validate(path); err != nil {
			t.Errorf("%s loads, but: %v", path, err)
		}
	}
	for _, name := range []string{
		"acl-three-fields", "filter-unknown-type", "key-unknown-camel-case", "limit-resources-bad-suffix",
		"maxapplications-negative", "nodesort-negative-weight", "nodesort-type-capitalised", "partition-without-queues",
		"quantity-fraction", "queue-name-65-characters", "queue-name-with-dot", "rule-parent-name-with-dash",
	} {
		if validate("testdata/reject/"+name+".yaml") == nil {
			t.Errorf("the schema accepts %s", name)
		}
	}
}
