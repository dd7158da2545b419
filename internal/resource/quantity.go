// Package resource holds amounts of named resources: as text, as a sparse List
// at the edges, and as a dense Vector inside the core.
package resource

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Names of the resources that every cluster has. CPU is called vcore and is
// counted in thousandths; memory is in bytes. See Divisible for GPUs.
const (
	VCoreName  = "vcore"
	MemoryName = "memory"
	PodsName   = "pods"
)

var (
	quantityPattern = regexp.MustCompile(`^([0-9]+)\s*([A-Za-z]*)$`)
	fractionPattern = regexp.MustCompile(`^\s*[0-9]*\.[0-9]+\s*$`)
	multipliers     = map[string]int64{
		"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50, "Ei": 1 << 60,
	}
)

// Parse reads a quantity of the named resource as queues.yaml writes it.
func Parse(name, text string) (int64, error) {
	divisible := Divisible(name)
	if divisible && fractionPattern.MatchString(text) {
		return parseFraction(text)
	}
	parts := quantityPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, fmt.Errorf("%q is not a whole number with an optional suffix (write 500m for 0.5, 1536Mi for 1.5Gi)", text)
	}
	suffix := parts[2]
	unit := Unit(name)
	switch {
	case suffix == "m" && unit == 1:
		return 0, fmt.Errorf("%q has the suffix m, which only vcore and GPUs take", text)
	case suffix == "m":
		suffix = ""
		unit = 1
	}
	multiplier, ok := multipliers[suffix]
	if !ok {
		return 0, fmt.Errorf("%q has the unknown suffix %s (use k M G T P E or Ki Mi Gi Ti Pi Ei)", text, suffix)
	}
	value, err := strconv.ParseInt(parts[1], 10, 64)
	if err == nil && divisible && value <= math.MaxInt64/multiplier {
		return product(value*multiplier, unit), nil // So many devices are no limit.
	}
	if err != nil || value > math.MaxInt64/multiplier/unit {
		return 0, fmt.Errorf("%q does not fit in 64 bits", text)
	}
	return value * multiplier * unit, nil
}

// Format writes a quantity exactly, in a form that Parse reads back.
func Format(name string, value int64) string {
	if name == VCoreName {
		if value%1000 != 0 {
			return strconv.FormatInt(value, 10) + "m"
		}
		return strconv.FormatInt(value/1000, 10)
	}
	if Divisible(name) {
		return formatFraction(value)
	}
	if value != 0 && inBytes(name) {
		for _, suffix := range []string{"Ei", "Pi", "Ti", "Gi", "Mi", "E", "P", "T", "G", "M", "Ki", "k"} {
			if value%multipliers[suffix] == 0 {
				return strconv.FormatInt(value/multipliers[suffix], 10) + suffix
			}
		}
	}
	return strconv.FormatInt(value, 10)
}

// Round writes a quantity for people: like Format, but to one decimal where
// the exact form would be long, and vcore always in cores.
func Round(name string, value int64) string {
	exact := Format(name, value)
	if name == VCoreName {
		return strconv.FormatFloat(float64(value)/1000, 'f', -1, 64)
	}
	if len(exact) <= len("1000Mi") || !inBytes(name) {
		return exact
	}
	for _, suffix := range []string{"Ei", "Pi", "Ti", "Gi", "Mi", "Ki"} {
		if value >= multipliers[suffix] {
			return strconv.FormatFloat(float64(value)/float64(multipliers[suffix]), 'f', 1, 64) + suffix
		}
	}
	return exact
}

func inBytes(name string) bool {
	return name == MemoryName || name == "ephemeral-storage" || strings.HasPrefix(name, "hugepages-")
}

// Notable is false for pods, storage and the like, which every node has and few queues are about.
func Notable(name string) bool {
	return name == VCoreName || name == MemoryName || strings.Contains(name, "/")
}
