package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
	"github.com/allot-scheduler/allot/internal/text"
)

const (
	maxWeight = 1_000_000
	// allPools stands for the total over the pools, which resources.max caps.
	allPools = ""
	// everyResource stands for the resources of a percentage or weight that names none.
	everyResource = ""
)

var (
	resourcesKeys = []string{"guaranteed", "lendable", "max", "maxpod"}
	poolTermsKeys = []string{"guaranteed", "lendable", "max"}
	limitNames    = map[string]string{"max": "max", "lendable": "lending limit"}

	ratioPattern    = regexp.MustCompile(`^([0-9]+(?:\.[0-9]+)?|\.[0-9]+)\s*[%w]$`)
	commonResources = []string{resource.VCoreName, resource.MemoryName, resource.PodsName}
)

// slot is one resource in one pool.
type slot struct{ pool, resource string }

// share is a guarantee, a lending limit or a max as written. A guarantee of only zeros is kept
// here and compared, though the core takes it for unset.
type share struct {
	slot
	queue.Share
	line int
}

func (s share) zero() bool { return s.Amount == 0 && s.Ratio == 0 }

// shares are in the order of the text, with an index for looking up.
type shares struct {
	list  []share
	index map[slot]int
}

func (s *shares) add(added []share) {
	for _, one := range added {
		if s.index == nil {
			s.index = map[slot]int{}
		}
		s.index[one.slot] = len(s.list)
		s.list = append(s.list, one)
	}
}

func (s *shares) get(at slot) (share, bool) {
	if i, ok := s.index[at]; ok {
		return s.list[i], true
	}
	return share{}, false
}

func (s *shares) absolute(at slot) (share, bool) {
	found, ok := s.get(at)
	return found, ok && found.Form == queue.Absolute
}

// terms are the capacities of a queue or template as written.
type terms struct {
	guaranteed, lendable, max shares
	applications              count
}

// count is a maxapplications as written.
type count struct {
	value int64 // 0 means no limit
	line  int
	bad   bool // refused already, and so not compared
}

func (r reader) applications(f field) count {
	value, ok := r.count(f)
	return count{value, f.line, !ok}
}

// terms reads the keys that queues and templates have in common, but for
// properties, and stores their values.
func (r reader) terms(keys fields, pools poolSet, root bool, values *queue.Terms) terms {
	t := terms{applications: r.applications(keys.get("maxapplications"))}
	values.MaxApplications = t.applications.value
	values.Budget = r.budget(keys.get("budget"))
	read := func(keys fields, guaranteedIn, maxIn string) queue.PoolTerms {
		if root {
			r.refuseCapacities(keys)
			return queue.PoolTerms{}
		}
		guaranteed := r.shares(keys.get("guaranteed"), guaranteedIn)
		lendable := r.shares(keys.get("lendable"), guaranteedIn)
		most := r.shares(keys.get("max"), maxIn)
		t.guaranteed.add(guaranteed)
		t.lendable.add(lendable)
		t.max.add(most)
		return queue.PoolTerms{Guaranteed: guaranteeOf(guaranteed), Lendable: capacityOf(lendable), Max: capacityOf(most)}
	}

	resources := r.object(keys.get("resources"), resourcesKeys)
	general := read(resources, queue.DefaultPool, allPools)
	values.Guaranteed = general.Guaranteed
	values.Lendable = general.Lendable
	values.Max = general.Max
	largestPod := r.quantities(resources.get("maxpod"))
	r.warnOfZeroBound("maxpod", largestPod)
	values.MaxPod = listOf(largestPod)

	for _, entry := range r.entries(keys.get("pools")) {
		inPool := r.object(entry, poolTermsKeys)
		twice := entry.key == queue.DefaultPool && r.refuseRepeats(inPool, resources)
		if !twice && pools.use(r, entry) {
			if values.Pools == nil {
				values.Pools = map[string]queue.PoolTerms{}
			}
			values.Pools[entry.key] = read(inPool, entry.key, entry.key)
		}
	}
	return t
}

// refuseRepeats reports whether pools.default gives what resources has given for that pool.
func (r reader) refuseRepeats(inPool, resources fields) bool {
	refused := false
	for _, term := range []struct{ key, name string }{{"guaranteed", "the guarantee"}, {"lendable", "lendable"}} {
		here := inPool.get(term.key)
		there := resources.get(term.key)
		if here.given() && there.given() {
			r.errorf(here.line, "%s in the default pool is given twice: here, and under resources on line %d", term.name, there.line)
			refused = true
		}
	}
	return refused
}

func (r reader) refuseCapacities(keys fields) {
	for _, key := range poolTermsKeys {
		if f := keys.get(key); f.given() {
			r.errorf(f.line, "root may not have %s, even an empty one: it always has the whole cluster", key)
		}
	}
}

// badValue refuses a value, unless it stands where it has no effect.
func (r reader) badValue(line int, format string, args ...any) {
	if r.unused {
		r.warnf(line, format, args...)
	} else {
		r.errorf(line, format, args...)
	}
}

