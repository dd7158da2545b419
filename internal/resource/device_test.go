package resource

import (
	"maps"
	"testing"
)

func TestDevicesAreCountedInThousandths(t *testing.T) {
	for _, c := range []struct {
		name, text, formatted string
		value                 int64
	}{
		{"nvidia.com/gpu", "4", "4", 4000},
		{"nvidia.com/gpu", "0.25", "0.25", 250},
		{"amd.com/gpu", "1500m", "1.5", 1500},
		{"gpu.intel.com/xe", ".1250", "0.125", 125},
		{"fpga.example.com", "2", "2", 2000},
		{"nvidia.com/gpu", "1E", "9223372036854775.807", Unlimited},
		{"gpu.intel.com/memory.max", "16G", "16000000000", 16e9},
		{"attachable-volumes-csi-ebs.csi.aws.com", "25", "25", 25},
	} {
		value, err := Parse(c.name, c.text)
		if err != nil || value != c.value || Format(c.name, value) != c.formatted {
			t.Errorf("%s %s is %d (%v), written as %s", c.name, c.text, value, err, Format(c.name, value))
		}
	}
	for name, text := range map[string]string{"nvidia.com/gpu": "0.0001", "example.com/fpga": "0.5", "amd.com/gpu": "."} {
		if value, err := Parse(name, text); err == nil {
			t.Errorf("%s %s is read as %d", name, text, value)
		}
	}
}

func TestJSONCountsADeviceAsOne(t *testing.T) {
	amounts := map[string]int64{"nvidia.com/gpu": 2250, "amd.com/gpu": -500, VCoreName: 1500, MemoryName: 1<<60 + 1}
	data, err := MarshalAmounts(amounts)
	if want := `{"amd.com/gpu":-0.5,"memory":1152921504606846977,"nvidia.com/gpu":2.25,"vcore":1500}`; err != nil || string(data) != want {
		t.Fatalf("got %s (%v), want %s", data, err, want)
	}
	if read, err := UnmarshalAmounts(data); err != nil || !maps.Equal(read, amounts) {
		t.Errorf("it is read as %v (%v)", read, err)
	}
}
