package resource

import "testing"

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
