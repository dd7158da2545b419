package whatif

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestJSONCountsEachDeviceAsOne(t *testing.T) {
	for name, want := range map[string]string{
		"nvidia.com/gpu": `"after":{"guarantee":8,"max":16,"used":0.5}`,
		"vcore":          `"after":{"guarantee":8000,"max":16000,"used":500}`,
	} {
		report := Report{Capacities: []CapacityChange{{Resource: name, After: Capacity{Guarantee: 8000, Max: 16000, Used: 500}}}}
		if text := string(must(json.Marshal(report))(t)); !strings.Contains(text, want) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
}
