package yarn

import (
	"math"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/allot-scheduler/allot/internal/text"
)

const (
	monitorPrefix    = "yarn.resourcemanager.scheduler.monitor."
	preemptionPrefix = "yarn.resourcemanager.monitor.capacity.preemption."
	noIntraqueue     = "disabled"
)

var preemptionScope = scope{preemptionPrefix}

// shields are what a queue inherits of preemption.
type shields struct {
	intraqueue        string // the cluster's order within leaves; empty if there is none
	fromAll, fromLeaf bool   // disable_preemption, and its kind for within a leaf
}

func (s shields) intraqueueInForce() string {
	if s.intraqueue == "" || s.fromAll || s.fromLeaf {
		return noIntraqueue
	}
	return s.intraqueue
}

// preemptionSwitches converts the settings that apply to all queues.
func (c *converter) preemptionSwitches() *yaml.Node {
	out := mapping()
	flag := func(key string, in scope, name string) *setting {
		on, s := c.flag(in, name)
		if s != nil {
			put(out, key, plain(strconv.FormatBool(on)))
		}
		return s
	}
	if flag("enabled", scope{monitorPrefix}, "enable") == nil {
		c.noteLine(0, "preemption is on, where YARN's is off unless yarn-site.xml turns it on: to keep it off, "+
			"add preemption: {enabled: false} to the partition")
	}
	flag("observeonly", preemptionScope, "observe_only")
	flag("balancing", preemptionScope, "preemption-to-balance-queue-after-satisfied.enabled")
	if fraction, s := c.number(preemptionScope, "max_ignored_over_capacity", 0, math.Inf(1)); s != nil {
		if fraction > 1 {
			c.note(s, "approximated: a dead zone is at most 100%%")
		}
		put(out, "deadzone", plain(decimal(100*min(fraction, 1))+"%"))
	}
	if fraction, s := c.number(preemptionScope, "total_preemption_per_round", 0, math.Inf(1)); s != nil {
		put(out, "roundcap", plain(decimal(max(100*min(fraction, 1), least))+"%"))
		if round, s := c.milliseconds("monitoring_interval"); s != nil {
			put(out, "round", plain(round))
		}
	}
	return out
}

// milliseconds returns a time of preemption as a duration above 0.
func (c *converter) milliseconds(key string) (string, *setting) {
	value, s := c.whole(preemptionScope, key, 0)
	return (time.Duration(max(value, 1)) * time.Millisecond).String(), s
}

// preemption converts the settings that allot has as a queue's properties.
func (c *converter) preemption(q *draft, h *shields) []property {
	var out []property
	inherited := h.intraqueueInForce()
	if q == c.root {
		h.intraqueue = c.intraqueueOrder()
		if wait, s := c.milliseconds("max_wait_before_kill"); s != nil {
			c.note(s, "approximated: a pod waits this long before it preempts, and its victims then get their own grace period")
			out = append(out, property{"preemption.delay", wait})
		}
	}
	if disabled, s := c.flag(q.scope, "disable_preemption"); s != nil {
		policy := "default"
		h.fromAll = disabled
		if disabled {
			policy = "disabled"
		}
		out = append(out, property{"preemption.policy", policy})
	}
	if h.intraqueue != "" {
		if disabled, s := c.flag(q.scope, "intra-queue-preemption.disable_preemption"); s != nil {
			h.fromLeaf = disabled
		}
	}
	if own := h.intraqueueInForce(); own != inherited {
		out = append(out, property{"preemption.intraqueue", own})
	}
	return out
}

func (c *converter) intraqueueOrder() string {
	if on, _ := c.flag(preemptionScope, "intra-queue-preemption.enabled"); !on {
		return ""
	}
	switch s := c.get(preemptionScope, "intra-queue-preemption.preemption-order-policy"); {
	case s == nil || strings.EqualFold(s.value, "userlimit_first"):
	case strings.EqualFold(s.value, "priority_first"):
		return "priority"
	default:
		c.refuse(s, "%s is neither userlimit_first nor priority_first", text.Quote(s.value))
	}
	return "userlimit"
}
