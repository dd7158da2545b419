package config

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

// maxDeviceClasses is the most classes that the setting may map.
const maxDeviceClasses = 256

// deviceClasses reads the resource that each of some DeviceClasses is counted as.
func (r reader) deviceClasses(f field) map[string]string {
	entries := r.entries(f)
	if len(entries) > maxDeviceClasses {
		r.errorf(f.line, "%d classes are more than the limit of %d", len(entries), maxDeviceClasses)
		return nil
	}
	var classes map[string]string
	for _, entry := range entries {
		name := resource.Canonical(r.text(entry))
		switch {
		case len(validation.IsDNS1123Subdomain(entry.key)) > 0:
			r.errorf(entry.line, "%s is not the name of a DeviceClass", text.Quote(entry.key))
		case !resource.Divisible(name) && (!strings.Contains(name, "/") || len(validation.IsQualifiedName(name)) > 0):
			r.errorf(entry.line, "the class %s cannot count as %s; use an extended resource, such as nvidia.com/gpu", entry.key, text.Quote(name))
		case classes == nil:
			classes = map[string]string{entry.key: name}
		default:
			classes[entry.key] = name
		}
	}
	return classes
}
