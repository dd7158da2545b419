package yarn

import (
	"strings"
	"testing"
)

// emr writes JSON in which ~ stands for the common prefix, and @ for the properties of one queue a.
func emr(text string) []byte {
	text = strings.ReplaceAll(text, "@", `{"~root.queues": "a", "~root.a.capacity": "30"}`)
	return []byte(strings.ReplaceAll(text, "~", keyPrefix))
}

func TestEMR(t *testing.T) {
	const scheduler = `{"Classification": "capacity-scheduler", "Properties": @}`
	for _, c := range []struct{ name, text, note string }{
		{"a list", "[" + scheduler + "]", ""},
		{"one object, after a byte order mark", "\ufeff\r\n" + scheduler, ""},
		{"the console's", `[{"properties": @, "configurations": [], "classification": "capacity-scheduler"}]`, ""},
		{"describe-cluster", `{"Cluster": {"Id": "j-1", "Configurations": [` + scheduler + `]}}`, ""},
		{"CloudFormation", `{"Resources": {"C": {"Properties": {"Configurations": [{"Classification": "capacity-scheduler", "ConfigurationProperties": @}]}}}}`, ""},
		{"a number", `{"Classification": "capacity-scheduler", "Properties": {"~root.queues": "a", "~root.a.capacity": 30}}`, ""},
		{"another classification", "[" + scheduler + ",\n" + `{"Classification": "spark", "Properties": {"~root.a.capacity": "1"}}]`, `line 2: dropped: the classification "spark"`},
		{"an unknown key", "[" + scheduler + `, {"Classification": "yarn-site", "Properties": {` + "\n\n" + `"x": "1"}}]`, "line 3: x: dropped"},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := convert(t, emr(c.text))
			result.notes(t, c.note)
			if got := capacityIn(result.Tree, result.Lookup("root.a"), 0); got != "30/30 100/100" {
				t.Errorf("the queue has %s", got)
			}
		})
	}
}

func TestEMRsSiteSettingsAreRead(t *testing.T) {
	result, err := Convert(emr(`[{"Classification": "capacity-scheduler", "Properties": @},
		{"Classification": "yarn-site", "Properties": {"yarn.resourcemanager.scheduler.monitor.enable": false}}]`))
	if err != nil || !strings.Contains(string(result.YAML), "enabled: false") {
		t.Errorf("%v, %+v", err, result)
	}
}

func TestBadEMR(t *testing.T) {
	const head = `[{"Classification": "capacity-scheduler", "Properties": `
	for text, want := range map[string]string{
		head + "@},\n]":             "line 1: malformed JSON",
		head + "\n@\n":              "malformed JSON: unexpected EOF",
		head + "{\n\"a\" \"b\"}}]":  "line 2: malformed JSON",
		strings.Repeat("[", 20_000): "malformed JSON: exceeded max depth",
		"// ours\n" + head + "@}]":  "line 1: malformed JSON: invalid character '/'",
		"[]":                        "no Classification capacity-scheduler",
		head + `{"~maximum-applications": "5"}}]`:            "on the primary node",
		head + `{"~root.queues": ["a"]}}]`:                   "root.queues: the value is a list or an object",
		head + "{" + strings.Repeat(`"a":1,`, MaxSettings+1): "more settings than the limit",
	} {
		if _, err := Convert(emr(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %v, want %s", text, err, want)
		}
	}
}
