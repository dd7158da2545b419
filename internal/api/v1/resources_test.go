package v1

import (
	"encoding/json"
	"maps"
	"testing"
)

func TestJSONCountsADeviceAsOne(t *testing.T) {
	amounts := Resources{"nvidia.com/gpu": 2250, "amd.com/gpu": -500, "vcore": 1500, "memory": 1<<60 + 1}
	data, err := json.Marshal(amounts)
	if want := `{"amd.com/gpu":-0.5,"memory":1152921504606846977,"nvidia.com/gpu":2.25,"vcore":1500}`; err != nil || string(data) != want {
		t.Fatalf("got %s (%v), want %s", data, err, want)
	}
	var read Resources
	if err := json.Unmarshal(data, &read); err != nil || !maps.Equal(read, amounts) {
		t.Errorf("it is read as %v (%v)", read, err)
	}
}

func TestAnOddNameStaysText(t *testing.T) {
	if text, err := json.Marshal(Resources{"a\"\n": 1, "b": 2}); err != nil || string(text) != `{"a\"\n":1,"b":2}` {
		t.Errorf("%s (%v)", text, err)
	}
}
