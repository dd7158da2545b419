package yarn

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/text"
)

const (
	userSettings     = "user-settings."
	weightSuffix     = ".weight"
	applicationOrder = "application.sort.policy"
	userLimitFactor  = "user.limit.factor"

	// least is written for YARN's 0. In YARN 0 still allows one pod, while in allot it turns the limit off.
	least     = 0.000001
	maxFactor = 1_000_000
)

// property is one of a queue's properties in allot.
type property struct{ key, value string }

// properties converts a queue's controls. What YARN reads only on a leaf is
// written only there, since allot would pass it down from a parent.
func (c *converter) properties(q *draft, h *heritage, barred bool) *yaml.Node {
	var own []property
	if q == c.root {
		own = c.userShares(global)
	}
	own = slices.Concat(own, c.lifetime(q), c.userWeights(q), c.preemption(q, &h.shields))
	switch {
	case q.template && c.spend(len(h.passed)):
		own = slices.Concat(h.passed, own)
		if q.parent.creates == createsAll && has(own, userLimitFactor) {
			own = append(own, property{userLimitFactor, "0"}) // YARN gives these queues -1
		}
	case !q.leaf() && len(own) > 0 && c.spend(len(h.passed)):
		h.passed = slices.Concat(h.passed, own)
	}
	if q.leaf() {
		own = append(own, c.userShares(q.scope)...)
	}
	own = slices.Concat(own, c.priority(q, h), c.order(q, h))
	if c.stopped(q) || barred {
		own = append(own, property{"queue.state", "stopped"})
	}
	return propertyMap(own)
}

func has(properties []property, key string) bool {
	return slices.ContainsFunc(properties, func(p property) bool { return p.key == key })
}

// propertyMap writes properties, of which the later wins.
func propertyMap(properties []property) *yaml.Node {
	out := mapping()
	values := map[string]*yaml.Node{}
	for _, p := range properties {
		if values[p.key] == nil {
			values[p.key] = plain(p.value)
			put(out, p.key, values[p.key])
		}
		values[p.key].Value = p.value
	}
	return out
}

// userShares converts how a leaf is shared among users and drivers.
func (c *converter) userShares(in scope) []property {
	var out []property
	if percent, s := c.number(in, "minimum-user-limit-percent", 0, 100); s != nil {
		out = append(out, property{"user.min.percent", decimal(max(percent, least))})
	}
	if factor, s := c.number(in, "user-limit-factor", -1, math.Inf(1)); factor < 0 {
		out = append(out, property{userLimitFactor, "0"})
	} else if s != nil {
		out = append(out, property{userLimitFactor, decimal(min(max(factor, least), maxFactor))})
	}
	if fraction, s := c.number(in, "maximum-am-resource-percent", 0, math.Inf(1)); s != nil {
		c.note(s, "approximated: drivers get this share of a leaf's max, not of its guarantee or of what is free")
		if fraction > 1 {
			c.note(s, "is a fraction despite its name, so %s caps nothing", text.Quote(s.value))
		}
		out = append(out, property{"driver.max.percent", decimal(max(100*min(fraction, 1), least))})
	}
	return out
}

func (c *converter) userWeights(q *draft) []property {
	const lightest = 0.001
	var out []property
	for _, prefix := range slices.Backward(q.scope) {
		for _, key := range c.weights[prefix] {
			user := strings.TrimSuffix(strings.TrimPrefix(key, userSettings), weightSuffix)
			if user == "" || q.template && !c.spend(1) {
				continue
			}
			if weight, s := c.number(scope{prefix}, key, 0, maxFactor); s != nil {
				c.note(s, "approximated: a weight counts only in leaves with user.min.percent or user.limit.factor")
				out = append(out, property{"user.weight." + user, decimal(max(weight, lightest))})
			}
		}
	}
	return out
}

func (c *converter) lifetime(q *draft) []property {
	const key = "application.max.lifetime"
	switch seconds, s := c.whole(q.scope, "maximum-application-lifetime", math.MinInt32); {
	case s == nil || seconds < 0:
		return nil
	case seconds == 0 || seconds == unlimited:
		return []property{{key, "0"}}
	default:
		return []property{{key, (time.Duration(seconds) * time.Second).String()}}
	}
}

func (c *converter) stopped(q *draft) bool {
	s := c.get(q.scope, "state")
	if s == nil || strings.EqualFold(s.value, "running") {
		return false
	}
	if !strings.EqualFold(s.value, "stopped") {
		c.refuse(s, "%s is neither RUNNING nor STOPPED", text.Quote(s.value))
	}
	return true
}

// priority fences a queue, since YARN orders queues by their own priority and
// never by their applications'.
func (c *converter) priority(q *draft, h *heritage) []property {
	if !h.byPriority {
		return nil
	}
	out := []property{{"priority.policy", "fence"}}
	if priority, _ := c.whole(q.scope, "priority", math.MinInt32); priority != 0 {
		out = append(out, property{"priority.offset", strconv.FormatInt(priority, 10)})
	}
	return out
}

func (c *converter) order(q *draft, h *heritage) []property {
	s := c.get(q.scope, "ordering-policy")
	if q.leaf() {
		return c.leafOrder(q, s)
	}
	policy := ""
	if q == c.root {
		policy = "utilization" // YARN's default, and not allot's
	}
	switch {
	case s == nil:
	case s.value == "utilization" || s.value == "priority-utilization":
		policy = s.value
		h.byPriority = s.value != "utilization"
	default:
		c.note(s, "dropped: %s is not an order for a parent's children", text.Quote(s.value))
	}
	if policy == "" {
		return nil
	}
	return []property{{"queue.sort.policy", policy}}
}

func (c *converter) leafOrder(q *draft, s *setting) []property {
	switch {
	case s == nil || s.value == "fifo" || strings.HasSuffix(s.value, ".FifoOrderingPolicy"):
	case s.value == "fair" || strings.HasSuffix(s.value, ".FairOrderingPolicy"):
		policy := "fair"
		if bySize, _ := c.flag(q.scope, "ordering-policy.fair.enable-size-based-weight"); bySize {
			policy = "fair-by-size"
		}
		c.note(s, "approximated: applications are compared by their dominant share, not by memory")
		return []property{{applicationOrder, policy}, {"application.sort.priority", "disabled"}}
	default:
		c.note(s, "approximated: %s becomes fifo", text.Quote(s.value))
	}
	return nil
}
