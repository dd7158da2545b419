package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/core/window"
	"github.com/allot-scheduler/allot/internal/text"
)

var windowKeys = []string{"name", "selector", "nodes", "queue", "start", "duration", "timezone", "lead", "evict"}

const (
	defaultLead = 24 * time.Hour
	// longestWindow limits a window's duration, and its lead.
	longestWindow = 366 * 24 * time.Hour
)

// windows reads a partition's. Zone is for those that name none.
func (r reader) windows(f field, root *draft, zone *time.Location) []window.Spec {
	items := r.objects(f)
	if len(items) > window.Max {
		r.errorf(f.line, "%d windows are more than the limit of %d; remove those that are over", len(items), window.Max)
		return nil
	}
	var specs []window.Spec
	lines := map[string]int{}
	for _, item := range items {
		keys := r.object(item, windowKeys)
		spec := window.Spec{Name: r.text(keys.get("name")), Evict: r.boolean(keys.get("evict"), false)}
		if !queue.ValidName.MatchString(spec.Name) {
			r.errorf(item.line, "the window name %s %s", text.Quote(spec.Name), nameFault(spec.Name))
			continue
		}
		if first, repeated := lines[spec.Name]; repeated {
			r.errorf(item.line, "the window %s is declared twice, first on line %d", spec.Name, first)
			continue
		}
		lines[spec.Name] = item.line
		spec.Queue = r.windowQueue(keys.get("queue"), root)
		r.windowNodes(&spec, keys, item.line)
		r.windowStart(&spec, keys.get("start"), item.line, cmp.Or(r.timeZone(keys.get("timezone")), zone))
		r.windowLengths(&spec, keys, item.line)
		specs = append(specs, spec)
	}
	return specs
}

// windowNodes insists that the nodes be named, so that a slip does not set the whole cluster aside.
func (r reader) windowNodes(spec *window.Spec, keys fields, line int) {
	selector, nodes := keys.get("selector"), keys.get("nodes")
	spec.Selector = r.selector(selector)
	for _, item := range r.texts(nodes) {
		name := r.text(item)
		if faults := validation.IsDNS1123Subdomain(name); len(faults) > 0 {
			r.errorf(item.line, "%s is not a node's name: %s", text.Quote(name), faults[0])
		}
		spec.Nodes = append(spec.Nodes, name)
	}
	slices.Sort(spec.Nodes)
	if nodes.given() && len(spec.Nodes) == 0 || !nodes.given() && !selector.given() {
		r.errorf(line, "the window %s names no nodes; give it a selector or a list of nodes, or selector: {} for all", spec.Name)
	}
}

// windowQueue returns the path of a configured queue, or nothing if none is named.
func (r reader) windowQueue(f field, root *draft) string {
	if !f.given() {
		return ""
	}
	path := strings.ToLower(r.text(f))
	below, ok := strings.CutPrefix(path, rootName+".")
	at := root
	for part := range strings.SplitSeq(below, ".") {
		at = at.byName[part]
		if !ok || at == nil {
			r.errorf(f.line, "%s is not the whole path of a configured queue below root, such as root.class", text.Quote(path))
			break
		}
	}
	return path
}

func (r reader) windowStart(spec *window.Spec, f field, line int, zone *time.Location) {
	const want = "a date and a time such as 2026-03-14 08:00, or a day of the week and a time such as Tuesday 09:30"
	if !f.given() {
		r.errorf(line, "the window %s needs a start: %s", spec.Name, want)
		return
	}
	const layout = "2006-01-02 15:04"
	if start, err := time.ParseInLocation(layout, f.node.Value, zone); err == nil {
		spec.Start = start
		if written, _ := time.Parse(layout, f.node.Value); written.Format(layout) != start.Format(layout) {
			r.errorf(f.line, "the clocks of %s skip %s", zone, f.node.Value)
		}
		return
	}
	name, clock, _ := strings.Cut(f.node.Value, " ")
	at, err := time.Parse("15:04", clock)
	for day := time.Sunday; day <= time.Saturday; day++ {
		if err == nil && strings.EqualFold(name, day.String()) {
			spec.Weekly = &window.Weekly{Day: day, Hour: at.Hour(), Minute: at.Minute(), Zone: zone}
			return
		}
	}
	r.wrongType(f, want)
}

func (r reader) windowLengths(spec *window.Spec, keys fields, line int) {
	duration := keys.get("duration")
	spec.Duration = r.period(duration)
	spec.Lead = r.lead(keys.get("lead"))
	switch {
	case !duration.given():
		r.errorf(line, "the window %s needs a duration, such as 4h", spec.Name)
	case max(spec.Duration, spec.Lead) > longestWindow:
		r.errorf(line, "the window %s has a duration or a lead above the limit of %gh", spec.Name, longestWindow.Hours())
	case spec.Weekly == nil:
	case spec.Duration >= window.Week:
		r.errorf(duration.line, "the weekly window %s must be shorter than a week", spec.Name)
	case spec.Duration+spec.Lead >= window.Week:
		r.warnf(line, "the window %s and its lead fill the week, so others' work with no known run time never starts on its nodes", spec.Name)
	}
}

func (r reader) lead(f field) time.Duration {
	if !f.given() {
		return defaultLead
	}
	lead, err := time.ParseDuration(f.node.Value)
	if f.node.Kind != yaml.ScalarNode || err != nil || lead < 0 {
		r.wrongType(f, "a duration of 0 or more, such as 2h30m")
	}
	return lead
}
