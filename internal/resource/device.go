package resource

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Whole is one device, in a resource that is Divisible.
const Whole = 1000

// ClassPrefix and a DeviceClass's name are Kubernetes' own name for the devices of that class.
const ClassPrefix = "deviceclass.resource.kubernetes.io/"

// IsGPU reports whether a resource is some maker's GPUs.
func IsGPU(name string) bool {
	return strings.HasSuffix(name, "/gpu") || name == "gpu.intel.com/i915" || name == "gpu.intel.com/xe"
}

// Divisible reports whether a resource is devices that are counted in thousandths:
// GPUs, and those that are counted under the name of their DeviceClass.
func Divisible(name string) bool {
	if strings.Contains(name, "/") {
		return IsGPU(name) || strings.HasPrefix(name, ClassPrefix)
	}
	return strings.Contains(name, ".") && !isStorage(name)
}

// OfClass is the resource of a DeviceClass that nothing maps to another. It is the
// class's own name, unless that has no dot and so might be taken for a resource such as memory.
func OfClass(class string) string {
	if Divisible(class) {
		return class
	}
	return ClassPrefix + class
}

// Canonical returns the name under which a resource is counted, unless it is a class's that is mapped to another.
func Canonical(name string) string {
	if class, ok := strings.CutPrefix(name, ClassPrefix); ok {
		return OfClass(class)
	}
	return name
}

// Unit is the amount that Kubernetes writes as 1.
func Unit(name string) int64 {
	if name == VCoreName || Divisible(name) {
		return Whole
	}
	return 1
}

// Shown is an amount as JSON has it: devices count as 1 each, and all else as it is.
func Shown(name string, value int64) float64 {
	if Divisible(name) {
		return float64(value) / Whole
	}
	return float64(value)
}

// FromShown undoes Shown.
func FromShown(name string, shown float64) int64 {
	if Divisible(name) {
		shown *= Whole
	}
	if shown >= Unlimited {
		return Unlimited
	}
	return int64(math.Round(shown))
}

// RoundedUp is Shown for readers that know no fractions.
func RoundedUp(name string, value int64) int64 {
	if !Divisible(name) {
		return value
	}
	return Sum(value, Whole-1) / Whole
}

// parseFraction reads an amount of devices that has a decimal point.
func parseFraction(text string) (int64, error) {
	whole, part, _ := strings.Cut(strings.TrimSpace(text), ".")
	part = strings.TrimRight(part, "0")
	if len(part) > 3 {
		return 0, fmt.Errorf("%q is finer than a thousandth of a device", text)
	}
	value, err := strconv.ParseInt(whole+part+"000"[len(part):], 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q does not fit in 64 bits", text)
	}
	return value, nil
}

func formatFraction(value int64) string {
	if value%Whole == 0 {
		return strconv.FormatInt(value/Whole, 10)
	}
	if value < 0 {
		return "-" + formatFraction(-max(value, -Unlimited))
	}
	return strings.TrimRight(fmt.Sprintf("%d.%03d", value/Whole, value%Whole), "0")
}
