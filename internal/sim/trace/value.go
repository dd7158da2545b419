package trace

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Names that the readers give to what their formats leave unnamed.
const (
	GPU           = "nvidia.com/gpu"
	GPUModelLabel = "nvidia.com/gpu.product"
	// PoolLabel stands for a label of YARN, as in a converted configuration.
	PoolLabel = "allot.dev/pool"
	RackLabel = "allot.dev/rack"
)

const mebibyte = 1 << 20

// Times are kept to the microsecond, as the engine keeps them.
func fromMillis(value float64) time.Duration {
	return time.Duration(math.Round(value*1e3)) * time.Microsecond
}

func fromSeconds(value float64) time.Duration { return fromMillis(value * 1e3) }

func parseNumber(text string, least, most float64) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case math.IsNaN(value) || err != nil && !math.IsInf(value, 0):
		return 0, fmt.Errorf("%.40q is not a number", text)
	case value < least:
		return 0, fmt.Errorf("%.40s is less than %s", strings.TrimSpace(text), strconv.FormatFloat(least, 'f', -1, 64))
	case value > most:
		return 0, fmt.Errorf("%.40s is over the limit of %s", strings.TrimSpace(text), strconv.FormatFloat(most, 'f', -1, 64))
	}
	return value, nil
}

func parseWhole(text string, least, most int) (int, error) {
	value, err := parseNumber(text, float64(least), float64(most))
	if value != math.Trunc(value) {
		return 0, fmt.Errorf("%.40q is not a whole number", text)
	}
	return int(value), err
}

var clockPattern = regexp.MustCompile(`^(?:(\d+)-)?(\d+):(\d\d):(\d\d(?:\.\d+)?)$`)

// parseSpan reads seconds, a duration such as 1h30m, or [days-]hours:minutes:seconds.
func parseSpan(text string) (time.Duration, error) {
	seconds := text
	if span, err := time.ParseDuration(strings.ReplaceAll(text, " ", "")); err == nil {
		seconds = strconv.FormatFloat(span.Seconds(), 'f', -1, 64)
	} else if _, err := strconv.ParseFloat(text, 64); err != nil {
		parts := clockPattern.FindStringSubmatch(text)
		if parts == nil {
			return 0, fmt.Errorf("%.40q is neither seconds nor a duration such as 1h30m or 1:30:00", text)
		}
		var sum float64
		for i, unit := range []float64{24 * 3600, 3600, 60, 1} {
			value, _ := strconv.ParseFloat(parts[1+i], 64) // The days may be absent.
			sum += value * unit
		}
		seconds = strconv.FormatFloat(sum, 'f', -1, 64)
	}
	value, err := parseNumber(seconds, 0, MaxTime.Seconds())
	return fromSeconds(value), err
}

var (
	dateLayouts = func() []string {
		layouts := []string{time.RFC3339, time.RFC1123Z, time.ANSIC, "2006-01-02 15:04:05 -0700 MST"}
		for _, day := range []string{"2006-1-2", "2006/1/2", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
			for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM"} {
				for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
					layouts = append(layouts, day+clock+zone)
				}
			}
			layouts = append(layouts, day)
		}
		return layouts
	}()
	ambiguousDate = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d\d`)
)

// calendar reads the moments of one file, which are all spans or all dates.
type calendar struct {
	spans, dates bool
	layout       string // of the last date
}

// moment returns a span as it is, and a date as the time since 1970. A date with no zone is in UTC.
func (c *calendar) moment(text string) (time.Duration, error) {
	span, err := parseSpan(text)
	if _, notNumber := strconv.ParseFloat(text, 64); err == nil || notNumber == nil {
		c.spans = true
	} else {
		span, err = c.date(text)
		c.dates = c.dates || err == nil
	}
	if err == nil && c.spans && c.dates {
		return 0, fmt.Errorf("%.40q mixes seconds and dates in one file; use one of them", text)
	}
	return span, err
}

func (c *calendar) date(text string) (time.Duration, error) {
	date, err := time.Parse(c.layout, text)
	for i := 0; err != nil && i < len(dateLayouts); i++ {
		c.layout = dateLayouts[i]
		date, err = time.Parse(c.layout, text)
	}
	since := date.Sub(time.Unix(0, 0))
	switch {
	case err != nil && ambiguousDate.MatchString(text):
		return 0, fmt.Errorf("%.40q may have the day or the month first; write the year first, as in 2025-01-31 14:30:00", text)
	case err != nil:
		return 0, fmt.Errorf("%.40q is neither seconds nor a date such as 2025-01-31 14:30:00", text)
	case since < 0 || since > MaxTime:
		return 0, fmt.Errorf("%.40q is not between 1970 and 2069", text)
	}
	return since.Truncate(time.Microsecond), nil
}

const storageName, hugePagesPrefix = "ephemeral-storage", "hugepages-"

// resourceNames has the short names of resources. Any other has a slash, or is a size of huge pages.
var resourceNames = map[string]string{
	"cpu": resource.VCoreName, "cpus": resource.VCoreName, "cores": resource.VCoreName, "vcore": resource.VCoreName, "vcores": resource.VCoreName,
	"memory": resource.MemoryName, "mem": resource.MemoryName, "gpu": GPU, "gpus": GPU, "ephemeral_storage": storageName,
}

var quantityPattern = regexp.MustCompile(`^([0-9.]+(?:[eE][-+]?\d+)?)\s*(m|[kMGT]B?|[KMGT]iB?)?$`)

// parseQuantity reads an amount as Kubernetes writes it, or with a B after the suffix.
func parseQuantity(name, text string) (int64, error) {
	parts := quantityPattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%.40q is not a quantity such as 2, 0.5, 500m or 4Gi", text)
	}
	unit, err := resource.Parse(name, "1"+strings.TrimSuffix(parts[2], "B"))
	if err != nil {
		return 0, fmt.Errorf("%.40q has the suffix m, which only cpu and gpu take", text)
	}
	value, err := parseNumber(parts[1], 0, float64(resource.Largest/unit))
	value *= float64(unit)
	switch {
	case name == resource.MemoryName && parts[2] == "" && value > 0 && value < mebibyte:
		return 0, fmt.Errorf("%s has no unit, and would be bytes; write %[1]sMi or %[1]sGi", text)
	case name != resource.MemoryName && math.Abs(value-math.Round(value)) > 1e-6:
		return 0, fmt.Errorf("%s is a finer fraction than a pod can ask for", text)
	}
	return int64(math.Round(value)), err
}

// parseLabels reads key=value pairs between spaces, commas or semicolons.
func parseLabels(text string, each func(key, value string)) error {
	for _, pair := range splitList(text) {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return fmt.Errorf("%.40q is not a label such as zone=a", pair)
		}
		each(key, value)
	}
	return nil
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' })
}