// shares reads a guaranteed, a lendable or a max: a map by resource, or one ratio for all.
func (r reader) shares(f field, pool string) []share {
	var entries fields
	switch {
	case !f.given():
		return nil
	case f.node.Kind == yaml.MappingNode:
		entries = r.resourceEntries(f)
	case f.node.Kind == yaml.ScalarNode && formOf(f.node.Value) != queue.Absolute:
		entries = fields{{everyResource, f.line, f.node}}
	default:
		r.wrongType(f, "a map of resources, a percentage such as 25% or, as a guarantee, a weight such as 2w")
		return nil
	}
	list := make([]share, 0, len(entries))
	for _, entry := range entries {
		if value, ok := r.share(f.key, entry); ok {
			list = append(list, share{slot{pool, entry.key}, value, entry.line})
		}
	}
	return list
}

func (r reader) share(key string, entry field) (queue.Share, bool) {
	if !entry.given() || formOf(entry.node.Value) == queue.Absolute {
		amount, ok := r.quantity(key, entry)
		return queue.Share{Amount: amount}, ok
	}
	value, err := parseRatio(entry.node.Value)
	if err == nil && value.Form == queue.Weight && key != "guaranteed" {
		err = fmt.Errorf("the weight %s cannot be a %s; use a percentage or an amount", text.Quote(entry.node.Value), limitNames[key])
	}
	if err != nil {
		r.badValue(entry.line, "%s: %v", strings.TrimSpace(key+" "+entry.key), err)
	}
	return value, err == nil
}

func formOf(text string) queue.Form {
	text = strings.TrimSpace(text)
	switch {
	case strings.HasSuffix(text, "%"):
		return queue.Percent
	case strings.HasSuffix(text, "w"):
		return queue.Weight
	}
	return queue.Absolute
}

func parseRatio(written string) (queue.Share, error) {
	form := formOf(written)
	want := "a percentage from 0% to 100%"
	most := 100.0
	if form == queue.Weight {
		want = "a weight from 0w to " + strconv.Itoa(maxWeight) + "w"
		most = maxWeight
	}
	if parts := ratioPattern.FindStringSubmatch(strings.TrimSpace(written)); parts != nil {
		if ratio, err := strconv.ParseFloat(parts[1], 64); err == nil && ratio <= most {
			return queue.Share{Form: form, Ratio: ratio}, nil
		}
	}
	return queue.Share{}, fmt.Errorf("%s is not %s", text.Quote(written), want)
}

// quantities reads a map of absolute amounts, without those that it refuses.
func (r reader) quantities(f field) []share {
	var list []share
	for _, entry := range r.resourceEntries(f) {
		if amount, ok := r.quantity(f.key, entry); ok {
			list = append(list, share{slot{allPools, entry.key}, queue.Share{Amount: amount}, entry.line})
		}
	}
	return list
}

func (r reader) quantity(key string, entry field) (int64, bool) {
	if entry.given() && !r.is(entry, yaml.ScalarNode, "a quantity") {
		return 0, false
	}
	text := r.text(entry)
	amount, err := resource.Parse(entry.key, text)
	if err != nil {
		r.badValue(entry.line, "%s %s: %v", key, entry.key, err)
		return 0, false
	}
	if entry.key == resource.MemoryName && amount > 0 && amount < 1e6 && text == strconv.FormatInt(amount, 10) {
		r.warnf(entry.line, "%s memory is %s bytes; did you mean %sMi?", key, text, text)
	}
	return amount, true
}

// resourceEntries reads a map whose keys are resources.
func (r reader) resourceEntries(f field) fields {
	entries := r.entries(f)
	if len(entries) > MaxResources {
		r.errorf(f.line, "%s lists %d resources, more than the limit of %d", f.key, len(entries), MaxResources)
		return nil
	}
	for i := range entries {
		if name := resource.Canonical(entries[i].key); entries.get(name).node == nil {
			entries[i].key = name
		}
	}
	return slices.DeleteFunc(r.cpuAsVCore(f, entries), func(entry field) bool {
		switch {
		case entry.key == everyResource:
			r.badValue(entry.line, "%s lists a resource with no name", f.key)
			return true
		case slices.Contains(commonResources, entry.key):
		case nearest(entry.key, commonResources) != "":
			r.warnf(entry.line, "%s lists %s, which no pod uses%s", f.key, text.Quote(entry.key), suggest(entry.key, commonResources))
		}
		return false
	})
}

func allZero(list []share) bool {
	return !slices.ContainsFunc(list, func(s share) bool { return !s.zero() })
}

// guaranteeOf is like capacityOf, but a guarantee of only zeros is none.
func guaranteeOf(list []share) queue.Capacity {
	if allZero(list) {
		return queue.Capacity{}
	}
	return capacityOf(list)
}

func capacityOf(list []share) queue.Capacity {
	if len(list) == 0 {
		return queue.Capacity{}
	}
	if list[0].resource == everyResource {
		return queue.Capacity{Every: new(list[0].Share)}
	}
	byName := make(map[string]queue.Share, len(list))
	for _, s := range list {
		byName[s.resource] = s.Share
	}
	return queue.Capacity{ByName: byName}
}

func listOf(amounts []share) resource.List {
	var list resource.List
	for _, s := range amounts {
		list = append(list, resource.Amount{Name: s.resource, Value: s.Amount})
	}
	list.Sort()
	return list
}
