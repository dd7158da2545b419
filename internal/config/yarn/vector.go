package yarn

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

const (
	maxWeight = 10_000
	mebibyte  = 1 << 20
	gpuName   = "nvidia.com/gpu"
)

// share is a capacity in one resource, or with no name in every resource.
type share struct {
	resource string
	queue.Share
}

func (s share) zero() bool { return s.Amount == 0 && s.Ratio == 0 }

// vector is a guarantee, a max or the size of a pod. Nil is unset.
type vector []share

func (v vector) index(name string) int {
	return slices.IndexFunc(v, func(s share) bool { return s.resource == name })
}

var (
	amountPattern = regexp.MustCompile(`^([0-9]+\.?[0-9]*|\.[0-9]+)(%|w|[kMGTPmunp]|[KMGTP]i)?$`)
	bytesPerUnit  = map[string]float64{
		"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
	}
	// What YARN counts as 1, in allot's units.
	unitOf = map[string]int64{resource.MemoryName: mebibyte, resource.VCoreName: 1000}
)

// capacity reads any of YARN's forms: 12.5, 2w, or [memory=4Gi,vcores=50%].
func (c *converter) capacity(s *setting) vector {
	value := strings.Join(strings.Fields(s.value), "")
	if strings.HasPrefix(value, "[") {
		v := c.vector(s)
		if at := v.index(resource.MemoryName); at < 0 || v[at].zero() {
			c.note(s, "dropped, as in YARN: a value without memory counts as unset")
			return nil
		}
		return v
	}
	parts := amountPattern.FindStringSubmatch(value)
	if parts == nil || bytesPerUnit[parts[2]] != 0 {
		c.refuse(s, "%s is not a percentage such as 12.5, a weight such as 2w, or amounts such as [memory=4Gi,vcores=2]", text.Quote(s.value))
		return nil
	}
	return vector{{Share: c.ratio(s, parts[1], parts[2])}}
}

// vector reads name=amount pairs, in brackets or not.
func (c *converter) vector(s *setting) vector {
	list := strings.Join(strings.Fields(s.value), "")
	if strings.HasPrefix(list, "[") && strings.HasSuffix(list, "]") {
		list = list[1 : len(list)-1]
	}
	var v vector
	for _, item := range items(list) {
		written, amount, _ := strings.Cut(item, "=")
		parts := amountPattern.FindStringSubmatch(amount)
		if parts == nil || len(validation.IsQualifiedName(written)) > 0 {
			c.refuse(s, "%s is not a resource with an amount, such as memory=4096, memory=4Gi or vcores=2", text.Quote(item))
			return nil
		}
		one := share{resource: c.resourceName(s, written)}
		switch {
		case v.index(one.resource) >= 0:
			c.refuse(s, "%s is given twice", one.resource)
			return nil
		case len(v) == config.MaxResources:
			c.refuse(s, "there are more resources than the limit of %d", config.MaxResources)
			return nil
		case parts[2] == "%" || parts[2] == "w":
			one.Share = c.ratio(s, parts[1], parts[2])
		default:
			one.Amount = c.amount(s, one.resource, parts[1], parts[2])
		}
		v = append(v, one)
	}
	return v
}

func (c *converter) resourceName(s *setting, written string) string {
	switch written {
	case "memory", "memory-mb":
		return resource.MemoryName
	case "vcores":
		return resource.VCoreName
	case "yarn.io/gpu", "gpu":
		c.note(s, "approximated: %s is taken for %s", written, gpuName)
		return gpuName
	}
	if strings.EqualFold(written, "cpu") {
		c.note(s, "approximated: %s is taken for vcores", written)
		return resource.VCoreName
	}
	c.note(s, "the resource %s keeps its name, which the nodes must have too", written)
	return written
}

func (c *converter) ratio(s *setting, number, suffix string) queue.Share {
	value, _ := strconv.ParseFloat(number, 64) // one that is out of range is infinite
	form := queue.Percent
	most := 100.0
	unit := "%"
	if suffix == "w" {
		form = queue.Weight
		most = maxWeight
		unit = suffix
	}
	if value > most {
		c.refuse(s, "%s is above %s%s", text.Quote(number+suffix), decimal(most), unit)
	}
	return queue.Share{Form: form, Ratio: value}
}

// amount follows YARN, which turns an amount with a unit into whole Mi
// whatever the resource, and takes bare memory for Mi.
func (c *converter) amount(s *setting, name, number, suffix string) int64 {
	value, _ := strconv.ParseFloat(number, 64)
	fraction := value != math.Trunc(value)
	if suffix != "" {
		value = value * bytesPerUnit[suffix] / mebibyte
	}
	unit := max(unitOf[name], resource.Unit(name))
	if value*float64(unit) >= math.MaxInt64 {
		c.refuse(s, "%s %s does not fit in 64 bits", name, text.Quote(number+suffix))
		return 0
	}
	amount := int64(value) * unit
	if fraction || suffix != "" && (name != resource.MemoryName || value < 1 && value > 0) {
		c.note(s, "approximated: %s %s is read as %s", name, text.Quote(number+suffix), resource.Format(name, amount))
	}
	return amount
}

// node writes a vector as queues.yaml does.
func (v vector) node() *yaml.Node {
	out := flow(mapping())
	for _, s := range v {
		var value string
		switch s.Form {
		case queue.Absolute:
			value = resource.Format(s.resource, s.Amount)
		case queue.Percent:
			value = decimal(s.Ratio) + "%"
		case queue.Weight:
			value = decimal(s.Ratio) + "w"
		}
		if s.resource == "" {
			return plain(value)
		}
		put(out, s.resource, plain(value))
	}
	return out
}
