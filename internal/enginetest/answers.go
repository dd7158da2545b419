package enginetest

import (
	"slices"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/core"
	"github.com/allot-scheduler/allot/internal/core/decision"
	"github.com/allot-scheduler/allot/internal/core/ledger"
)

// carryOut prints a decision, and answers it as the cluster would.
func (c *Cluster) carryOut(d decision.Decision) {
	switch d := d.(type) {
	case *decision.Start:
		c.start(d)
	case *decision.Evict:
		c.evict(d)
	case decision.Fail:
		c.printf("fail %s: %s", d.Pod.Name, d.Why)
		c.remove(c.pods[d.Pod.UID])
	case decision.Warn:
		c.printf("warn %s: %s", d.Pod.Name, d.Why)
	case decision.MarkFormed:
		c.change(c.pods[d.Pod.UID], func(spec *ledger.PodSpec) {
			spec.Member = new(*spec.Member)
			spec.Member.Formed = true
		})
	case decision.Lookup:
		c.apply(core.GroupsFound{Lookup: d, Groups: []string{d.User}})
	}
}

func (c *Cluster) start(start *decision.Start) {
	var members []string
	for _, m := range start.Members {
		p := c.pods[m.Pod.UID]
		if p.bindFails {
			members = append(members, m.Pod.Name+" on "+m.Node+" (refused)")
			c.apply(core.Outcome{UID: m.Pod.UID, Attempt: m.Attempt, Failure: "refused"})
			continue
		}
		members = append(members, m.Pod.Name+" on "+m.Node)
		c.apply(core.Outcome{UID: m.Pod.UID, Attempt: m.Attempt})
		c.change(p, func(spec *ledger.PodSpec) {
			spec.Node = m.Node
			spec.Began = c.now.UnixMicro()
		})
		if p.runs > 0 {
			p.ends = c.now.Add(p.runs)
		}
	}
	c.printf("start %s", strings.Join(members, ", "))
}

func (c *Cluster) evict(evict *decision.Evict) {
	var names []string
	for _, v := range evict.Victims {
		name := v.Pod.Name
		if v.Force {
			name += " (against its budget)"
		}
		names = append(names, name)
	}
	what := strings.Join(names, ", ")
	if evict.For != nil {
		what += " for " + evict.For.Name
	}
	refused := slices.ContainsFunc(evict.Victims, func(v decision.Victim) bool { return c.pods[v.Pod.UID].evictionFails })
	switch {
	case evict.Observed:
		c.printf("would evict %s: %s", what, evict.Why)
	case refused && evict.For != nil:
		c.printf("evict %s (refused)", what)
		c.spare(evict.Victims)
	default:
		c.printf("evict %s: %s", what, evict.Why)
		c.terminate(evict.Victims)
	}
}

func (c *Cluster) spare(victims []decision.Victim) {
	for _, v := range victims {
		spared := core.Spared{UID: v.Pod.UID}
		if c.pods[v.Pod.UID].evictionFails {
			spared.Refusal = "refused"
		}
		c.apply(spared)
	}
}

func (c *Cluster) terminate(victims []decision.Victim) {
	for _, v := range victims {
		p := c.pods[v.Pod.UID]
		if p.evictionFails {
			continue
		}
		p.ends = c.now.Add(p.spec.Grace)
		c.change(p, func(spec *ledger.PodSpec) { spec.Deleted = p.ends.UnixMicro() })
		if p.stuck {
			p.ends = time.Time{}
		}
	}
}
