package enginetest

import (
	"maps"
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
		c.printDecision("fail %s: %s", d.Pod.Name, d.Why)
		if p := c.pods[d.Pod.UID]; !p.stuck {
			c.remove(p)
		}
	case decision.Warn:
		c.printDecision("warn %s: %s", d.Pod.Name, d.Why)
	case decision.MarkFormed:
		c.markFormed(d.Pod.UID)
	case decision.Resume:
		c.printDecision("resume %s", d.Gang.Name)
		c.keepOnWorkload(d.Gang.Name, true, d.Backoff)
	case decision.Suspend:
		c.printDecision("suspend %s: %s", d.Gang.Name, d.Why)
		c.keepOnWorkload(d.Gang.Name, false, d.Backoff)
	case decision.Lookup:
		c.lookups = append(c.lookups, d)
		c.answerLookups()
	}
}

// keepOnWorkload records what a restart will know of a gang that stands.
func (c *Cluster) keepOnWorkload(name string, resumed bool, backoff ledger.Backoff) {
	if c.gangs[name] == nil {
		return
	}
	spec := *c.gangs[name]
	spec.Resumed = resumed
	spec.Backoff = backoff
	c.gangs[name] = &spec
}

// markFormed passes over a pod that has gone, as after a Fail in the same step.
func (c *Cluster) markFormed(uid string) {
	if p := c.pods[uid]; p != nil {
		c.change(p, func(spec *ledger.PodSpec) {
			spec.Member = new(*spec.Member)
			spec.Member.Formed = true
		})
	}
}

// The states of the directory that knows users' groups.
const (
	directoryUp     = "up"
	directoryDown   = "down"
	directorySilent = "silent"
)

func (c *Cluster) setDirectory(a *arguments) {
	c.directory = a.name()
	if !slices.Contains([]string{directoryUp, directoryDown, directorySilent}, c.directory) {
		c.t.Fatalf("the directory cannot be %s", c.directory)
	}
	c.answerLookups()
}

// answerLookups puts each user in one group of the same name.
func (c *Cluster) answerLookups() {
	if c.directory == directorySilent {
		return
	}
	for _, lookup := range c.lookups {
		if c.directory == directoryDown {
			c.apply(core.GroupsFound{Lookup: lookup, Failure: "the directory is down"})
		} else {
			c.apply(core.GroupsFound{Lookup: lookup, Groups: []string{lookup.User}})
		}
	}
	c.lookups = nil
}

// answerBinds answers the last bind of some pods, even if they have gone or it has been answered.
func (c *Cluster) answerBinds(a *arguments) {
	failure := ""
	if a.flag("refused") {
		failure = "refused"
	}
	for _, name := range a.matching(slices.Sorted(maps.Keys(c.binds))) {
		c.apply(core.Outcome{UID: name, Attempt: c.binds[name].Attempt, Failure: failure})
	}
}

// land shows a pod as bound to the node of its last bind.
func (c *Cluster) land(p *pod) {
	bind, asked := c.binds[p.spec.UID]
	if !asked {
		c.t.Fatalf("pod %s has had no bind", p.spec.Name)
	}
	c.change(p, func(spec *ledger.PodSpec) {
		spec.Node = bind.Node
		spec.Devices = bind.Devices
		spec.Grant = new(bind.Grant())
		spec.Began = c.now.UnixMicro()
	})
	if p.runs > 0 {
		p.ends = c.now.Add(p.runs)
	}
}

func (c *Cluster) start(start *decision.Start) {
	var members []string
	for _, m := range start.Members {
		p := c.pods[m.Pod.UID]
		c.binds[m.Pod.UID] = m
		member := m.Pod.Name + " on " + m.Node + printAssignment(m.Devices)
		switch {
		case p.bindHangs:
			member += " (no answer)"
		case p.bindFails:
			member += " (refused)"
			c.apply(core.Outcome{UID: m.Pod.UID, Attempt: m.Attempt, Failure: "refused"})
		default:
			c.apply(core.Outcome{UID: m.Pod.UID, Attempt: m.Attempt})
			c.land(p)
		}
		members = append(members, member)
	}
	c.printDecision("start %s", strings.Join(members, ", "))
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
		c.printDecision("would evict %s: %s", what, evict.Why)
	case refused && evict.For != nil:
		c.printDecision("evict %s (refused)", what)
		c.spare(evict.Victims)
	default:
		c.printDecision("evict %s: %s", what, evict.Why)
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
		if !p.evictionFails {
			c.beginGrace(p)
		}
	}
}

// beginGrace shows a pod as terminating.
func (c *Cluster) beginGrace(p *pod) {
	p.ends = c.now.Add(p.spec.Grace)
	c.change(p, func(spec *ledger.PodSpec) { spec.Deleted = p.ends.UnixMicro() })
	if p.stuck {
		p.ends = time.Time{}
	}
}
