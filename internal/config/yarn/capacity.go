package yarn

import (
	"maps"
	"math"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/core/queue"
	"github.com/allot-scheduler/allot/internal/resource"
)

// slot is one resource in one pool.
type slot struct{ pool, resource string }

// terms are a guarantee and a max in one pool.
type terms struct{ guaranteed, max vector }

func (t terms) node() *yaml.Node {
	out := mapping()
	put(out, "guaranteed", t.guaranteed.node())
	put(out, "max", t.max.node())
	return out
}

// nothing is a max that admits no pod. As a percentage it conflicts with no amount below.
var nothing = vector{{Share: queue.Share{Form: queue.Percent}}}

// capacities returns a queue's resources and pools.
func (c *converter) capacities(q *draft, h *heritage) (resources, pools *yaml.Node) {
	pools = mapping()
	if q == c.root {
		c.rootCapacities()
		return mapping(), pools
	}
	t := c.terms(q, "", queue.DefaultPool, h)
	if q.template && q.parent.creates == createsAll && c.raw(q.scope, "capacity") == nil {
		t.guaranteed = vector{{Share: queue.Share{Form: queue.Weight, Ratio: 1}}}
	}
	// YARN's max is about unlabelled nodes alone. Under resources it would apply to every pool.
	if len(c.labels) > 0 && t.max != nil {
		put(pools, queue.DefaultPool, flow(terms{max: t.max}.node()))
		t.max = nil
	}
	c.pools(q, h, pools)
	return t.node(), pools
}

// rootCapacities drops root's capacities with a note, unless they say that it has everything.
func (c *converter) rootCapacities() {
	prefixes := []string{""}
	for _, label := range c.labels {
		prefixes = append(prefixes, labelPrefix(label))
	}
	for _, prefix := range prefixes {
		for _, key := range []string{"capacity", "maximum-capacity"} {
			if s := c.get(c.root.scope, prefix+key); s != nil && !slices.Contains([]string{"100", "100.0", "1w", "1.0w"}, s.value) {
				c.note(s, "dropped: root always has all the nodes")
			}
		}
	}
	if s := c.raw(c.root.scope, labelsKey); s != nil && !slices.Contains(items(s.value), "*") {
		c.note(s, "dropped, as in YARN: root may use every label")
	}
}

// terms reads the guarantee and the max whose keys begin with a prefix.
func (c *converter) terms(q *draft, prefix, pool string, h *heritage) terms {
	var t terms
	if s := c.get(q.scope, prefix+"maximum-capacity"); s != nil && !unset(s) {
		t.max = c.maximum(s)
		c.clip(s, t.max, pool, h)
		if slices.ContainsFunc(t.max, func(one share) bool { return one.Form == queue.Absolute }) {
			h.maxes = tighten(h.maxes, t.max, pool)
		}
	}
	if s := c.get(q.scope, prefix+"capacity"); s != nil && unset(s) {
		c.note(s, "dropped: a guarantee of -1 is none")
	} else if s != nil {
		t.guaranteed = slices.DeleteFunc(c.capacity(s), share.zero)
		c.clip(s, t.guaranteed, pool, h)
	}
	return t
}

func unset(s *setting) bool { return s.value == "-1" || s.value == "-1.0" }

func (c *converter) maximum(s *setting) vector {
	v := c.capacity(s)
	if slices.ContainsFunc(v, func(one share) bool { return one.Form == queue.Weight }) {
		c.refuse(s, "a weight cannot be a max; use a percentage or amounts")
		return nil
	}
	switch {
	case len(v) == 1 && v[0].resource == "" && v[0].Ratio == 100:
		return nil
	case len(v) == 1 && v[0].zero():
		c.note(s, "approximated: 0 lets no pod start on these nodes, though some versions of YARN read it as no limit")
		return nothing
	}
	return slices.DeleteFunc(v, func(one share) bool {
		switch {
		case !one.zero():
			return false
		case one.resource == resource.VCoreName: // usual where YARN counts only memory
			c.note(s, "approximated: 0 vcores is read as no limit")
			return true
		}
		c.note(s, "approximated: 0 forbids %s, though some versions of YARN read it as no limit", one.resource)
		return false
	})
}

// clip lowers amounts to the tightest max so far. YARN does that at run time,
// where allot refuses the file.
func (c *converter) clip(s *setting, v vector, pool string, h *heritage) {
	for i, one := range v {
		if most, ok := h.maxes[slot{pool, one.resource}]; ok && one.Amount > most {
			c.note(s, "approximated: %s is lowered to the max of %s that holds here", one.resource, resource.Format(one.resource, most))
			v[i].Amount = most
		}
	}
}

// tighten returns the maxes with the amounts of a vector that has been clipped to them.
func tighten(maxes map[slot]int64, v vector, pool string) map[slot]int64 {
	out := make(map[slot]int64, len(maxes)+len(v))
	maps.Copy(out, maxes)
	for _, one := range v {
		if one.Form == queue.Absolute {
			out[slot{pool, one.resource}] = one.Amount
		}
	}
	return out
}

func (c *converter) largestPod(q *draft) *yaml.Node {
	if s := c.get(q.scope, "maximum-allocation"); s != nil {
		v := c.vector(s)
		if slices.ContainsFunc(v, func(one share) bool { return one.Form != queue.Absolute }) {
			c.refuse(s, "the largest container takes amounts, not percentages or weights")
		}
		return v.node()
	}
	var v vector
	for _, older := range [][2]string{{"mb", resource.MemoryName}, {"vcores", resource.VCoreName}} {
		if amount, _ := c.whole(q.scope, "maximum-allocation-"+older[0], -1); amount > 0 && amount < math.MaxInt32 {
			v = append(v, share{older[1], queue.Share{Amount: amount * unitOf[older[1]]}})
		}
	}
	return v.node()
}
